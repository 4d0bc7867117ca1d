"""What the page's forms offer: the bots with their measured strength, and the rules."""

from __future__ import annotations

import contextlib
from typing import Any, NamedTuple

from ...core.table import MAX_PLAYERS
from ...errors import MexitrainError
from ...game.record import MAX_NAME_LENGTH
from ...game.rules import ALL_SETS, PRESETS, QUICK_MATCH_ROUNDS, RULES, SWITCHES, Rules
from ...render.palette import PIP_COLOURS
from ..registry import Registry, title_of

_BASIS = "Measured in full four-player matches against three strategists, where an even player wins 25%."


class Strength(NamedTuple):
    """How strong a bot is against three strategists, as `mexitrain eval` measures it."""

    level: str
    style: str
    wins: float | None = None  # percent of matches
    margin: float | None = None  # the strategists' mean pips a round, less its own

    def in_words(self) -> str:
        """Return the style and the figures as sentences."""
        if self.margin is None:
            return self.style
        pips = f"{abs(self.margin):.1f} pips a round {'ahead' if self.margin > 0 else 'behind'}"
        if self.wins is None:
            return f"{self.style} Ends about {pips}."
        wins = f"{self.wins:.0f}%" if self.wins >= 1 else "under 1%"
        return f"{self.style} Wins {wins}" + (f", and ends {pips}." if self.margin else ".")


# Weakest first. The figures are the baselines in docs/reporting.md.
STRENGTHS = {
    "random": Strength("weakest", "Makes any legal move.", 0.0, -39.42),
    "greedy": Strength("very easy", "Plays its heaviest tile.", 0.1, -23.50),
    "easy": Strength("gentle", "Has no plan for its train.", 0.7, -15.82),
    "strategist": Strength("solid", "Plans its train by fixed rules.", 25.0, 0.0),
    "medium": Strength("solid", "Plans its train, and ignores your hand.", 26.7, 0.46),
    "champion": Strength("strong", "Plans its train, and watches what you lack.", 41.1, 4.33),
    # The champion's margin, plus the gain that benchmarks/grandmaster.py estimates.
    "grandmaster": Strength("strongest", "Works out your hand from your play, and looks ahead.", None, 6.3),
}
_UNMEASURED = Strength("not rated", "Added to this server. mexitrain eval measures its strength.")


def page_options(registry: Registry) -> dict[str, Any]:
    """Return all that the page needs to draw its forms, in JSON types."""
    return {
        "rivals": [_bot(registry, name) for name in STRENGTHS | registry.players],
        "strength_basis": _BASIS,
        "suggested": registry.suggested,
        "rules": list(map(_switch, SWITCHES)),
        "presets": [
            {"title": name.replace("_", " ").capitalize(), "rules": switches}
            for name, switches in {"basic": (), **PRESETS}.items()
        ],
        "usual_hand_sizes": {max_pip: _usual_hand_sizes(max_pip) for max_pip in ALL_SETS},
        "max_players": MAX_PLAYERS,
        "quick_rounds": QUICK_MATCH_ROUNDS,
        "max_name_length": MAX_NAME_LENGTH,
        "pip_colours": PIP_COLOURS,
    }


def _bot(registry: Registry, name: str) -> dict[str, Any]:
    strength, recorded = STRENGTHS.get(name, _UNMEASURED), registry.players[name].recorded_rules
    return {
        "name": name,
        "title": title_of(name),
        "level": strength.level,
        "about": strength.in_words(),
        "recorded_rules": recorded and recorded.to_dict(),
    }


def _switch(name: str) -> dict[str, Any]:
    rule = RULES[name]
    conflicts = [other for other in SWITCHES if other in rule.conflicts or name in RULES[other].conflicts]
    return {"name": name, "title": rule.title, "help": rule.help, "conflicts": conflicts}


def _usual_hand_sizes(max_pip: int) -> dict[int, int]:
    """Return the usual hand size for each number of players that has one."""
    sizes = {}
    for players in range(2, MAX_PLAYERS + 1):
        with contextlib.suppress(MexitrainError):
            sizes[players] = Rules(players=players, max_pip=max_pip).tiles_each
    return sizes
