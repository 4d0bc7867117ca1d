"""An OpenSpiel bot in one of our seats."""

from __future__ import annotations

import functools
import random
from collections.abc import Callable
from typing import Any

import pyspiel

from ...encoding.observations import OBSERVERS
from ...errors import MexitrainError, shown
from ...game.checks import check_choice
from ...game.notation import Move
from ...game.rules import Rules
from ...game.view import View
from .game import GAME_TYPE, parameters_for
from .node import deck_of


class OpenSpielPlayer:
    """A player for `evaluate` and the envs, from `make_bot(game, seat, seed)`, which gives a `pyspiel.Bot`.

    Each decision gets a new bot, so load any weights beforehand. Its game is the current round alone, with
    the given `observation`. Its state has the real moves, and hidden tiles that are sampled from the view.
    """

    def __init__(
        self, make_bot: Callable[[Any, int, int], Any], observation: str = "planner", name: str | None = None
    ) -> None:
        if not callable(make_bot):
            raise MexitrainError(
                f"make_bot must be a function of (game, seat, seed) that gives a bot, not {shown(make_bot)}"
            )
        self._make_bot, self._random = make_bot, random.Random()
        self._observation = check_choice("observation", observation, OBSERVERS)
        self.name = name or str(getattr(make_bot, "__name__", type(self).__name__))

    def reseed(self, seed: int | None) -> None:
        self._random.seed(seed)

    def choose(self, view: View) -> Move:
        legal, history = view.legal_moves(), view.history
        if not legal:
            raise MexitrainError(f"seat {view.seat} has no move to choose. Pass the view of the seat to move")
        if len(legal) == 1:
            return legal[0]
        if history is None:
            raise MexitrainError(
                "an OpenSpiel bot needs the round's moves, and this view has no history. "
                "Take it from game.view(seat), or from view.to_dict(history=True)"
            )
        game = _one_round(view.rules, view.round, self._observation)
        bot = self._make_bot(game, view.seat, self._random.getrandbits(31))
        deck = iter(deck_of(view.sample_game(self._random.getrandbits(63))))
        state = game.new_initial_state()

        def replay(action: int) -> None:
            bot.inform_action(state, state.current_player(), action)
            state.apply_action(action)

        def let_chance_act() -> None:
            while state.is_chance_node():
                replay(next(deck))

        let_chance_act()
        for seat, move in history:
            replay(state.view(seat).action_of(move))
            let_chance_act()
        return view.move_of(bot.step(state))


@functools.lru_cache(maxsize=64)
def _one_round(rules: Rules, index: int, observation: str) -> Any:
    return pyspiel.load_game(GAME_TYPE.short_name, parameters_for(rules, index, observation))
