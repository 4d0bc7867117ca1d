"""Mexican Train dominoes as a reinforcement-learning environment."""

import gymnasium
import pettingzoo

from .bots.bot import Bot
from .bots.loading import load_bot
from .bots.policy import Policy
from .envs.aec import MexicanTrainAECEnv as env
from .envs.batch import Batch
from .envs.transitions import Transitions, seat_transitions
from .envs.words import describe_action, describe_observation
from .errors import IllegalMove, MexitrainError
from .game.game import Game
from .game.notation import Move, Tile
from .game.rules import Rules
from .game.view import View
from .simulation.games import BatchStep
from .version import __version__

__all__ = [
    "Batch",
    "BatchStep",
    "Bot",
    "Game",
    "IllegalMove",
    "MexitrainError",
    "Move",
    "Policy",
    "Rules",
    "Tile",
    "Transitions",
    "View",
    "__version__",
    "describe_action",
    "describe_observation",
    "env",
    "load_bot",
    "seat_transitions",
]

pettingzoo.register("aec", "mexitrain/mexican_train-v0", "mexitrain_env:env")

# The env makes its own checks, and without Gymnasium's default wrappers `action_masks()` is in reach.
gymnasium.register(
    "MexicanTrain-v0",
    entry_point="mexitrain_env.envs.learner:MexicanTrainEnv",
    vector_entry_point="mexitrain_env.envs.vector:MexicanTrainVectorEnv",
    order_enforce=False,
    disable_env_checker=True,
)
