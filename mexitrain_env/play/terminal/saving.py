"""Keeping a terminal game on disk, without replacing any file that it did not write or resume."""

from __future__ import annotations

import itertools
import os
from collections.abc import Sequence
from pathlib import Path

from ... import signals
from ...errors import MexitrainError
from ...files import write_atomically
from ...game.game import Game
from ...game.record import Sitter, record_text, with_seating

DEFAULT_FILE = Path("mexitrain-game.json")


class SavedGame:
    """The file of one match.

    Args:
        path: A new file to write. With None, the game goes to `resumed`, or else to a free default name.
        resumed: The file that the game was resumed from, if any.
        seating: Who sits in each seat.

    Raises:
        MexitrainError: If `path` exists and is not the resumed file.
    """

    def __init__(self, path: Path | None, resumed: Path | None, seating: Sequence[Sitter]) -> None:
        self.path, self._seating = path or resumed or DEFAULT_FILE, seating
        is_ours = resumed is not None and self.path.exists() and self.path.samefile(resumed)
        if path is not None and not is_ours and os.path.lexists(path):
            raise MexitrainError(
                f"{path}: already exists. Go on with it by --resume, or give --save another name"
            )
        self._ours = self.path.read_bytes() if is_ours else None

    def save(self, game: Game) -> None:
        """Write the game. If something else has changed the file meanwhile, move on to the next free name."""
        if os.path.lexists(self.path) and not (self.path.is_file() and self.path.read_bytes() == self._ours):
            numbered = (self.path.with_stem(f"{self.path.stem}-{number}") for number in itertools.count(2))
            self.path = next(path for path in numbered if not os.path.lexists(path))
        content = record_text(with_seating(game.to_record(), self._seating)).encode()
        with signals.deferred():
            write_atomically(self.path, content)
            self._ours = content
