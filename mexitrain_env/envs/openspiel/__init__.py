"""Importing this registers the game with OpenSpiel: `pyspiel.load_game("mexican_train", {"players": 3})`."""

from ...errors import missing_extra

try:
    import pyspiel
except ImportError as error:
    raise missing_extra("the OpenSpiel game", "openspiel") from error

from .game import GAME_TYPE, MexicanTrainGame
from .player import OpenSpielPlayer

__all__ = ["OpenSpielPlayer"]

pyspiel.register_game(GAME_TYPE, MexicanTrainGame)
