"""A point in the game tree: a Game whose deck is decided by chance, one tile at a time.

The rest of the deck is a placeholder. Each deal and move is tried on a copy, and if the kernels take a tile
that is still undecided, chance must act first. So nothing here knows when a rule calls for a tile.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pyspiel

from ...core.table import MAX_NUMBERS
from ...game import kernels
from ...game.game import Game
from ...game.notation import Move, decode_move, encode_tile, full_set
from ...game.rules import Rules

CHANCE, TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)

# A chance action is a place in this list. A smaller set is the start of a larger one.
TILES = full_set(MAX_NUMBERS - 1)

_CODES = np.array([encode_tile(tile) for tile in TILES], np.int16)
_ACTION_OF_CODE = {code: action for action, code in enumerate(_CODES.tolist())}


class Event(NamedTuple):
    seat: int
    action: int
    move: Move
    taken: int | None = None  # the tile that it brought the mover


class Round(NamedTuple):
    tiles: tuple[int, ...] = ()  # the deck, as far as it is decided
    dealt: Game | None = None  # as it stood before the first move; None while tiles are being dealt
    events: tuple[Event, ...] = ()
    scores: tuple[int, ...] = ()

    def actions(self, deck: list[int] | None = None) -> list[int]:
        """The actions that make this round, or the same round from another deck."""
        tiles = list(self.tiles if deck is None else deck[: len(self.tiles)])
        in_deal = len(tiles) - sum(event.taken is not None for event in self.events)
        actions, later = tiles[:in_deal], iter(tiles[in_deal:])
        for event in self.events:
            actions += [event.action] if event.taken is None else [event.action, next(later)]
        return actions


class Node(NamedTuple):
    """It never changes, and neither do the Games in it, so clones of a state share one."""

    player: int  # a seat, CHANCE or TERMINAL
    game: Game
    undecided: tuple[int, ...]
    finished: tuple[Round, ...] = ()
    round: Round = Round()
    waiting: Event | None = None  # a move that `game` has yet to make, since it takes a tile

    @classmethod
    def before_the_deal(cls, game: Game, finished: tuple[Round, ...] = ()) -> Node:
        return cls(CHANCE, game, tuple(sorted(deck_of(game))), finished)

    def after_move(self, action: int) -> Node:
        """The action must be in range. An illegal one raises."""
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

    def after_chance(self, tile: int) -> Node:
        """The tile must be undecided."""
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
        """The actions that lead here."""
        return self._actions_with(self.round.actions())

    def resampled_actions(self, seat: int, seed: int) -> list[int]:
        """Actions that lead to a node which the seat cannot tell from this one. Finished rounds stay."""
        if self.round.dealt is None:
            return self._actions_with([])  # Nobody has looked at a tile yet.
        game = self.game
        if self.waiting is not None and self.waiting.seat != seat:
            game = self.after_chance(self.undecided[0]).game  # A rival's draw shows what it lacks.
        return self._actions_with(self.round.actions(deck_of(game.resample(seat, seed))))

    def __deepcopy__(self, _memo: dict[int, Any]) -> Node:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """OpenSpiel serialises a state by pickling it. Actions are short, and outlast our own classes."""
        first = self.finished[0].dealt if self.finished else self.game
        assert first is not None
        only_round = first.round if first.view(0).rounds_left == 0 else None
        return replay, (self.game.rules.to_dict(), only_round, self.actions())

    def _actions_with(self, this_round: list[int]) -> list[int]:
        earlier = [action for finished in self.finished for action in finished.actions()]
        return earlier + this_round + ([] if self.waiting is None else [self.waiting.action])


def replay(settings: dict[str, Any], only_round: int | None, actions: list[int]) -> Node:
    """Serialised states name this function."""
    node = Node.before_the_deal(Game(Rules(**settings), seed=0, only_round=only_round))
    for action in actions:
        node = node.after_chance(action) if node.player == CHANCE else node.after_move(action)
    return node


def deck_of(game: Game) -> list[int]:
    """This round's deck, as chance actions."""
    return [_ACTION_OF_CODE[code] for code in game.state.deck.tolist()]


def _with_deck(game: Game, deck: tuple[int, ...]) -> Game:
    twin = game.clone()
    twin.state.deck = _CODES.take(deck)
    twin.state.decks = [*game.state.decks[:-1], twin.state.deck.tobytes()]
    return twin


def _tiles_used(game: Game) -> int:
    return len(game.state.deck) - game.state.tables["boneyard"].item()
