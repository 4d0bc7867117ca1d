"""A position typed from a real table: a view in TOML, with a few shorter ways to write it."""

from __future__ import annotations

import re
from typing import Annotated, Any

from pydantic import BeforeValidator

from ..errors import MexitrainError
from ..files import PathLike, read_toml
from ..game.game import View
from ..game.rules import Rules
from ..game.rules_schema import RulesSchema
from ..game.state import InfoState
from ..game.view_parsing import PerSeat, Pip, Seat, Tiles, ViewSchema

_SPACED_JOINT = re.compile(r" ?([^\w\s,;\[\]()]) ?")
_ONE_TILE = re.compile(r"[\[(][^\])]*[\])]?|[^\s,;]+")


def _split_tiles(tiles: Any) -> Any:
    """Split "12-5 5|3, [3, 0]" into tiles. Only separators are dropped, so `Tile.parse` sees any typo."""
    if not isinstance(tiles, str):
        return tiles
    return _ONE_TILE.findall(_SPACED_JOINT.sub(r"\1", " ".join(tiles.split())))


TypedTiles = Annotated[Tiles, BeforeValidator(_split_tiles)]


class _PositionSchema(ViewSchema):
    """A view with defaults for what a person may leave out. `ViewSchema` does all the checking."""

    seat: Seat = 0
    engine: Pip | None = None
    round: Pip | None = None
    hand: TypedTiles
    trains: PerSeat[TypedTiles]
    mexican: TypedTiles = []  # noqa: RUF012 (pydantic copies it)

    def to_state(self) -> tuple[Rules, int, InfoState]:
        return ViewSchema.to_state(self.model_copy(update={"rules": self._rules(), "round": self._round()}))

    def _rules(self) -> RulesSchema:
        if "players" in self.rules.model_fields_set:
            return self.rules
        seats = len(self.hand_sizes)
        return RulesSchema.read(dict(self.rules) | {"players": seats}, f"hand_sizes: lists {seats} seats")

    def _round(self) -> int:
        max_pip = self.rules.max_pip
        if self.engine is None:
            if self.round is None:
                raise MexitrainError("engine: is missing. Add the hub's number, such as engine = 12")
            return self.round
        if self.engine > max_pip:
            raise MexitrainError(f"engine: {self.engine} is not in a double-{max_pip} set. Set rules.max_pip")
        if self.round not in (None, max_pip - self.engine):
            raise MexitrainError(
                f"round: counted from 0, the engine {self.engine} is round {max_pip - self.engine}, "
                f"not {self.round}. Keep only one of the two"
            )
        return max_pip - self.engine


def read_position(path: PathLike) -> View:
    """Read a position from a TOML file, or raise a MexitrainError that names the key at fault."""
    return View(*_PositionSchema.read(read_toml(path), str(path)).to_state())
