"""Mexican Train as an OpenSpiel game, with adapters for bots in both directions.

Importing this package registers the game: `pyspiel.load_game("mexican_train", {"players": 3})`.
"""

from ...errors import missing_extra

try:
    import pyspiel
except ImportError as error:
    raise missing_extra("the OpenSpiel game", "openspiel") from error

from .adapters import MexitrainBot, OpenSpielPlayer
from .game import GAME_TYPE, MexicanTrainGame

__all__ = ["MexitrainBot", "OpenSpielPlayer"]

pyspiel.register_game(GAME_TYPE, MexicanTrainGame)
