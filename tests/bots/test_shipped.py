import pytest

from mexitrain_env import load_bot
from mexitrain_env.bots.loading import SHIPPED_RIVALS, load_model
from mexitrain_env.evaluation import evaluate
from mexitrain_training.config import first_difference, load_recipe
from tests.support import ROOT, TABLES

SEED = 2024


@pytest.mark.parametrize("name", SHIPPED_RIVALS)
def test_a_shipped_rival_is_small_and_matches_its_recipe_and_its_card(name):
    assert (ROOT / "checkpoints" / f"{name}.safetensors").stat().st_size < 2_000_000
    provenance, recipe = load_model(name).provenance, load_recipe(name)
    assert first_difference(type(recipe).read(provenance["recipe"], name), recipe, ["threads"]) is None
    cards = (ROOT / "checkpoints" / "README.md").read_text()
    assert load_bot(name).checksum[:12] in cards
    assert f"{provenance['steps']:,}" in cards


@pytest.mark.slow
def test_the_champion_clearly_beats_the_strategist():
    assert evaluate("champion", "strategist", matches=1200, seed=SEED).margin_ci[0] > 3


@pytest.mark.parametrize("rules", TABLES[1:4], ids=lambda rules: f"{rules.players} players")
@pytest.mark.slow
def test_the_champion_beats_the_strategist_at_other_tables(rules):
    assert evaluate("champion", "strategist", rules=rules, matches=600, seed=SEED).margin_ci[0] > 0


@pytest.mark.parametrize(
    ("stronger", "weaker"), [("champion", "medium"), ("medium", "easy"), ("easy", "greedy")]
)
@pytest.mark.slow
def test_the_shipped_rivals_are_clearly_apart(stronger, weaker):
    assert evaluate(stronger, weaker, matches=400, seed=SEED).margin_ci[0] > 2
