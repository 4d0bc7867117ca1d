"""Moved to `bots.layouts`."""

from typing import Any

from mexitrain_env.bots.layouts import Spaces


def layout_of_spaces(shape: Any, actions: Any, owner: str) -> Any:
    return Spaces(shape, actions).layout(owner)
