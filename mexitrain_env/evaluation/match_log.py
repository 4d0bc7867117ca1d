"""The single matches behind a result: as rows, as games, and as a folder of records."""

from __future__ import annotations

import bisect
import contextlib
import csv
import itertools
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import MexitrainError
from ..files import PathLike, check_output, write_atomically
from ..game.game import Game
from ..game.notation import decode_move
from ..game.rules import Rules
from .metrics import METRICS, count_units
from .tables import to_csv

if TYPE_CHECKING:
    from .results import Evaluation

INDEX = "matches.csv"

_FIRST_COLUMNS = ("record", "bot", "against")
_WORD = len('"18-18@m",')  # Every move is padded to this width, so that rounds can be cut out by position.
_RECORD_NAME = re.compile(r"game-[0-9]{6,}\.json")


class MatchLog(Sequence[Game]):
    """The kept matches of several line-ups, in order. Indexing replays one as a ``Game``."""

    def __init__(self, lineups: Sequence[tuple[Mapping[str, Any], Evaluation]], rules: Rules) -> None:
        """Take each line-up's labels, which go into its rows, and its evaluation, which holds its matches."""
        self._lineups, self._rules = lineups, rules
        self._games = [
            batch.games for _, result in lineups for batch in result.batches if batch.games is not None
        ]
        self._starts = [0, *itertools.accumulate(map(len, self._games))]

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        index = range(len(self))[index]
        batch = bisect.bisect_right(self._starts, index) - 1
        return self._games[batch][index - self._starts[batch]]

    def __repr__(self) -> str:
        return f"<{len(self):,} finished games>"

    def rows(self) -> list[dict[str, Any]]:
        """Return a dict for each match."""
        keys = ["deal", "seat", *(metric.row_key for metric in METRICS.values())]
        units = [metric.units(self._rules) for metric in METRICS.values()]
        return [
            {**labels, **dict(zip(keys, (deal, seat, *values), strict=True))}
            for labels, result in self._lineups
            for deal, seats in enumerate(
                (np.concatenate([count_units(one, self._rules) for one in result.batches]) / units).tolist()
            )
            for seat, values in enumerate(seats)
        ]

    def save(self, folder: PathLike, force: bool) -> None:
        """Write a record of each match, and an index of their rows, in place of any saved before."""
        earlier = check_games_folder(folder, force)
        rows = [{"record": f"game-{number:06d}.json", **row} for number, row in enumerate(self.rows())]
        columns = dict.fromkeys(itertools.chain(_FIRST_COLUMNS, *rows))
        try:
            for name in earlier:
                Path(folder, name).unlink()
            # The index comes first, so that the records are known to be ours even if writing is cut short.
            write_atomically(Path(folder, INDEX), to_csv(list(columns), rows).encode())
            for row, record in zip(rows, self._records(), strict=True):
                with open(os.path.join(folder, row["record"]), "wb") as file:
                    file.write(record.encode())
        except OSError as error:
            raise MexitrainError(
                f"{folder}: cannot be written: {error.strerror}. Choose another place"
            ) from None

    def _records(self) -> Iterator[str]:
        """Yield each match's record, straight from its move codes: replaying it would take ten times as long.

        The seed deals every round, so the records list no tiles. Their scores are checked when they are read.
        """
        model = self[0].to_record()
        header = json.dumps({key: model[key] for key in ("format", "version", "rules")}).removesuffix("}")
        words, is_new = np.zeros(2**16, f"S{_WORD}"), np.ones(2**16, bool)
        batches = [(one, batch) for _, one in self._lineups for batch in one.batches]
        for result, batch in batches:
            assert batch.games is not None
            codes = batch.games.all_moves
            for code in np.unique(codes[is_new.take(codes)]).tolist():
                words[code], is_new[code] = f'"{decode_move(code)}",'.rjust(_WORD), False
            moves = words.take(codes).tobytes().decode()
            ends = itertools.pairwise([0, *(_WORD * batch.games.round_lengths.cumsum()).tolist()])
            rounds = (moves[start : end - 1] for start, end in ends)  # Each loses its last comma.
            matches = zip(
                batch.games.seeds.tolist(), batch.scores.tolist(), itertools.cycle(_seatings(result))
            )
            for seed, scores, seating in matches:
                lists = "],\n  [".join(itertools.islice(rounds, len(scores)))
                yield (
                    f'{header},\n "seed": "{seed}",\n "deals": [],\n'
                    f' "moves": [\n  [{lists}]],\n "scores": {scores},\n "seating": {seating}}}\n'
                )


def _seatings(result: Evaluation) -> list[str]:
    """Return a record's `seating` as JSON, once for each seat that the evaluated bot plays from.

    That bot's entry has no `rival`, as a person's has none, so `replay --review` picks its seat.
    """
    from ..game.record import Sitter, as_name, sitter_for  # Pydantic is slow to import.

    sitters = [Sitter(name=as_name(result.bot.name))]
    sitters += [sitter_for(one, as_name(one.name), as_name(one.name)) for one in result.against]
    entries = [sitter.model_dump(exclude_none=True) for sitter in sitters]
    return [json.dumps(entries[-seat:] + entries[:-seat]) for seat in range(len(entries))]


def check_games_folder(folder: PathLike, force: bool) -> set[str]:
    """Check that saving games in a folder would lose nothing but games that were saved there earlier.

    Returns:
        The names of those earlier records.

    Raises:
        MexitrainError: If the folder cannot be written or, without ``force``, has other files of those names.
    """
    index, header = Path(folder, INDEX), ",".join(_FIRST_COLUMNS).encode()
    check_output(index, force=force, is_earlier_output=lambda start: start.startswith(header))
    present = {path.name for path in Path(folder).glob("game-*.json") if _RECORD_NAME.fullmatch(path.name)}
    listed = set()
    with contextlib.suppress(OSError, csv.Error), open(index, encoding="utf-8", errors="replace") as file:
        listed = {row[0] for row in csv.reader(file) if row}
    if not force and present - listed:
        raise MexitrainError(
            f"{Path(folder, min(present - listed))}: is not among the games that were saved there. "
            "Choose another folder, or add --force to replace it"
        )
    return present & listed
