"""Seating a terminal match, from the command line and from the record that it resumes."""

from __future__ import annotations

import contextlib
import shlex
from collections.abc import Mapping, Sequence

from ...bots.bot import Bot
from ...bots.loading import load_bot, short_name, split_settings
from ...errors import MexitrainError, shown
from ...game.record import Sitter, as_name, sitter_for
from ..registry import built_in_name
from ..seating import PERSON_NAME, person_in


def with_person_at(seating: Sequence[Sitter], seat: int) -> list[Sitter]:
    """Return the seating in which the person has changed places with whoever was at `seat`."""
    moved, person = list(seating), person_in(seating)
    moved[seat], moved[person] = moved[person], moved[seat]
    return moved


def recorded_opponents(seating: Sequence[Sitter], source: str) -> list[tuple[str, Bot]]:
    """Return the name and the player of each opponent in a record, in seat order.

    Raises:
        MexitrainError: If one is not built in. A label is never loaded, so the user must name that bot again.
    """
    opponents, names, faults = [], [], []
    for seat, sitter in enumerate(seating):
        if sitter.rival is None:
            continue
        if opponent := _built_in_for(sitter):
            opponents.append(opponent)
        else:
            faults.append(f"{shown(sitter.rival)} in seat {seat}")
        names.append(opponent[0] if opponent else "BOT")
    if faults:
        flags = shlex.join(word for name in names for word in ("--against", name))
        raise MexitrainError(
            f"{source}: was played against {' and '.join(faults)}, not on offer among the built-in rivals. "
            f"Add {flags}, where BOT is that rival or any other"
        )
    return opponents


def temperature_for(typed: str, player: Bot, flag: float | None, recorded: Sitter | None) -> float:
    """Return an opponent's temperature: the one that the user gave, or else the one that its seat had."""
    if any("temperature" in setting.lower() for setting in split_settings(typed)[1]):
        if flag not in (None, player.temperature):
            raise MexitrainError(f"{typed}: is given another temperature too, {flag:g}. Keep one")
    elif flag is not None:
        return flag
    elif recorded and recorded.temperature and recorded.rival == _sitter(typed, player).rival:
        return recorded.temperature
    return player.temperature


def seating_of(opponents: Mapping[int, tuple[str, Bot]], recorded: Sequence[Sitter] | None) -> list[Sitter]:
    """Return the seating to record. Anyone who keeps their recorded seat keeps their recorded name.

    Args:
        opponents: For each seat but the person's, what the user typed and the player that it loaded.
        recorded: The seating of the record being resumed, if there is one.
    """
    seating = []
    for seat in range(len(opponents) + 1):
        sitter = _sitter(*opponents[seat]) if seat in opponents else Sitter(name=PERSON_NAME)
        if recorded and is_same(recorded[seat], sitter):
            sitter = recorded[seat].model_copy(update={"budget": sitter.budget})  # An old record has none.
        seating.append(sitter)
    return seating


def _built_in_for(sitter: Sitter) -> tuple[str, Bot] | None:
    """Return the name and the player of the built-in bot that a seat had, or None if it had another."""
    label = sitter.rival or ""
    if name := built_in_name(label.partition(":")[0] if sitter.settings else label):
        with contextlib.suppress(MexitrainError):  # The bot does not take these settings.
            player = load_bot(name + sitter.settings)
            if sitter.checksum in (None, player.checksum):
                return name, player
    return None


def is_same(recorded: Sitter, now: Sitter) -> bool:
    """Return whether a seat has the player that its record names."""
    same_label = (recorded.rival or "").lower() == (now.rival or "").lower()
    return same_label and recorded.checksum in (None, now.checksum) and recorded.is_played_like(now)


def _sitter(typed: str, player: Bot) -> Sitter:
    name = built_in_name(split_settings(typed)[0])
    if name is None:
        name = as_name(short_name(typed))
        if built_in_name(name):  # Otherwise a resumed game would seat the built-in one.
            name = f"own {name}"
    return sitter_for(player, name, name)
