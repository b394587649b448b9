"""Time-aware cross-network recommendation (Perera and Zimmermann, 2017), its peers and a ranker."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
