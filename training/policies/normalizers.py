"""The observation statistics of SB3's `VecNormalize` and of Gymnasium's `NormalizeObservation`.

They are read from the live wrapper or from its pickle. A model that needs them is refused without them.
"""

from __future__ import annotations

import os
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from mexitrain_env.bots.layouts import Spaces, in_words, layout_of_size
from mexitrain_env.bots.model import Normalizer
from mexitrain_env.core.table import Array
from mexitrain_env.encoding.layout import Layout
from mexitrain_env.errors import MexitrainError, shown
from mexitrain_env.files import PathLike, read_bytes

from .inert_pickle import StandIn, floats_in, read_inert

MAX_NORMALIZER_BYTES = 512_000_000
_MAX_WRAPPERS = 100  # A damaged pickle can hold a wrapper that wraps itself.

_USE_A_POLICY = "load it with SB3, and wrap it in a mexitrain_env.Policy whose function does what they did"


class Statistics(NamedTuple):
    """How a wrapper scales observations."""

    running: Any  # has `mean` and `var`, which a live wrapper goes on updating
    epsilon: float
    clip: float
    layout: Layout
    from_sb3: bool

    def now(self) -> Normalizer:
        """Return a copy of the statistics as they are at this moment."""
        with np.errstate(all="ignore"):  # Normalizer refuses what is not finite.
            spread = np.sqrt(self.running.var + self.epsilon)
            parts = self.running.mean, spread, [min(self.clip, float(np.finfo(np.float32).max))]
            return Normalizer(*(np.array(part, np.float32) for part in parts))


class TrainingInputs(NamedTuple):
    """What an SB3 model remembers of the observations that it was trained on."""

    last: Array | None  # the last batch that its network read
    original: Array | None  # a batch as it went into its VecNormalize
    may_be_scaled: bool  # It had a VecNormalize, or a wrapper removed the observation space's bounds.

    def check(self, name: str, layout: Layout, statistics: Statistics | None, *, was_given: bool) -> None:
        """Refuse to play the model on inputs that are scaled differently from these.

        Args:
            name: The model's name, for errors.
            layout: The observation that the model reads.
            statistics: What it would be played with.
            was_given: Whether there was a wrapper. One that scales only rewards has no statistics.
        """
        self.refuse_new_wrapper(name, layout, statistics)
        if self.last is None:
            was_scaled = statistics is not None or (self.may_be_scaled and not was_given)
        else:
            was_scaled = not _looks_raw(self.last, layout)
        if was_scaled and statistics is None:
            raise MexitrainError(
                f"{name}: was trained on normalized observations, and cannot play without their statistics. "
                "Give its VecNormalize or NormalizeObservation wrapper as normalizer=, or that wrapper's "
                "pickle as --normalizer. For a recipe or an env, give it to `mexitrain export` and use "
                f"that file. If other wrappers changed its observations, {_USE_A_POLICY}"
            )
        if statistics is not None and not was_scaled:
            raise MexitrainError(
                f"{name}: was trained on raw observations, and needs no statistics. Leave the normalizer out"
            )
        if statistics and statistics.from_sb3 and not _looks_raw(self.original, layout):
            raise MexitrainError(
                f"{name}: had its observations changed by other wrappers before VecNormalize: {_USE_A_POLICY}"
            )

    def refuse_new_wrapper(self, name: str, layout: Layout, statistics: Statistics | None) -> None:
        """Refuse a wrapper that has seen nothing, in place of the one that the model was trained under."""
        was_scaled = self.original is not None if self.last is None else not _looks_raw(self.last, layout)
        if was_scaled and statistics is not None and not statistics.running.mean.any():
            raise MexitrainError(
                f"{name}: was trained on normalized observations, but this wrapper is new and has no "
                "statistics. Restore the one from training, as with VecNormalize.load(path, envs)"
            )


