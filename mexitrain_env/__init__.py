"""Mexican Train dominoes as a reinforcement-learning environment."""

import pkgutil
from typing import TYPE_CHECKING, Any

import gymnasium
import pettingzoo

from .errors import IllegalMove, MexitrainError
from .version import __version__

if TYPE_CHECKING:
    from .bots.bot import Bot
    from .bots.loading import load_bot
    from .bots.policy import Policy
    from .bots.seat import SeatedBot
    from .envs.aec import MexicanTrainAECEnv as env
    from .envs.batch import Batch, Transitions, seat_transitions
    from .envs.describe import describe_action, describe_observation
    from .game.game import Game, View
    from .game.notation import Move, Tile
    from .game.rules import Rules
    from .simulation.simulator import BatchStep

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
    "SeatedBot",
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

# Each is imported on first use, so that registering the envs does not import Numba.
_LAZY_IMPORTS = {
    "Batch": "envs.batch:Batch",
    "BatchStep": "simulation.simulator:BatchStep",
    "Bot": "bots.bot:Bot",
    "Game": "game.game:Game",
    "Move": "game.notation:Move",
    "Policy": "bots.policy:Policy",
    "Rules": "game.rules:Rules",
    "SeatedBot": "bots.seat:SeatedBot",
    "Tile": "game.notation:Tile",
    "Transitions": "envs.batch:Transitions",
    "View": "game.game:View",
    "describe_action": "envs.describe:describe_action",
    "describe_observation": "envs.describe:describe_observation",
    "env": "envs.aec:MexicanTrainAECEnv",
    "load_bot": "bots.loading:load_bot",
    "seat_transitions": "envs.batch:seat_transitions",
}

if not TYPE_CHECKING:  # A type checker would take any mistyped name for one of these.

    def __getattr__(name: str) -> Any:
        if name not in _LAZY_IMPORTS:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = value = pkgutil.resolve_name(f"{__name__}.{_LAZY_IMPORTS[name]}")
        return value


def __dir__() -> list[str]:
    return sorted({*globals(), *_LAZY_IMPORTS})


pettingzoo.register("aec", "mexitrain/mexican_train-v0", "mexitrain_env:env")

# The env makes its own checks, and without Gymnasium's default wrappers `action_masks()` is in reach.
gymnasium.register(
    "MexicanTrain-v0",
    entry_point="mexitrain_env.envs.learner:MexicanTrainEnv",
    vector_entry_point="mexitrain_env.envs.vector:MexicanTrainVectorEnv",
    order_enforce=False,
    disable_env_checker=True,
)
