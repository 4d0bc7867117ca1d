"""Options that several subcommands share."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import click

from ..core.declarations import PRESETS, RULES, SWITCHES
from ..errors import MexitrainError
from ..game.rules import QUICK_MATCH_ROUNDS, RULE_KEYWORDS, rules_with


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


_RULE_OPTIONS = (
    *(
        click.option(_flag(name), type=int, default=rule.default, show_default=True, help=rule.help)
        for name, rule in RULES.items()
        if name not in SWITCHES
    ),
    click.option("--quick", is_flag=True, help=f"A quick match of {QUICK_MATCH_ROUNDS} rounds."),
    *(click.option(_flag(name), is_flag=True, help=RULES[name].help) for name in SWITCHES),
    *(
        click.option(_flag(name), is_flag=True, help=f"Short for {' '.join(map(_flag, switches))}.")
        for name, switches in PRESETS.items()
    ),
)


def rule_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command a flag for each rule, and hand them to it as one argument, `rules`."""

    @functools.wraps(command)
    def with_rules(quick: bool, **arguments: Any) -> None:
        # A switch that was not typed is left out, so that a preset can turn it on.
        settings = {name: value for name in RULE_KEYWORDS if (value := arguments.pop(name)) is not False}
        if quick and settings["rounds"] not in (None, QUICK_MATCH_ROUNDS):
            raise MexitrainError(f"--quick means --rounds {QUICK_MATCH_ROUNDS}. Give only one of them")
        if quick:
            settings["rounds"] = QUICK_MATCH_ROUNDS
        command(rules=rules_with(None, **settings), **arguments)

    decorated: Callable[..., None] = with_rules
    for option in reversed(_RULE_OPTIONS):
        decorated = option(decorated)
    return decorated
