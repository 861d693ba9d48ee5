"""Where to fire, learned from a log of shots."""

import lazy_loader

# The public names are listed in __init__.pyi. Each loads on first use, to keep commands quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
