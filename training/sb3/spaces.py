"""The table and the observation that a pair of spaces belong to."""

from __future__ import annotations

from typing import Any

from mexitrain_env.bots.layouts import all_layouts, in_words
from mexitrain_env.encoding.layout import Layout
from mexitrain_env.errors import MexitrainError, shown


def layout_of_spaces(shape: Any, actions: Any, owner: str) -> Layout:
    """From the observation space's shape and the action space's `n`, live or as a zip's JSON has them."""
    shape, count = list(shape) if isinstance(shape, tuple) else shape, str(actions)
    fitting = [layout for layout in all_layouts() if str(layout.actions) == count]
    for layout in fitting:
        if shape == [layout.size]:
            return layout
    sizes = ", ".join(f"{layout.size} ({in_words(layout)})" for layout in fitting)
    seen = f"an observation of shape {shown(shape)}" if shape else "an observation that is not one vector"
    mismatch = (
        f"has {seen}, but with its {count} actions this game gives {sizes}"
        if fitting
        else f"has {count[:20]} actions and {seen}, which fits no table of this game"
    )
    raise MexitrainError(
        f"{owner}: {mismatch}. Train on MexicanTrain-v0, with no wrapper that changes its spaces"
    )
