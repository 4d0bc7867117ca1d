"""Inference of the hidden tiles, and search over them. The grandmaster is the two together."""

from .grandmaster import Grandmaster
from .searching import BUDGET, MAX_BUDGET, Candidate, search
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
