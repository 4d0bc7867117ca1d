"""An OpenSpiel bot as one of this package's players, and one of its players as an OpenSpiel bot."""

from __future__ import annotations

import copy
import random
from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np
import pyspiel

from ...bots.loading import BotLike, resolve
from ...bots.seat import SeatedBot
from ...encoding.observations import OBSERVERS
from ...errors import MexitrainError, shown
from ...game.checks import check_choice, check_seed
from ...game.determinize import deals_for
from ...game.game import View
from ...game.notation import Move, Tile, encode_tile
from .game import EVERY_ROUND, MexicanTrainGame, parameters_for
from .node import CHANCE, Event, Node, Round, chance_actions


class OpenSpielPlayer:
    """An OpenSpiel bot that can take a seat wherever a `choose(view)` object can.

    For each decision it makes a new bot, and gives it a state of the match that is being played. The state
    has the real round, totals and moves, and hidden tiles that are sampled from the seat's view. Its history
    begins with the current round's deal. Its information state also recalls each earlier round: the scores,
    and everything up to the seat's own last move. A view never shows the moves after that.

    Args:
        make_bot: A function of `(game, seat, seed)` that returns a `pyspiel.Bot`. It is called often, so
            load any weights beforehand.
        observation: The game's observation. The default is that of `game`, or else "planner".
        name: The name for results. The default is the function's name.
        game: The OpenSpiel game that the bot was trained on, if that is not the match that it will play.
            A bot that was trained on one round then gets each round of a match as a game of its own.

    Raises:
        MexitrainError: If an argument is not valid.
    """

    def __init__(
        self,
        make_bot: Callable[[Any, int, int], Any],
        observation: str | None = None,
        name: str | None = None,
        *,
        game: Any = None,
    ) -> None:
        if not callable(make_bot):
            raise MexitrainError(
                f"make_bot must be a function of (game, seat, seed) that gives a bot, not {shown(make_bot)}"
            )
        if game is not None and not isinstance(game, MexicanTrainGame):
            raise MexitrainError(f'game must come from pyspiel.load_game("mexican_train"), not {shown(game)}')
        usual = "planner" if game is None else game.layout.observation
        self.observation = check_choice("observation", observation or usual, OBSERVERS)
        if game is not None and self.observation != usual:
            raise MexitrainError(
                f"observation is {observation}, but the game's is {usual}. Give only the game"
            )
        self.name = name or str(getattr(make_bot, "__name__", type(self).__name__))
        self._make_bot, self._trained_on = make_bot, game
        self.reseed(None)

    def reseed(self, seed: int | None) -> None:
        """Begin a new match, and forget the last one.

        Args:
            seed: The seed of the hidden tiles and of the bots.
        """
        self._random, self._recall = random.Random(seed), _Recall()

    def choose(self, view: View) -> Move:
        """Ask a new bot for a move. A forced move is made without one.

        Args:
            view: The view of the seat to move, with its history.

        Returns:
            The bot's move.

        Raises:
            MexitrainError: If the seat has no move to make, the view has no history, or the bot was trained
                on matches of another length.
        """
        legal = view.legal_moves()
        if not legal:
            raise MexitrainError(f"seat {view.seat} has no move to choose. Pass the view of the seat to move")
        if view.history is None:
            if len(legal) == 1:
                return legal[0]
            raise MexitrainError(
                "an OpenSpiel bot needs the round's moves, and this view has no history. "
                "Take it from game.view(seat), or from view.to_dict(history=True)"
            )
        self._recall.see(view)
        self._recall.move = legal[0] if len(legal) == 1 else self._ask_bot(view)
        return self._recall.move

    def __deepcopy__(self, _memo: dict[int, Any]) -> Self:
        """Each seat's copy has its own memory, and shares the weights behind `make_bot`."""
        twin = copy.copy(self)
        twin._random, twin._recall = copy.copy(self._random), copy.deepcopy(self._recall)
        return twin

    def _ask_bot(self, view: View) -> Move:
        game = self._game_for(view)
        bot = self._make_bot(game, view.seat, self._random.getrandbits(31))
        state = game.new_initial_state()
        for action, _ in self._recall.replay(state.node, self._random.getrandbits(63)):
            bot.inform_action(state, state.current_player(), action)
            state.apply_action(action)
        return view.move_of(bot.step(state))

    def _game_for(self, view: View) -> MexicanTrainGame:
        rules, trained, earlier = view.rules, self._trained_on, self._recall.finished_rounds()
        if trained is None:
            is_match = view.rounds_left or any(view.totals) or any(seen.dealt for seen in earlier)
            rounds = rules.round_count if is_match else 1
        elif (rounds := trained.rounds) > 1 and rounds != rules.round_count:
            raise MexitrainError(
                f"{self.name} was trained on matches of {rounds} rounds, not {rules.round_count}. "
                f"Play it with rounds={rounds}"
            )
        if rounds == 1 < rules.round_count:
            return MexicanTrainGame(parameters_for(rules, view.round, self.observation))
        parameters = parameters_for(rules, EVERY_ROUND, self.observation)
        return MexicanTrainGame(parameters, Node.before_the_round(view), earlier)


