"""Seating a terminal match, from the command line and from the record that it resumes."""

from __future__ import annotations

import os
import shlex
from collections.abc import Mapping, Sequence

from ...bots.bot import Bot
from ...bots.run_folder import BEST_RIVAL
from ...errors import MexitrainError, shown
from ...game.record import Sitter
from ..offer import Registry, built_in_name, default_name
from ..seating import PERSON_NAME, as_name, person_in


def with_person_at(seating: Sequence[Sitter], seat: int) -> list[Sitter]:
    """The person changes places with whoever is there."""
    moved, person = list(seating), person_in(seating)
    moved[seat], moved[person] = moved[person], moved[seat]
    return moved


def recorded_rivals(seating: Sequence[Sitter], source: str) -> list[str]:
    """The built-in names of a record's rivals. Any other rival must be named by the person."""
    offer, names, faults = Registry(), [], []
    for seat, sitter in enumerate(seating):
        try:
            names += [offer.match(sitter)] if sitter.rival else []
        except MexitrainError:
            names.append("BOT")
            faults.append(f"{shown(sitter.rival)} in seat {seat}")
    if faults:
        flags = shlex.join(word for name in names for word in ("--against", name))
        raise MexitrainError(
            f"{source}: was played against {' and '.join(faults)}, not on offer among the built-in rivals. "
            f"Add {flags}, where BOT is that rival or any other"
        )
    return names


def seating_of(rivals: Mapping[int, tuple[str, Bot]], recorded: Sequence[Sitter] | None) -> list[Sitter]:
    """`rivals` has what the user typed for each rival's seat, and its player. Whoever stays keeps a name."""
    seating = []
    for seat in range(len(rivals) + 1):
        sitter = _sitter(*rivals[seat]) if seat in rivals else Sitter(name=PERSON_NAME)
        seating.append(recorded[seat] if recorded and _is_same(recorded[seat], sitter) else sitter)
    return seating


def _is_same(recorded: Sitter, now: Sitter) -> bool:
    same_label = (recorded.rival or "").lower() == (now.rival or "").lower()
    return same_label and recorded.checksum in (None, now.checksum)


def _sitter(bot: str, player: Bot) -> Sitter:
    label = built_in_name(bot)
    if label is None:
        label = as_name(default_name(os.path.dirname(bot) if os.path.basename(bot) == BEST_RIVAL else bot))
        if built_in_name(label):  # Or a resumed game would seat the built-in one.
            label = f"own {label}"
    return Sitter(name=label, rival=label, checksum=player.checksum)
