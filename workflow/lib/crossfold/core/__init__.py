"""Shared by all tasks and models: ids, top-k, seeds, settings and the listwise network."""
