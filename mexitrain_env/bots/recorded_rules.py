"""Choosing the rules of a table from what the user gave and what the players' files record."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from typing import Any, NamedTuple

from ..errors import MexitrainError, printable
from ..game.rules import Rules, differing_rules, rules_with
from .bot import Bot


class RuleFlags(dict[str, Any]):
    """The rules that a user typed as flags. Each replaces that one rule, and leaves the others open."""


class ChosenRules(NamedTuple):
    """The rules to play by, and a sentence that says so if they came from a player's file."""

    rules: Rules
    note: str | None = None


def choose_rules(given: Rules | RuleFlags | None, players: Iterable[Bot]) -> ChosenRules:
    """Return the rules that the user gave, or else those that the players' files record.

    When a record changes the rules, the note is also logged as a warning, which reaches stderr by default.

    Args:
        given: A ``Rules`` is used as it is. ``RuleFlags`` are laid over the recorded rules, or over the
            default ones if they do not fit a record or do not settle a disagreement.
        players: Everyone who will play. The built-in players record no rules.

    Returns:
        The rules, with a note if they are not what ``given`` alone would have been.

    Raises:
        MexitrainError: The records disagree, and the user gave no rule but the length of a match.
    """
    if given is not None and not isinstance(given, RuleFlags):
        return ChosenRules(rules_with(given))
    flags = given or RuleFlags()
    records = [
        (player.name, with_flags(rules, flags)) for player in players if (rules := player.recorded_rules)
    ]
    if not records:
        return ChosenRules(rules_with(None, **flags))
    name, rules = records[0]
    for other_name, other in records:
        if not (disputed := differing_rules(rules, other)):
            continue
        if flags.keys() - {"rounds"}:
            return ChosenRules(rules_with(None, **flags))
        raise MexitrainError(
            f"{name} and {other_name} were trained under different rules: {listed(rules, disputed)} against "
            f"{listed(other, disputed)}. Say which rules to play by: give them as flags, add "
            "--default-rules, or in Python pass rules=Rules(...)"
        )
    changed = [rule for rule in differing_rules(rules, Rules()) if rule not in flags]
    return ChosenRules(rules, announce(name, rules, changed) if changed else None)


def announce(player: str, rules: Rules, changed: list[str]) -> str:
    """Log, and return, the note that these rules come from a player's file."""
    note = f"Using the rules that {player} was trained under: {listed(rules, changed)}."
    logging.getLogger(__name__).warning("%s", printable(note))
    return note


def with_flags(recorded: Rules, flags: RuleFlags) -> Rules:
    """Return recorded rules, changed by the flags."""
    try:
        return rules_with(recorded, **flags)
    except MexitrainError:  # A flag contradicts the record, and the flag wins.
        return rules_with(None, **flags)


def listed(rules: Rules, names: list[str]) -> str:
    """Return some of the rules as `name=value`."""
    return ", ".join(f"{name}={getattr(rules, name)}" for name in names)
