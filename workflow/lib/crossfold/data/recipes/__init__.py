"""Recipes: code that builds a cross-network dataset from pinned public repositories."""
