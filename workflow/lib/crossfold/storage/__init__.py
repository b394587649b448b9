"""Saving and loading without pickle, with migrations from every released format."""

from crossfold.storage.archive import FORMAT_VERSION, load, save

__all__ = ["FORMAT_VERSION", "load", "save"]
