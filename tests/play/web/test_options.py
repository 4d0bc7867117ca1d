"""What the page says of each bot's strength."""

import pytest

from mexitrain_env.bots.loading import BUILT_IN
from mexitrain_env.evaluation import evaluate
from mexitrain_env.play.web.options import STRENGTHS


def test_every_built_in_bot_is_rated_weakest_first():
    margins = [strength.margin for strength in STRENGTHS.values()]
    assert set(STRENGTHS) == set(BUILT_IN) and margins == sorted(margins)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["random", "greedy", "easy", "medium", "champion"])
def test_a_bot_is_as_strong_as_the_page_says(name):
    """The grandmaster would take too long. The allowance is twice the 95% interval of this short run."""
    result, stated = evaluate(name, against="strategist", matches=400, seed=25), STRENGTHS[name]
    for metric, figure in (("margin", stated.margin), ("win_rate", stated.wins / 100)):
        low, high = getattr(result, f"{metric}_ci")
        assert abs(getattr(result, metric) - figure) <= high - low
