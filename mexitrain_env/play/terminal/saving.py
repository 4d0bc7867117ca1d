"""Where a terminal game is kept. It never replaces a file that it did not write or resume."""

from __future__ import annotations

import itertools
import os
from collections.abc import Sequence
from pathlib import Path

from ...errors import MexitrainError
from ...files import write_atomically
from ...game.game import Game
from ...game.record import Sitter, record_text, with_seating

DEFAULT_FILE = Path("mexitrain-game.json")


class SavedGame:
    def __init__(self, path: Path | None, resumed: Path | None, seating: Sequence[Sitter]) -> None:
        """With no `path`, the game goes back to the file that it was resumed from, or to a new one."""
        self.path, self._seating = path or resumed or DEFAULT_FILE, seating
        is_ours = resumed is not None and self.path.exists() and self.path.samefile(resumed)
        if path is not None and not is_ours and os.path.lexists(path):
            raise MexitrainError(
                f"{path}: already exists. Go on with it by --resume, or give --save another name"
            )
        self._ours = self.path.read_bytes() if is_ours else None

    def save(self, game: Game) -> None:
        """If something else has taken the file meanwhile, move on to the next free name."""
        if os.path.lexists(self.path) and not (self.path.is_file() and self.path.read_bytes() == self._ours):
            numbered = (self.path.with_stem(f"{self.path.stem}-{number}") for number in itertools.count(2))
            self.path = next(path for path in numbered if not os.path.lexists(path))
        content = record_text(with_seating(game.to_record(), self._seating)).encode()
        write_atomically(self.path, content)
        self._ours = content
