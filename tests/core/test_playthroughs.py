"""Whole rounds, written out to be read. `python -m tests.core.test_playthroughs` writes them again."""

import pytest

from mexitrain_env import Game, Rules
from tests.core.position import options
from tests.core.strategies import random_play
from tests.support import ALL_HOUSE_RULES, DATA

PLAYTHROUGHS = {
    "base_game": (Rules(3, 6, rounds=2), 1),
    "no_boneyard": (Rules(3, 6, hand_size=9, rounds=1), 2),
    "house_rules": (Rules(2, 6, rounds=2, **ALL_HOUSE_RULES), 3),
}


def transcript(rules, seed):
    rows = []
    for game in random_play(Game(rules, seed), seed):
        view = game.view(game.seat)
        ends = " ".join(f"{end}{'*' * (train in view.open_trains)}" for train, end in view.ends.items())
        rows.append(f"{ends:11} {' '.join(map(str, view.hand)):40} {options(game)}")
    lines = [f"{rules}, seed {seed}", "ends (* open), the mover's hand, its seat and legal moves -> its move"]
    for number, (moves, scores) in enumerate(zip(game.history, game.scores, strict=True)):
        lines += [
            "",
            f"round {number}",
            *(f"{rows.pop(0)} -> {move}" for _, move in moves),
            f"scores {scores}",
        ]
    return "\n".join([*lines, "", f"winners {game.winners}", ""])


@pytest.mark.parametrize("name", PLAYTHROUGHS)
def test_a_seed_still_gives_its_playthrough(name):
    assert transcript(*PLAYTHROUGHS[name]) == (DATA / "playthroughs" / f"{name}.txt").read_text()


if __name__ == "__main__":
    for name, settings in PLAYTHROUGHS.items():
        (DATA / "playthroughs" / f"{name}.txt").write_text(transcript(*settings))
