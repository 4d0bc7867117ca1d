"""The settings that every env is built from, and the checks on its keywords and reset options."""

from __future__ import annotations

import dataclasses
import functools
import inspect
import sys
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Self

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode

from ..bots.loading import BotLike
from ..core.scoring import DOUBLE_BLANK_PENALTY
from ..core.table import Array
from ..encoding.layout import Layout
from ..encoding.observations import OBSERVERS
from ..encoding.rewards import PIPS_PER_REWARD, REWARDS
from ..errors import IllegalMove, MexitrainError, shown, unknown_name
from ..game.checks import check_choice, check_integer, check_switch
from ..game.game import Game, View
from ..game.rules import RULE_KEYWORDS, Rules, differing_rules, rules_with
from ..simulation.episodes import EPISODES

ON_ILLEGAL = ("raise", "substitute", "forfeit")
RENDER_MODES = ("ansi", "rgb_array", "human")

_ILLEGAL_ACTION_WARNINGS = {
    "forfeit": 'Each illegal action forfeits its episode, which ends with a penalty and info["forfeited"]',
    "substitute": "The lowest legal action is made in its place, now and from now on, and counted in "
    'info["illegal_actions"]',
}


@dataclasses.dataclass(frozen=True)
class EnvConfig:
    """An env's settings. The defaults are those of the Gymnasium envs, whose docstrings explain each one."""

    rules: Rules
    observation: str = "planner"
    episode: str = "round"
    reward: str = "margin"
    skip_forced: bool = True
    on_illegal: str = "forfeit"
    render_mode: str | None = None
    # The first opponents. `OpponentPool` checks them, and `set_opponents` replaces them.
    opponents: BotLike | Sequence[BotLike] | None = None
    opponent_pool: Sequence[BotLike] | None = None
    weights: Sequence[float] | None = None
    seat: int | None = None
    num_envs: int = 1
    threads: int | None = 1
    max_episode_steps: int | None = None
    autoreset_mode: AutoresetMode | str = AutoresetMode.DISABLED

    def __post_init__(self) -> None:
        check_choice("observation", self.observation, OBSERVERS)
        check_choice("episode", self.episode, EPISODES)
        check_choice("reward", self.reward, REWARDS)
        check_switch("skip_forced", self.skip_forced)
        check_choice("on_illegal", self.on_illegal, ON_ILLEGAL)
        check_integer("num_envs", self.num_envs, 1)
        if self.render_mode is not None:
            check_choice("render_mode", self.render_mode, RENDER_MODES)
        if self.max_episode_steps is not None:
            check_integer("max_episode_steps", self.max_episode_steps, 1)
        if not isinstance(self.autoreset_mode, AutoresetMode):
            check_choice("autoreset_mode", self.autoreset_mode, [mode.value for mode in AutoresetMode])

    @classmethod
    def from_keywords(cls, **keywords: Any) -> Self:
        """Build a config from keywords, each of which names a field or a rule."""
        names = [field.name for field in dataclasses.fields(cls)]
        settings = {name: keywords.pop(name) for name in names if name in keywords}
        return cls(resolve_rules(cls, settings.pop("rules", None), keywords), **settings)

    @property
    def layout(self) -> Layout:
        """The layout of one seat's observation."""
        return Layout.of(self.observation, self.rules.players, self.rules.max_pip)

    @functools.cached_property
    def spaces(self) -> tuple[spaces.Box, spaces.Discrete]:
        """One seat's observation space and action space.

        Each has the attribute `mexitrain`, which records the rules and the observation's name in JSON
        types. Stable-Baselines3 writes a space's attributes into its zips, so a saved model says what it
        was trained on. The action space keeps the record when a wrapper replaces the observation space.
        """
        pair = observation_box(self.layout), spaces.Discrete(self.layout.actions)
        for space in pair:
            vars(space)["mexitrain"] = {"rules": self.rules.to_dict(), "observation": self.observation}
        return pair

    def forfeit_reward(self, position: Game | None = None) -> float:
        """Return the reward for a forfeit: 1 less than a lower bound on the return of any legal play.

        No seat can be left with more than the whole set in a round, and a lost game pays 0 under `"win"`.

        Args:
            position: The game that the episode plays on from, if it was not dealt by the env.
        """
        if self.reward == "win":
            return -1.0
        rules = self.rules
        rounds = rules.round_count if self.episode == "match" else 1
        rounds = rounds if position is None else len(position.state.rounds)
        pips = rules.set_size * rules.max_pip + DOUBLE_BLANK_PENALTY * rules.double_blank_50
        return float(np.float32(-1 - rounds * pips / PIPS_PER_REWARD))

    def warn_of_illegal_action(self, error: IllegalMove | str, stacklevel: int) -> None:
        """Warn that an illegal action was forfeited or substituted. `stacklevel` counts from the caller."""
        warnings.warn(
            f"{error}. {_ILLEGAL_ACTION_WARNINGS[self.on_illegal]}. Choose from the action mask, as "
            'sb3-contrib\'s MaskablePPO does, or pass on_illegal="raise" to stop at the cause',
            stacklevel=stacklevel + 1,
        )

    def check_position(self, position: Any, name: str = 'options["game"]') -> Game:
        """Return `position` if the env can play on from it.

        Raises:
            MexitrainError: If it is not an unfinished `Game` under the env's rules. The message calls it
                `name`.
        """
        if not isinstance(position, Game):
            raise MexitrainError(f"{name} must be a Game, such as view.sample_game(), not {shown(position)}")
        theirs, ours = position.rules, self.rules
        if theirs != ours and (names := differing_rules(theirs, ours)):
            differences = (f"{rule}={getattr(theirs, rule)} for {getattr(ours, rule)}" for rule in names)
            raise MexitrainError(
                f"{name} is under other rules than the env's: it has {', '.join(differences)}. "
                "Make the env with rules=game.rules"
            )
        if position.over:
            raise MexitrainError(f"{name} is over. Give a game that has a move to make")
        if self.layout.observer.reads_history and position.view(0).history is None:
            raise MexitrainError(
                f"{name} comes from a view with no history, so it has no {self.observation} observation. "
                "Use another observation, or a view with its history"
            )
        return position

    def check_positions(self, positions: Any) -> dict[int, Game]:
        """Check a list with one position for each game, and return them by game."""
        if not isinstance(positions, list | tuple):
            raise MexitrainError(f"games must be a list of Games, not {shown(positions)}")
        if len(positions) != self.num_envs:
            raise MexitrainError(
                f"there are {len(positions)} positions for {self.num_envs} games. Give one for each"
            )
        return {game: self.check_position(one, f"games[{game}]") for game, one in enumerate(positions)}


