"""Seating a terminal match, from the command line and from the record that it resumes."""

from __future__ import annotations

import shlex
from collections.abc import Mapping, Sequence

from ...bots.bot import Bot
from ...bots.loading import short_name, split_settings
from ...errors import MexitrainError, shown
from ...game.record import Sitter
from ..registry import Registry, built_in_name
from ..seating import PERSON_NAME, as_name, person_in

_TEMPERATURE = ":temperature="  # In a record, this follows the label of an opponent that samples.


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
    registry, opponents, names, faults = Registry(), [], [], []
    for seat, sitter in enumerate(seating):
        if sitter.rival is None:
            continue
        label, _, temperature = sitter.rival.partition(_TEMPERATURE)
        try:
            name = registry.match(sitter.model_copy(update={"rival": label}))
            opponents.append((name, registry.players[name].with_temperature(float(temperature or 0))))
        except ValueError:
            name = "BOT"
            faults.append(f"{shown(sitter.rival)} in seat {seat}")
        names.append(name)
    if faults:
        flags = shlex.join(word for name in names for word in ("--against", name))
        raise MexitrainError(
            f"{source}: was played against {' and '.join(faults)}, not on offer among the built-in rivals. "
            f"Add {flags}, where BOT is that rival or any other"
        )
    return opponents


def seating_of(opponents: Mapping[int, tuple[str, Bot]], recorded: Sequence[Sitter] | None) -> list[Sitter]:
    """Return the seating to record. Anyone who keeps their recorded seat keeps their recorded name.

    Args:
        opponents: For each seat but the person's, what the user typed and the player that it loaded.
        recorded: The seating of the record being resumed, if there is one.
    """
    seating = []
    for seat in range(len(opponents) + 1):
        sitter = _sitter(*opponents[seat]) if seat in opponents else Sitter(name=PERSON_NAME)
        seating.append(recorded[seat] if recorded and _is_same(recorded[seat], sitter) else sitter)
    return seating


def _is_same(recorded: Sitter, now: Sitter) -> bool:
    same_label = (recorded.rival or "").lower() == (now.rival or "").lower()
    return same_label and recorded.checksum in (None, now.checksum)


def _sitter(typed: str, player: Bot) -> Sitter:
    bot, settings = split_settings(typed)
    name = built_in_name(bot)
    if name is None:
        name = as_name(short_name(bot))
        if built_in_name(name):  # Otherwise a resumed game would seat the built-in one.
            name = f"own {name}"
    label = ":".join([name, *(setting for setting in settings if "temperature" not in setting.lower())])
    label += f"{_TEMPERATURE}{player.temperature:g}" if player.temperature else ""
    return Sitter(name=name, rival=as_name(label), checksum=player.checksum)
