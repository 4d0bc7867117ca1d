"""`View` is defined in `game.py`. This module goes once nothing imports it."""

from .game import View
from .state import PHASES

__all__ = ["PHASES", "View"]
