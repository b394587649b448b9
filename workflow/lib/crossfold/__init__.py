"""Evaluate recommenders: split a dataset, tune and compare models, or run a whole study."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
