"""Recipes and run folders as releases wrote them. They must always load: never regenerate them."""

import shutil

import pytest

from mexitrain_env import load_bot
from mexitrain_env.bots.run_folder import list_checkpoints
from mexitrain_training import train as train_from_python
from mexitrain_training.config import first_difference, load_recipe, recipe_as_toml
from tests.support import DATA
from tests.training.tiny import newest, train

FORMATS = DATA / "formats"


def test_a_version_1_recipe_keeps_its_meaning():
    recipe = load_recipe(FORMATS / "recipe-v1.toml")
    # The resolved config of this run spells out every default that the short recipe leaves out.
    stored = load_recipe(FORMATS / "run-v1-selfplay" / "config.toml")
    assert first_difference(recipe, stored, ["threads"]) is None
    assert len(recipe.network.features) == 20


@pytest.mark.parametrize("name", ["run-v1-selfplay", "run-v1-sb3", "run-v2-selfplay", "run-v2-sb3"])
def test_a_stored_run_folder_plays_and_resumes(name, tmp_path):
    run = shutil.copytree(FORMATS / name, tmp_path / "run")
    ((steps, checkpoint),) = list_checkpoints(run).items()
    assert load_bot(run).checksum == load_bot(checkpoint).checksum
    before = newest(run)[1]
    assert recipe_as_toml(load_recipe(run / "config.toml")) == (run / "config.toml").read_text()
    refusal = train(run / "config.toml", run, "evaluation.against=easy", "--resume").stderr
    assert "cannot resume: evaluation.against" in refusal and "easy" in refusal

    assert train(run / "config.toml", run, f"steps={steps + 1}", "--resume").exit_code == 0
    after = newest(run)[1]
    assert after.values["history"][:-1] == before.values["history"]
    assert after.tensors["optimiser.0.step"] == 2 * before.tensors["optimiser.0.step"]


SMALL = {"network.hidden": [4], "network.critic_hidden": [4], "evaluation.matches": 4, "rules.rounds": 1}


def test_the_command_that_began_a_run_of_an_earlier_selfplay_recipe_ends_it_as_that_release_did(tmp_path):
    run = shutil.copytree(FORMATS / "run-v1-shipped-selfplay", tmp_path / "run")
    settings = SMALL | {"steps": 2000, "evaluation.every": 600, "selfplay.rounds_per_update": 16}
    settings |= {"network.reads": ["planner"], "network.critic_sees_hands": False}
    result = train_from_python("selfplay", run, settings, resume=True)
    # These are from an unbroken run of version 1.1.
    assert [point["steps"] for point in result.history] == [676, 1503, 1830, 2177]
    assert result.history[-1]["margin"] == pytest.approx(-101 / 3)
    assert "overlap" not in (run / "config.toml").read_text()


def test_a_run_of_an_earlier_quick_recipe_keeps_its_settings_until_it_is_overwritten(tmp_path):
    run = shutil.copytree(FORMATS / "run-v1-shipped-quick", tmp_path / "run")
    (old_events,) = (run / "tensorboard").iterdir()
    settings = SMALL | {"steps": 128, "sb3.games": 8, "sb3.steps_per_game": 8}
    resumed = train_from_python("quick", run, settings, resume=True)
    assert (resumed.settings["sb3"]["observation"], len(resumed.history)) == ("planner", 2)
    assert (
        train_from_python("quick", run, settings, overwrite=True).settings["sb3"]["observation"] == "features"
    )
    assert not old_events.exists()
