"""Learn from past plays, predict the next one, and say how sure that is."""

from playfit.errors import InputError, PlayfitError

__all__ = ["InputError", "PlayfitError"]
__version__ = "0.1.0"
