"""The words of a hint."""

from mexitrain_env import Move
from mexitrain_env.bots.bot import Advice
from mexitrain_env.play.hints import hint_from

MOVES = [Move.parse(f"6-{far}@0") for far in range(5)]


def figures(scores, **more):
    hint = hint_from(Advice(list(zip(MOVES, scores, strict=False)), "Its own words.", **more))
    return [figure for _, figure in hint.figures], hint.meaning


def test_a_searchs_scores_are_told_as_pips_worse_than_the_best():
    words, meaning = figures([0, -0.3, -1.2, -4, -19.6], errors=[None, 1, 0.5, 6, 3])
    assert words == [
        "best",
        "about as good",
        "about 1 pip worse",
        "perhaps 4 pips worse",
        "about 20 pips worse",
    ]
    assert "Perhaps" in meaning and "Perhaps" not in figures([0, -9], errors=[None, 1])[1]


def test_other_scores_are_percentages_or_stay_as_they_are():
    assert figures([3, -4], shares=[0.999, 0.001])[0] == ["100%", "<1%"]
    assert figures([8, -0.01]) == (["8.0", "0.0"], "Its own words.")
