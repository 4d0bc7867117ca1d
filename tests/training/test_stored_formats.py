"""Files from the first release. They must always load: never regenerate them."""

import shutil

import pytest

from mexitrain_env import load_bot
from mexitrain_env.bots.run_folder import list_checkpoints
from mexitrain_training.config import load_recipe, recipe_as_toml
from tests.support import DATA
from tests.training.tiny import newest, train

FORMATS = DATA / "formats"


def test_a_version_1_recipe_keeps_its_meaning():
    recipe = load_recipe(FORMATS / "recipe-v1.toml")
    # The resolved config of this run spells out every default that the short recipe leaves out.
    assert recipe == load_recipe(FORMATS / "run-v1-selfplay" / "config.toml")
    assert len(recipe.network.features) == 20


@pytest.mark.parametrize("name", ["run-v1-selfplay", "run-v1-sb3"])
def test_a_version_1_run_folder_plays_and_resumes(name, tmp_path):
    run = shutil.copytree(FORMATS / name, tmp_path / "run")
    ((steps, checkpoint),) = list_checkpoints(run).items()
    assert load_bot(run).checksum == load_bot(checkpoint).checksum
    before = newest(run)[1]
    assert recipe_as_toml(load_recipe(run / "config.toml")) == (run / "config.toml").read_text()
    assert (
        "evaluation.against is 'easy'"
        in train(run / "config.toml", run, "evaluation.against=easy", "--resume").stderr
    )

    assert train(run / "config.toml", run, f"steps={steps + 1}", "--resume").exit_code == 0
    after = newest(run)[1]
    assert after.values["history"][:-1] == before.values["history"]
    assert after.tensors["optimiser.0.step"] == 2 * before.tensors["optimiser.0.step"]
