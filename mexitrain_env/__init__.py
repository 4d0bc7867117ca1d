"""Mexican Train dominoes as a reinforcement-learning environment."""

from .bots.bot import Bot
from .bots.loading import load_bot
from .errors import IllegalMove, MexitrainError
from .game.batch import Batch, BatchStep
from .game.game import Game
from .game.notation import Move, Tile
from .game.rules import Rules
from .game.view import View
from .version import __version__

__all__ = [
    "Batch",
    "BatchStep",
    "Bot",
    "Game",
    "IllegalMove",
    "MexitrainError",
    "Move",
    "Rules",
    "Tile",
    "View",
    "__version__",
    "load_bot",
]
