"""Options that several commands share: the rules, and `--force`."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import click
from click.core import ParameterSource

from ..bots.recorded_rules import RuleFlags
from ..errors import MexitrainError
from ..game.rules import PRESETS, QUICK_MATCH_ROUNDS, RULES, SWITCHES, rules_with

force_option = click.option("--force", is_flag=True, help="Replace an output file, whatever it holds.")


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
    click.option("--default-rules", is_flag=True, help="Ignore the rules that the players' files record."),
)


def rule_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command a flag for each rule, and pass them as one argument, ``rules``, for ``choose_rules``."""

    @functools.wraps(command)
    def with_rules(quick: bool, default_rules: bool, **arguments: Any) -> None:
        source_of = click.get_current_context().get_parameter_source
        values = {name: arguments.pop(name) for name in RULES}
        flags = RuleFlags(
            {name: values[name] for name in RULES if source_of(name) != ParameterSource.DEFAULT}
        )
        for preset, switches in PRESETS.items():
            if arguments.pop(preset):
                flags |= dict.fromkeys(switches, True)
        if quick and flags.setdefault("rounds", QUICK_MATCH_ROUNDS) != QUICK_MATCH_ROUNDS:
            raise MexitrainError(f"--quick means --rounds {QUICK_MATCH_ROUNDS}. Give only one of them")
        command(rules=rules_with(None, **flags) if default_rules else flags, **arguments)

    decorated: Callable[..., None] = with_rules
    for option in reversed(_RULE_OPTIONS):
        decorated = option(decorated)
    return decorated
