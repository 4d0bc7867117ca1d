"""How strong is a bot? Matches on rotated seats, with 95% intervals."""

from .arena import BotFailed
from .head_to_head import evaluate, learning_curve
from .intervals import Estimate
from .results import Evaluation, LearningCurve, Tournament
from .round_robin import tournament
from .runner import Interrupted

__all__ = [
    "BotFailed",
    "Estimate",
    "Evaluation",
    "Interrupted",
    "LearningCurve",
    "Tournament",
    "evaluate",
    "learning_curve",
    "tournament",
]