def statistics_of(source: Any, layout: Layout | None, observation: str | None = None) -> Statistics | None:
    """Return the statistics of a wrapper or of its pickle, or None if it scales only rewards.

    Args:
        source: The wrapper, any wrapper around it, or the path of a pickle of either.
        layout: The observation that the network reads, if that is known. The statistics must be for it.
        observation: Otherwise, the name of that observation, if it was given.
    """
    if isinstance(source, Statistics):
        return source
    is_file = isinstance(source, str | os.PathLike)
    label = os.fspath(source) if is_file else "normalizer"
    wrappers = _read_wrappers(source) if is_file else _normalizing_wrappers(source)
    if not wrappers:
        raise MexitrainError(
            "normalizer must be a VecNormalize, a NormalizeObservation wrapper or the path of one's pickle, "
            f"not {shown(source)}"
        )
    scaling = [wrapper for wrapper in wrappers if wrapper.running is not None]
    if not scaling:
        return None
    if len(scaling) > 1:
        raise MexitrainError(f"{label}: has several wrappers that normalize observations: {_USE_A_POLICY}")
    (wrapper,) = scaling
    own = _layout_of(wrapper, layout, observation, label)
    statistics = Statistics(wrapper.running, wrapper.epsilon, wrapper.clip, own, wrapper.from_sb3)
    try:
        statistics.now()
    except MexitrainError as error:
        raise MexitrainError(f"{label}: {error}") from None
    return statistics


def _layout_of(
    wrapper: SimpleNamespace, wanted: Layout | None, observation: str | None, label: str
) -> Layout:
    shape = np.shape(getattr(wrapper.running, "mean", 0))
    own = Spaces(shape, None, wrapper.record).recorded(label)[1] or wanted
    if own is None or shape != (own.size,):
        own = layout_of_size(shape[0], observation) if len(shape) == 1 else None
    found = f"{label}: has statistics for {in_words(own) if own else f'observations of shape {shape}'}"
    if wanted is not None and own != wanted:
        raise MexitrainError(
            f"{found}, but the network reads {in_words(wanted)}. Give the wrapper that it was trained under"
        )
    if own is None:
        raise MexitrainError(f"{found}, which could be several of this game's, or none. Pass observation=")
    return own


def _looks_raw(observations: Array | None, layout: Layout) -> bool:
    """Scaling turns the hand's flags into numbers other than 0 and 1."""
    if observations is None:
        return True
    return bool(np.isin(observations.reshape(-1, layout.size)[:, layout.slices["hand"]], (0, 1)).all())


def _normalizing_wrappers(env: Any) -> list[SimpleNamespace]:
    """Describe each normalizing wrapper in a stack of wrappers, which are live or stand-ins."""
    found = []
    for _ in range(_MAX_WRAPPERS):
        # SB3's wrappers forward attributes to the envs inside them, so only their own ones are read.
        own = env.state if isinstance(env, StandIn) else getattr(env, "__dict__", None)
        if not isinstance(own, dict):
            break
        if "norm_obs" in own or {"obs_rms", "epsilon"} <= own.keys():
            wrapper = SimpleNamespace(
                running=own["obs_rms"] if own.get("norm_obs", True) else None,
                epsilon=floats_in(own["epsilon"]).item(),
                clip=floats_in(own.get("clip_obs", np.inf)).item(),
                from_sb3="norm_obs" in own,
                record=Spaces.of(env).record,
            )
            found.append(wrapper)
        env = own.get("venv", own.get("env"))
    return found


def _read_wrappers(path: PathLike) -> list[SimpleNamespace]:
    content = read_bytes(path, MAX_NORMALIZER_BYTES)
    try:
        wrappers = _normalizing_wrappers(read_inert(content))
        for wrapper in wrappers:
            if (running := wrapper.running) is not None:
                wrapper.running = SimpleNamespace(mean=floats_in(running.mean), var=floats_in(running.var))
                if wrapper.running.mean.shape != wrapper.running.var.shape:
                    raise ValueError
    except Exception:  # A damaged pickle can raise anything.
        wrappers = []
    if not wrappers:
        raise MexitrainError(
            f"{path}: is not a whole VecNormalize or NormalizeObservation file: it is cut off, damaged or of "
            "another kind. Save it again with envs.save(path), or pickle Gymnasium's wrapper"
        )
    return wrappers
