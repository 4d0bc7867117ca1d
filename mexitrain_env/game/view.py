"""All that one seat may know."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

from ..core.table import Array
from ..encoding.actions import action_count
from ..encoding.layout import Layout
from ..encoding.observers import OBSERVERS
from ..errors import IllegalMove
from .checks import check_action, check_choice, check_seed
from .notation import Move, Tile, Train, train_index
from .observing import NO_LOG, log_of, observation_of
from .snapshot import Snapshot

if TYPE_CHECKING:
    from .game import Game

_NOT_PLAYS: tuple[Literal["draw", "pass", "knock"], ...] = ("draw", "pass", "knock")


class View(Snapshot):
    """A snapshot of the table and one hand. It comes from `Game.view` or `View.from_dict`."""

    @staticmethod
    def from_dict(data: Mapping[str, Any]) -> View:
        """Reverse `to_dict`. A view that cannot be real is refused, with the field at fault."""
        from .view_document import ViewDocument  # It needs pydantic, which is slow to import.

        return View.of(ViewDocument.read(data, "view").to_snapshot())

    @staticmethod
    def of(snapshot: Snapshot) -> View:
        return View(*snapshot._parts())

    def observe(self, observation: str = "planner") -> tuple[Array, Array]:
        """The observation and the action mask that an env shows this seat, on or off its turn."""
        layout = Layout.of(
            check_choice("observation", observation, OBSERVERS), self.rules.players, self.rules.max_pip
        )
        log = self._log() if layout.observer.reads_history else NO_LOG
        return observation_of(layout, self._tables, self._hand, self.seat, log)

    def action_of(self, move: Move | str) -> int:
        """The number that this seat gives a move, legal or not, whose tile fits the end of its train."""
        kind, tile, train = Move.parse(move)
        players, numbers = self.rules.players, self.rules.max_pip + 1
        if tile is None or train is None:
            return (players + 1) * numbers + _NOT_PLAYS.index(kind)
        if train != "m" and train >= players:
            raise IllegalMove(f"{move} has no action: there is no train {train} at a table of {players}")
        end = int(self._table["ends"][train_index(train)])
        if end not in tile or max(tile) >= numbers:
            raise IllegalMove(f"{move} has no action: that train needs a tile of the set that shows {end}")
        slot = players if train == "m" else (train - self.seat) % players
        return slot * numbers + tile.pips - end

    def move_of(self, action: Any) -> Move:
        """The move, legal or not, that an action stands for when this seat makes it."""
        players, max_pip = self.rules.players, self.rules.max_pip
        slot, far = divmod(check_action(action, action_count(players, max_pip)), max_pip + 1)
        if slot > players:
            return Move(_NOT_PLAYS[far])
        train: Train = "m" if slot == players else (self.seat + slot) % players
        return Move("play", Tile(int(self._table["ends"][train_index(train)]), far), train)

    def sample_game(self, seed: int | None = None) -> Game:
        """A whole game that this seat cannot tell from the real one. Each deal that fits is equally likely.

        After very many draws, that holds only nearly: see `sampling/swapping.py`.
        The game knows nothing of earlier rounds but their totals. Later ones are dealt afresh.
        """
        from .game import Game  # Each of the two classes makes the other.

        return Game._behind(self, check_seed(seed))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, View) and self.to_dict() == other.to_dict()

    def __reduce__(self) -> tuple[Any, ...]:
        return View, self._parts()

    def __repr__(self) -> str:
        return f"<View of seat {self.seat} in round {self.round}: {' '.join(map(str, self.hand))}>"

    def _log(self) -> Array:
        return log_of(self._tables, self._known_movers(), self._moves)
