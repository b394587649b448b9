"""Splitters, which divide a `Dataset` into training, validation and test data."""
