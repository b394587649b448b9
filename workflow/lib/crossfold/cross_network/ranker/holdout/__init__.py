"""The strategy that learns from held-out rows: last items, random items, or whole users."""
