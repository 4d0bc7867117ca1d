"""A torch network of your own as a player, and as a file."""

from mexitrain_env.errors import missing_extra

try:
    import torch  # noqa: F401
except ImportError as error:
    raise missing_extra("mexitrain_training.policies", "train") from error

from .move_scorer import MoveScorer
from .saving import save_rival
from .torch_policy import as_policy

__all__ = ["MoveScorer", "as_policy", "save_rival"]
