"""Works out which observation and table a network was built for."""

from __future__ import annotations

import functools
import itertools
from typing import Any, NamedTuple, Self

from ..core.table import MAX_PLAYERS
from ..encoding.layout import Layout
from ..encoding.observations import OBSERVERS
from ..errors import MexitrainError, shown
from ..game.checks import check_choice
from ..game.rules import ALL_SETS, Rules


class Spaces(NamedTuple):
    """What a model's observation space and action space say about the env that it was trained on."""

    shape: Any  # of the observation space
    actions: Any  # the size of the action space
    record: Any = None  # the `mexitrain` attribute that our envs give both spaces: the rules and observation

    @classmethod
    def of(cls, owner: Any) -> Self:
        """Read the spaces of an env, a model or a policy."""
        observations, actions = (getattr(owner, f"{kind}_space", None) for kind in ("observation", "action"))
        # A wrapper usually replaces only one of the two spaces, and the other keeps the record.
        record = getattr(actions, "mexitrain", None) or getattr(observations, "mexitrain", None)
        return cls(getattr(observations, "shape", None), getattr(actions, "n", None), record)

    def recorded(self, owner: str) -> tuple[Rules, Layout] | tuple[None, None]:
        """Return the rules and the layout that the spaces record. `owner` names the model in errors."""
        if self.record is None:
            return None, None
        record = self.record if isinstance(self.record, dict) else {}
        try:
            rules = Rules.from_dict(record.get("rules"))
            return rules, layout_at(rules, check_choice("observation", record.get("observation"), OBSERVERS))
        except MexitrainError as error:
            raise MexitrainError(
                f"{owner}: its spaces record an env that this release does not know: {error}"
            ) from None

    def layout(self, owner: str) -> Layout:
        """Return the layout that the spaces fit, and refuse spaces that a wrapper has reshaped."""
        shape, count = list(self.shape) if isinstance(self.shape, tuple) else self.shape, str(self.actions)
        # No two layouts have both the same size and the same number of actions.
        recorded = self.recorded(owner)[1]
        fitting = [one for one in ([recorded] if recorded else all_layouts()) if str(one.actions) == count]
        for layout in fitting:
            if shape == [layout.size]:
                return layout
        if not fitting:
            raise MexitrainError(
                f"{owner}: has {count[:20]} actions, which fits no table of this game. "
                "Train on MexicanTrain-v0, with no wrapper that changes its actions"
            )
        if not shape:
            raise MexitrainError(
                f"{owner}: reads a Dict or another observation that is not one vector. Load it with SB3, and "
                "wrap it in a mexitrain_env.Policy whose function builds that from (observations, masks). "
                "docs/own-network.md has an example"
            )
        sizes = ", ".join(f"{layout.size} for {in_words(layout)}" for layout in fitting)
        raise MexitrainError(
            f"{owner}: reads observations of shape {shown(shape)}, but the game's size is {sizes}. Load it "
            "with SB3, and wrap it in a mexitrain_env.Policy whose function does what your wrapper did. For "
            "stacked frames, keep the frames in the Policy's initial_state=, as docs/own-network.md shows"
        )


@functools.cache
def all_layouts() -> tuple[Layout, ...]:
    """Return the layout of every observation at every table."""
    tables = itertools.product(OBSERVERS, range(2, MAX_PLAYERS + 1), ALL_SETS)
    return tuple(itertools.starmap(Layout, tables))


@functools.cache
def layout_of_size(size: int, likely: str | None = None) -> Layout | None:
    """Return the layout with this size, or None if there is none or it would be a guess.

    One observation has a different size at every table, but two observations can share a size. Then only
    the `likely` one is returned.
    """
    fitting = [layout for layout in all_layouts() if layout.size == size]
    fitting = [layout for layout in fitting if layout.observation == likely] or fitting
    return fitting[0] if len(fitting) == 1 else None


def layout_at(rules: Rules, observation: str) -> Layout:
    """Return the layout of an observation under these rules."""
    return Layout(observation, rules.players, rules.max_pip)


def rules_of(layout: Layout) -> Rules:
    """Return the default rules for a layout's players and set."""
    try:
        return Rules(layout.players, layout.max_pip)
    except MexitrainError:  # This table has no usual hand size.
        tiles = layout.shapes["hand"][0] - 1
        return Rules(layout.players, layout.max_pip, hand_size=max(min(3, tiles // layout.players), 1))


def check_fit(layout: Layout, rules: Rules) -> None:
    """Refuse rules whose players or set differ from the layout's."""
    if layout_at(rules, layout.observation) != layout:
        raise MexitrainError(
            f"it reads the observation of {layout.players} players with a double-{layout.max_pip} set, but "
            f"this table has {rules.players} players with a double-{rules.max_pip} set. "
            "Use its table, or train it for this one"
        )


def in_words(layout: Layout) -> str:
    """Describe a layout for a message."""
    return (
        f"the {layout.observation} observation of {layout.players} players with a double-{layout.max_pip} set"
    )
