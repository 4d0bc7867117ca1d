"""The keywords and options that every env takes, checked."""

from __future__ import annotations

import dataclasses
import inspect
import sys
import warnings
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from ..core.table import Array
from ..encoding.layout import Layout
from ..encoding.observations import OBSERVERS
from ..encoding.rewards import REWARDS
from ..errors import IllegalMove, MexitrainError, shown, unknown_name
from ..game.checks import check_choice, check_switch
from ..game.game import Game
from ..game.rules import RULE_KEYWORDS, Rules, rules_with
from ..game.view import View
from ..simulation.episodes import EPISODES
from ..simulation.simulator import Caller

ON_ILLEGAL = ("raise", "substitute")
RENDER_MODES = ("ansi", "rgb_array", "human")


@dataclasses.dataclass(frozen=True)
class EnvConfig:
    rules: Rules
    observation: str
    episode: str
    reward: str
    skip_forced: bool
    on_illegal: str = "raise"
    render_mode: str | None = None

    def __post_init__(self) -> None:
        check_choice("observation", self.observation, OBSERVERS)
        check_choice("episode", self.episode, EPISODES)
        check_choice("reward", self.reward, REWARDS)
        check_switch("skip_forced", self.skip_forced)
        check_choice("on_illegal", self.on_illegal, ON_ILLEGAL)
        if self.render_mode is not None:
            check_choice("render_mode", self.render_mode, RENDER_MODES)

    @property
    def layout(self) -> Layout:
        return Layout.of(self.observation, self.rules.players, self.rules.max_pip)

    def spaces(self) -> tuple[spaces.Box, spaces.Discrete]:
        """Return one seat's observation space and action space.

        Each has the attribute `mexitrain`, which records the rules and the observation's name in JSON
        types. Stable-Baselines3 writes a space's attributes into its zips, so a saved model says what it
        was trained on. The action space keeps the record when a wrapper replaces the observation space.
        """
        pair = observation_box(self.layout), spaces.Discrete(self.layout.actions)
        for space in pair:
            vars(space)["mexitrain"] = {"rules": self.rules.to_dict(), "observation": self.observation}
        return pair

    def caller(self, restarts: bool) -> Caller:
        return Caller(self.layout, self.episode, self.reward, self.skip_forced, restarts)


def rules_for(env: type, rules: Rules | None, rule_settings: Mapping[str, Any]) -> Rules:
    """As `rules_with`, but a mistyped keyword may have been meant as one of the env's own."""
    own = [name for name, one in inspect.signature(env).parameters.items() if one.kind != one.VAR_KEYWORD]
    known = [*own, *RULE_KEYWORDS]
    for name in rule_settings:
        if name not in known:
            raise unknown_name("keyword", name, known)
    return rules_with(rules, **rule_settings)


class Options:
    """Reads the `options` of one env's resets. An unknown key only warns: `api_test` passes one."""

    def __init__(self, *known: str) -> None:
        self._known, self._warned_of = known, set[object]()

    def read(self, options: Any) -> Mapping[str, Any]:
        if options is None:
            return {}
        if not isinstance(options, Mapping):
            raise MexitrainError(f'options must be a dict such as {{"game": game}}, not {shown(options)}')
        if unknown := [key for key in options if key not in self._known and key not in self._warned_of]:
            self._warned_of.update(unknown)
            warnings.warn(
                f"reset() ignores the options {', '.join(map(shown, unknown))}. "
                f"It takes: {', '.join(self._known)}",
                stacklevel=3,
            )
        return options


def check_position(position: Any, rules: Rules, layout: Layout, name: str = 'options["game"]') -> Game:
    """A game that an env with these rules can play on from."""
    if not isinstance(position, Game):
        raise MexitrainError(f"{name} must be a Game, such as view.sample_game(), not {shown(position)}")
    if differences := _differences(position.rules, rules):
        raise MexitrainError(
            f"{name} is under other rules than the env's: it has {', '.join(differences)}. "
            "Make the env with rules=game.rules"
        )
    if position.over:
        raise MexitrainError(f"{name} is over. Give a game that has a move to make")
    if layout.observer.reads_history and position.view(0).history is None:
        raise MexitrainError(
            f"{name} comes from a view with no history, so it has no {layout.observation} observation. "
            "Use another observation, or a view with its history"
        )
    return position


def observation_box(layout: Layout) -> spaces.Box:
    return spaces.Box(*layout.bounds, (layout.size,), np.float32)


def pass_action(layout: Layout) -> int:
    """The last three actions are draw, pass and knock."""
    return layout.actions - 2


def warn_of_substitute(refusal: IllegalMove | str, depth: int) -> None:
    """`depth` is how many of our calls lie between this one and the user's."""
    warnings.warn(
        f"{refusal}. The lowest legal action is made in its place, now and from now on, and counted in "
        'info["illegal_actions"]. Choose from the action mask, or pass on_illegal="raise"',
        stacklevel=depth + 2,
    )


def check_replacement(game: Any, current: Game) -> Game:
    if not isinstance(game, Game) or game.state.tables[0] != current.state.tables[0]:
        raise MexitrainError(
            "an env's game can be replaced only by one that shows the same table, "
            "such as env.game.resample(seat)"
        )
    return game


def draw(view: View, mode: str | None) -> str | Array | None:
    """The table as one seat sees it."""
    if mode is None:
        raise MexitrainError('render() needs a mode: make the env with render_mode="ansi" or "rgb_array"')
    if mode == "rgb_array":
        from ..render.image import render_image

        return render_image(view)
    from ..render.text import render_text

    if mode == "ansi":
        return render_text(view)
    print(render_text(view, colour=sys.stdout.isatty()))
    return None


def _differences(theirs: Rules, ours: Rules) -> Collection[str]:
    """`rounds=None` and the usual number spelled out are the same rules, and so are such hand sizes."""
    if theirs == ours:
        return ()
    one, other = (
        dataclasses.asdict(rules) | {"hand_size": rules.tiles_each, "rounds": rules.round_count}
        for rules in (theirs, ours)
    )
    return [f"{name}={value} for {other[name]}" for name, value in one.items() if value != other[name]]
