"""Inference of the hidden tiles, and Monte Carlo search over determinizations. The grandmaster uses both."""

from .grandmaster import Grandmaster
from .monte_carlo import BUDGET, MAX_BUDGET, Candidate, search
from .worlds import Worlds, inferred_worlds, uniform_worlds

__all__ = [
    "BUDGET",
    "MAX_BUDGET",
    "Candidate",
    "Grandmaster",
    "Worlds",
    "inferred_worlds",
    "search",
    "uniform_worlds",
]