class ResetOptions:
    """Reads the `options` of one env's resets.

    An unknown key gets one warning, not an error, because PettingZoo's `api_test` passes one.
    """

    def __init__(self, *known: str) -> None:
        self._known, self._warned_of = known, set[object]()

    def read(self, options: Any) -> Mapping[str, Any]:
        """Return the options as a mapping, which is empty for `None`."""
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


def resolve_rules(owner: type, rules: Any, rule_settings: Mapping[str, Any]) -> Rules:
    """Combine an env's `rules` argument with the rules that it was given as keywords.

    Args:
        owner: The class that took the keywords. Its own are suggested too when one is mistyped.
        rules: A `Rules`, `None`, or the dict that a `Rules` becomes in the JSON of a Gymnasium spec.
        rule_settings: The keywords that `owner` does not declare.
    """
    own = [name for name, one in inspect.signature(owner).parameters.items() if one.kind != one.VAR_KEYWORD]
    for name in rule_settings:
        if name not in RULE_KEYWORDS:
            raise unknown_name("keyword", name, [*own, *RULE_KEYWORDS])
    return rules_with(Rules.from_dict(rules) if isinstance(rules, dict) else rules, **rule_settings)


def observation_box(layout: Layout) -> spaces.Box:
    """Return the space of the observation vectors that have this layout."""
    return spaces.Box(*layout.bounds, (layout.size,), np.float32)


def check_replacement(game: Any, current: Game) -> Game:
    """Return `game` if it differs from an env's `current` game only in hidden tiles, and otherwise raise."""
    if not isinstance(game, Game) or game.state.tables[0] != current.state.tables[0]:
        raise MexitrainError(
            "an env's game can be replaced only by one that shows the same table, "
            "such as env.game.resample(seat)"
        )
    return game


def render_view(view: View, mode: str) -> str | Array | None:
    """Draw the table as one seat sees it, in one of `RENDER_MODES`."""
    if mode == "rgb_array":
        from ..render.image import render_image

        return render_image(view)
    from ..render.text import render_text

    if mode == "ansi":
        return render_text(view)
    print(render_text(view, colour=sys.stdout.isatty()))
    return None


def warn_of_no_render_mode() -> None:
    """Warn as Gymnasium's and PettingZoo's own envs do when `render()` is called without a mode."""
    gymnasium.logger.warn('render() draws nothing without a mode. Make the env with render_mode="ansi"')
