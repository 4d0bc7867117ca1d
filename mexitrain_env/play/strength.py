"""How strong each built-in rival is. A test holds the figures to the documents that give their method."""

from __future__ import annotations

from typing import NamedTuple

BASIS = "Measured in full four-player matches against three strategists, where an even player wins 25%."


class Strength(NamedTuple):
    level: str
    style: str
    wins: float | None = None  # percent of matches
    margin: float | None = None  # the strategists' mean pips a round, less its own

    def in_words(self) -> str:
        if self.wins is None or self.margin is None:
            return self.style
        wins = f"{self.wins:.0f}%" if self.wins >= 1 else "under 1%"
        pips = f"{abs(self.margin):.1f} pips a round {'ahead' if self.margin > 0 else 'behind'}"
        return f"{self.style} Wins {wins}" + (f", and ends {pips}." if self.margin else ".")


# Weakest first.
STRENGTHS = {
    "random": Strength("weakest", "Makes any legal move.", 0.0, -39.66),
    "greedy": Strength("very easy", "Plays its heaviest tile.", 0.1, -23.08),
    "easy": Strength("gentle", "Has no plan for its train.", 0.7, -15.67),
    "strategist": Strength("solid", "Plans its train by fixed rules.", 25.0, 0.0),
    "medium": Strength("solid", "Plans its train, and ignores your hand.", 27.7, 0.68),
    "champion": Strength("strong", "Plans its train, and watches what you lack.", 41.2, 4.35),
    "grandmaster": Strength("strongest", "Works out your hand from your play, and looks ahead.", 46.9, 5.52),
}
UNMEASURED = Strength("not rated", "Added to this server. mexitrain eval measures its strength.")
