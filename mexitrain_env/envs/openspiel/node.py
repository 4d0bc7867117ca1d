"""A node of the game tree: a Game whose deck is decided by chance, one tile at a time.

The rest of the deck is a placeholder. Each deal and move is tried on a copy, and if the kernels take a tile
that is still undecided, chance must act first. So nothing here knows when a rule calls for a tile.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pyspiel

from ...core.table import MAX_NUMBERS, Array
from ...errors import MexitrainError
from ...game import kernels
from ...game.game import Game, View
from ...game.notation import Move, decode_move, encode_tile, full_set
from ...game.rules import Rules

CHANCE, TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)

# A chance action is an index into this list, which begins with the tiles of each smaller set.
TILES = full_set(MAX_NUMBERS - 1)

_CODES = np.array([encode_tile(tile) for tile in TILES], np.int16)
_ACTION_OF_CODE = {code: action for action, code in enumerate(_CODES.tolist())}


class Event(NamedTuple):
    """A move that a seat made."""

    seat: int
    action: int
    move: Move
    taken: int | None = None  # the tile that the mover drew with it


class Round(NamedTuple):
    """A round, as far as it has been played."""

    tiles: tuple[int, ...] = ()  # the deck, as far as it is decided
    dealt: Game | None = None  # as it stood before the first move; None while tiles are being dealt
    events: tuple[Event, ...] = ()
    scores: tuple[int, ...] = ()

    def actions(self, deck: list[int] | None = None) -> list[int]:
        """Return the actions that make this round, or that make the same moves with another deck."""
        tiles = list(self.tiles if deck is None else deck[: len(self.tiles)])
        in_deal = len(tiles) - sum(event.taken is not None for event in self.events)
        actions, later = tiles[:in_deal], iter(tiles[in_deal:])
        for event in self.events:
            actions += [event.action] if event.taken is None else [event.action, next(later)]
        return actions


class Node(NamedTuple):
    """An immutable node. The Games in it never change either, so clones of a state share one node."""

    player: int  # a seat, CHANCE or TERMINAL
    game: Game
    undecided: tuple[int, ...]
    finished: tuple[Round, ...] = ()
    round: Round = Round()
    waiting: Event | None = None  # a move that `game` has not made yet, because chance must pick its tile

    @classmethod
    def before_the_deal(cls, game: Game, finished: tuple[Round, ...] = ()) -> Node:
        """Return the node at which chance begins to deal the game's current round."""
        return cls(CHANCE, game, tuple(sorted(chance_actions(game.state.deck))), finished)

    @classmethod
    def before_the_round(cls, view: View) -> Node:
        """Return the node at which chance begins to deal a view's round, with the match's totals so far."""
        game = Game(view.rules, seed=0, only_round=view.round)
        for field in ("totals", "last_round"):
            game.state.tables[field] = view.state.tables[field]
        game.state.rounds = range(view.round, view.round + view.rounds_left + 1)
        game.state.recordable = view.round == 0
        return cls.before_the_deal(game)

    def after(self, action: int) -> Node:
        """Return the child for an undecided tile, or for an action in range. An illegal move raises."""
        return self._after_chance(action) if self.player == CHANCE else self._after_move(action)

    def _after_move(self, action: int) -> Node:
        game, code = self.game.clone(), kernels.move_for_action(self.game.state.tables, action)
        event = Event(game.seat, action, decode_move(code))
        game.play(event.move)
        ends_round = game.state.scores is not self.game.state.scores
        tiles, dealt, events, _ = self.round
        if ends_round:
            ended = Round(tiles, dealt, (*events, event), tuple(game.scores[-1]))
            if game.over:
                return Node(TERMINAL, game, self.undecided, self.finished, ended)
            return Node.before_the_deal(game, (*self.finished, ended))
        if _tiles_used(game) > len(tiles):
            return self._replace(player=CHANCE, waiting=event)
        return Node(game.seat, game, self.undecided, self.finished, Round(tiles, dealt, (*events, event)))

    def _after_chance(self, tile: int) -> Node:
        place, rules = self.undecided.index(tile), self.game.rules
        tiles, undecided = (*self.round.tiles, tile), self.undecided[:place] + self.undecided[place + 1 :]
        if self.waiting is not None:
            game = _with_deck(self.game, tiles + undecided)
            game.play(self.waiting.move)
            events = (*self.round.events, self.waiting._replace(taken=tile))
            return Node(game.seat, game, undecided, self.finished, Round(tiles, self.round.dealt, events))
        if len(tiles) >= rules.players * rules.tiles_each:
            game = _with_deck(self.game, tiles + undecided)
            game.state.settle_deal()
            if _tiles_used(game) == len(tiles):
                return Node(game.seat, game, undecided, self.finished, Round(tiles, game))
        return Node(CHANCE, self.game, undecided, self.finished, Round(tiles))

    def actions(self) -> list[int]:
        """Return the actions that lead here."""
        return self._actions_with(self.round.actions())

    def resampled_actions(self, seat: int, seed: int) -> list[int]:
        """Return the actions to a node that the seat cannot tell from this one. Finished rounds stay."""
        if self.round.dealt is None:
            return self._actions_with([])  # Nobody has looked at a tile yet.
        game = self.game
        if self.waiting is not None and self.waiting.seat != seat:
            game = self.after(self.undecided[0]).game  # An opponent's draw shows what it lacks.
        return self._actions_with(self.round.actions(chance_actions(game.resample(seat, seed).state.deck)))

    def __deepcopy__(self, _memo: dict[int, Any]) -> Node:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """OpenSpiel serialises a state by pickling it. Only its actions are stored, as they never change."""
        if not self.game.state.recordable:
            raise MexitrainError(
                "a state that begins in the middle of a match cannot be serialised. Clone it"
            )
        first = self.finished[0].dealt if self.finished else self.game
        assert first is not None
        only_round = first.round if first.view(0).rounds_left == 0 else None
        return replay, (self.game.rules.to_dict(), only_round, self.actions())

    def _actions_with(self, this_round: list[int]) -> list[int]:
        earlier = [action for finished in self.finished for action in finished.actions()]
        return earlier + this_round + ([] if self.waiting is None else [self.waiting.action])


def replay(settings: dict[str, Any], only_round: int | None, actions: list[int]) -> Node:
    """Rebuild a node from its actions. Serialised states hold this function's import path."""
    node = Node.before_the_deal(Game(Rules(**settings), seed=0, only_round=only_round))
    for action in actions:
        node = node.after(action)
    return node


def chance_actions(deck: Array) -> list[int]:
    """Convert a deck of kernel integers to chance actions."""
    return [_ACTION_OF_CODE[code] for code in deck.tolist()]


def _with_deck(game: Game, deck: tuple[int, ...]) -> Game:
    twin = game.clone()
    twin.state.deck = _CODES.take(deck)
    twin.state.decks = [*game.state.decks[:-1], twin.state.deck.tobytes()]
    return twin


def _tiles_used(game: Game) -> int:
    return len(game.state.deck) - game.state.tables["boneyard"].item()
