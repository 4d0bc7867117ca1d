"""The keywords that every env takes, checked."""

from __future__ import annotations

import dataclasses
import inspect
import operator
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from ..encoding.layout import OBSERVATIONS, Layout
from ..encoding.rewards import REWARDS
from ..errors import IllegalMove, shown, unknown_name
from ..game.checks import check_choice, check_switch
from ..game.rules import Rules, rules_with
from ..simulation.episodes import EPISODES

ON_ILLEGAL = ("raise", "substitute")
RENDER_MODES = ("ansi", "rgb_array", "human")


@dataclasses.dataclass(frozen=True)
class Settings:
    rules: Rules
    observation: str
    episode: str
    reward: str
    skip_forced: bool
    on_illegal: str
    render_mode: str | None

    def __post_init__(self) -> None:
        check_choice("observation", self.observation, OBSERVATIONS)
        check_choice("episode", self.episode, EPISODES)
        check_choice("reward", self.reward, REWARDS)
        check_switch("skip_forced", self.skip_forced)
        check_choice("on_illegal", self.on_illegal, ON_ILLEGAL)
        if self.render_mode is not None:
            check_choice("render_mode", self.render_mode, RENDER_MODES)


def rules_for(env: type, rules: Rules | None, rule_settings: Mapping[str, Any]) -> Rules:
    """As `rules_with`, but a mistyped keyword may have been meant as one of the env's own."""
    own = [name for name, one in inspect.signature(env).parameters.items() if one.kind != one.VAR_KEYWORD]
    known = [*own, *(field.name for field in dataclasses.fields(Rules))]
    for name in rule_settings:
        if name not in known:
            raise unknown_name("keyword", name, known)
    return rules_with(rules, **rule_settings)


def observation_box(layout: Layout) -> spaces.Box:
    return spaces.Box(*layout.bounds, (layout.size,), np.float32)


def pass_action(layout: Layout) -> int:
    """The last three actions are draw, pass and knock."""
    return layout.actions - 2


def check_action(action: Any, count: int) -> int:
    """A member of the action space, which may come as a NumPy or torch scalar."""
    try:
        number = operator.index(action)
    except TypeError:
        number = -1
    if not 0 <= number < count or isinstance(action, bool):
        raise IllegalMove(f"an action must be a whole number from 0 to {count - 1}, not {shown(action)}")
    return number


def warn_of_substitute(refusal: IllegalMove | str, depth: int) -> None:
    """`depth` is how many of our calls lie between this one and the user's."""
    warnings.warn(
        f"{refusal}. The lowest legal action is made in its place, now and from now on, and counted in "
        'info["illegal_actions"]. Choose from the action mask, or pass on_illegal="raise"',
        stacklevel=depth + 2,
    )
