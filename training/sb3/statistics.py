"""The observation statistics of SB3's VecNormalize, from the live wrapper or from the file that it saved."""

from __future__ import annotations

import logging
import os
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from mexitrain_env.bots.layouts import in_words, layout_of_size
from mexitrain_env.bots.model import Normalizer
from mexitrain_env.core.table import Array
from mexitrain_env.encoding.layout import Layout
from mexitrain_env.errors import MexitrainError, shown
from mexitrain_env.files import PathLike, read_bytes

from .inert_pickle import floats_in, read_inert

MAX_NORMALIZER_BYTES = 512_000_000


class Statistics(NamedTuple):
    running: Any  # has `mean` and `var`, which a live VecNormalize goes on updating
    epsilon: float
    clip: float
    layout: Layout

    def now(self) -> Normalizer:
        with np.errstate(all="ignore"):  # Normalizer refuses what is not finite.
            spread = np.sqrt(self.running.var + self.epsilon)
            parts = self.running.mean, spread, [min(self.clip, float(np.finfo(np.float32).max))]
            return Normalizer(*(np.array(part, np.float32) for part in parts))


def statistics_of(source: Any, layout: Layout | None, observation: str | None = None) -> Statistics | None:
    """They must be for `layout`, if that is given. A VecNormalize that scales only rewards has none."""
    if isinstance(source, Statistics):
        return source
    is_file = isinstance(source, str | os.PathLike)
    label = os.fspath(source) if is_file else "normalizer"
    wrapper = _read_wrapper(source) if is_file else source
    if not hasattr(wrapper, "norm_obs"):
        raise MexitrainError(
            f"normalizer must be a VecNormalize or the file that it saved, not {shown(source)}"
        )
    if not wrapper.norm_obs:
        return None
    shape = np.shape(getattr(wrapper.obs_rms, "mean", 0))
    own = layout_of_size(shape[0], layout.observation if layout else observation) if len(shape) == 1 else None
    if own is None or layout not in (None, own):
        wanted = f", but the network reads {in_words(layout)}" if layout else ""
        raise MexitrainError(
            f"{label}: has statistics for {in_words(own) if own else 'no observation of this game'}{wanted}. "
            "Give the VecNormalize that the network was trained under"
        )
    statistics = Statistics(wrapper.obs_rms, float(wrapper.epsilon), float(wrapper.clip_obs), own)
    try:
        statistics.now()
    except MexitrainError as error:
        raise MexitrainError(f"{label}: {error}") from None
    return statistics


def looks_raw(observations: Array, layout: Layout) -> bool:
    """Are these the env's own observations? Scaling would turn the flags of the hand into other numbers."""
    return bool(np.isin(observations.reshape(-1, layout.size)[:, layout.slices["hand"]], (0, 1)).all())


def warn_of_no_normalizer(name: str) -> tuple[str]:
    """Say so on stderr, and return it as the player's notes."""
    note = (
        f"{name} was trained under VecNormalize, but its statistics were not given, so this is not the "
        "policy that was trained. Pass its saved file as --normalizer (normalizer= in Python)."
    )
    logging.getLogger(__name__).warning("Warning: %s", note)
    return (note,)


def _read_wrapper(path: PathLike) -> SimpleNamespace:
    content = read_bytes(path, MAX_NORMALIZER_BYTES)
    try:
        state = read_inert(content).state
        wrapper = SimpleNamespace(norm_obs=bool(state["norm_obs"]))
        if wrapper.norm_obs:
            running = state["obs_rms"].state
            wrapper.obs_rms = SimpleNamespace(mean=floats_in(running["mean"]), var=floats_in(running["var"]))
            (wrapper.epsilon,), (wrapper.clip_obs,) = (
                floats_in(state["epsilon"]),
                floats_in(state["clip_obs"]),
            )
        return wrapper
    except Exception:
        raise MexitrainError(
            f"{path}: is not a whole VecNormalize file for one vector of observations: it is cut off, "
            "damaged or of another kind. Save it again with envs.save(path)"
        ) from None
