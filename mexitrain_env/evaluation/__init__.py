"""Measuring bots and training methods, on rotated seats and with 95% confidence intervals."""

from .api import evaluate, learning_curve, tournament
from .arena import BotFailed
from .best_response import exploitability
from .comparison import Comparison
from .intervals import Estimate
from .methods import compare
from .results import Evaluation, LearningCurve, Tournament
from .runner import Interrupted

__all__ = [
    "BotFailed",
    "Comparison",
    "Estimate",
    "Evaluation",
    "Interrupted",
    "LearningCurve",
    "Tournament",
    "compare",
    "evaluate",
    "exploitability",
    "learning_curve",
    "tournament",
]
