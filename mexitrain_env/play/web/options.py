"""What the page's forms offer."""

from __future__ import annotations

from typing import Any

from ...core.declarations import PRESETS, RULES, SWITCHES
from ...core.table import MAX_PLAYERS
from ...game.record import MAX_NAME_LENGTH
from ...game.rules import QUICK_MATCH_ROUNDS, SETS
from ...render.palette import PIP_COLOURS
from ..offer import Registry, title_of
from ..strength import BASIS, STRENGTHS, UNMEASURED


def page_options(offer: Registry) -> dict[str, Any]:
    weakest_first = [name for name in STRENGTHS | offer.players if name in offer.players]
    return {
        "rivals": [_rival(name) for name in weakest_first],
        "strength_basis": BASIS,
        "suggested": offer.suggested,
        "rules": [{"name": name, "title": RULES[name].title, "help": RULES[name].help} for name in SWITCHES],
        "presets": [
            {"title": name.replace("_", " ").capitalize(), "rules": switches}
            for name, switches in {"basic": (), **PRESETS}.items()
        ],
        "sets": SETS,
        "max_players": MAX_PLAYERS,
        "quick_rounds": QUICK_MATCH_ROUNDS,
        "max_name_length": MAX_NAME_LENGTH,
        "pip_colours": PIP_COLOURS,
    }


def _rival(name: str) -> dict[str, str]:
    strength = STRENGTHS.get(name, UNMEASURED)
    return {"name": name, "title": title_of(name), "level": strength.level, "about": strength.in_words()}