class _Recall:
    """What one seat has seen of a match. A single view lacks the earlier rounds and the order of draws."""

    view: View  # the latest
    move: Move | None = None  # that the seat made there

    def __init__(self) -> None:
        self._finished: dict[int, Round] = {}
        self._drawn: list[Tile] | None = None  # in this round, or None if the seat's turns were not all seen

    def see(self, view: View) -> None:
        """Note the seat's next decision. A view that does not follow the last one begins a new match."""
        last = (
            self.view if self.move and (self.view.rules, self.view.seat) == (view.rules, view.seat) else None
        )
        if last is not None and _is_later_in_round(view, last):
            turns = len(_own_moves(view)) - len(_own_moves(last))
            is_known = self._drawn is not None and turns <= 1
            self._drawn = [*(self._drawn or ()), *_tiles_had(view) - _tiles_had(last)] if is_known else None
        else:
            if last is None or view.round <= last.round or min(np.subtract(view.totals, last.totals)) < 0:
                self._finished = {}
            else:
                self._finish_round(last, view)
            self._drawn = None if _own_moves(view) else []
        self.view, self.move = view, None

    def finished_rounds(self) -> tuple[Round, ...]:
        """Return each earlier round of the match. One that was not seen is empty."""
        return tuple(self._finished.get(index, Round()) for index in range(self.view.round))

    def replay(self, node: Node, seed: int) -> Iterator[tuple[int, Node]]:
        """Yield each action from before the deal to the latest view, and the node that it leads to."""
        deals = deals_for(self.view, seed)
        deck, own = deals.decks[0], np.flatnonzero(deals.owners == self.view.seat)
        for place, tile in zip(own[::-1], (self._drawn or [])[::-1], strict=False):
            sampled = deck.tolist().index(encode_tile(tile))
            deck[[place, sampled]] = deck[[sampled, place]]
        tiles, moves = iter(chance_actions(deck)), iter(self.view.history or ())
        while True:
            if node.player == CHANCE:
                action = next(tiles)
            elif step := next(moves, None):
                action = node.game.view(node.player).action_of(step[1])
            else:
                return
            node = node.after(action)
            yield action, node

    def _finish_round(self, last: View, now: View) -> None:
        assert self.move is not None
        *_, (_, node) = self.replay(Node.before_the_round(last), seed=0)
        events = *node.round.events, Event(last.seat, last.action_of(self.move), self.move)
        scores = np.subtract(now.totals, last.totals).tolist() if now.round == last.round + 1 else ()
        self._finished[last.round] = node.round._replace(events=events, scores=tuple(scores))


def _own_moves(view: View) -> list[Move]:
    return [move for seat, move in view.history or () if seat == view.seat]


def _tiles_had(view: View) -> set[Tile]:
    return {*view.hand, *(move.tile.high_first() for move in _own_moves(view) if move.tile)}


def _is_later_in_round(view: View, last: View) -> bool:
    return (
        (view.round, view.totals) == (last.round, last.totals)
        and (view.history or [])[: len(last.state.moves)] == last.history
        and _tiles_had(view) >= _tiles_had(last)
    )


class MexitrainBot(pyspiel.Bot):
    """Any of this package's players as a `pyspiel.Bot`, recurrent and sampling ones included.

    It is shown only what its seat may know. Call `restart` between games, as `pyspiel.evaluate_bots` does.

    Args:
        bot: Anything that `evaluate` takes.
        seat: The seat that it plays.
        seed: The seed of its random moves, or None for an unpredictable one.

    Raises:
        MexitrainError: If the bot cannot be loaded.
    """

    def __init__(self, bot: BotLike, seat: int, seed: int | None = None) -> None:
        super().__init__()
        self._bot, self._seat, self._random = resolve(bot), seat, random.Random(check_seed(seed))
        self.restart()

    def restart(self) -> None:
        """Begin a new game."""
        bot = self._bot.named(self._bot.name).for_a_seat()
        bot.reseed(self._random.getrandbits(63))
        self._seated = SeatedBot(bot, self._seat)

    def restart_at(self, state: Any) -> None:
        """Begin a new game at some state.

        Args:
            state: The state. A recurrent policy catches up with its history at the next step.
        """
        self.restart()

    def step(self, state: Any) -> int:
        """Choose an action.

        Args:
            state: A state of `mexican_train` in which this seat is to move.

        Returns:
            A legal action.
        """
        game = state.node.game.clone()
        game.state.seed = self._random.getrandbits(63)  # A sampling bot draws from the game's seed.
        return game.view(self._seat).action_of(self._seated.choose(game))
