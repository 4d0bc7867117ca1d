"""Seeds that keep training, picking a checkpoint and reporting on separate deals."""

from __future__ import annotations

import hashlib

from mexitrain_env.core.rng import SEED_LIMIT


def seed_for(*purpose: object) -> int:
    """A hash, so it has no deals in common with the small seeds that people give `mexitrain eval`."""
    return int.from_bytes(hashlib.sha256(repr(purpose).encode()).digest()) % SEED_LIMIT


SELECTION_SEED = seed_for("selection")
