"""Options that several subcommands share."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import click

from ..errors import MexitrainError
from ..game.rules import QUICK_MATCH_ROUNDS, Rules, RulesDocument

_RULE_OPTIONS = (
    click.option("--players", type=int, default=4, show_default=True, help="Seats at the table, 2 to 8."),
    click.option("--max-pip", type=int, default=12, show_default=True, help="The set: 6, 9, 12, 15 or 18."),
    click.option("--hand-size", type=int, help="Tiles dealt to each seat.  [default: the usual number]"),
    click.option("--rounds", type=int, help="Rounds in a match.  [default: one for each double]"),
    click.option("--quick", is_flag=True, help=f"A quick match of {QUICK_MATCH_ROUNDS} rounds."),
    click.option("--double-blank-50", is_flag=True, help="House rule: the 0-0 scores 50."),
    click.option("--knock", is_flag=True, help="House rule: knock on your last tile, or draw."),
    click.option("--opening-chain", is_flag=True, help="House rule: lay a chain on your first turn."),
    click.option("--strict-doubles", is_flag=True, help="House rule: a dead double blocks too."),
)


def rule_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command a flag for each rule, and hand them to it as one argument, `rules`."""

    @functools.wraps(command)
    def with_rules(quick: bool, **arguments: Any) -> None:
        settings = {name: arguments.pop(name) for name in RulesDocument.model_fields}
        if quick and settings["rounds"] not in (None, QUICK_MATCH_ROUNDS):
            raise MexitrainError(f"--quick means --rounds {QUICK_MATCH_ROUNDS}. Give only one of them")
        if quick:
            settings["rounds"] = QUICK_MATCH_ROUNDS
        command(rules=Rules(**settings), **arguments)

    decorated: Callable[..., None] = with_rules
    for option in reversed(_RULE_OPTIONS):
        decorated = option(decorated)
    return decorated
