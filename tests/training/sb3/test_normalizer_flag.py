import json
import os

import pytest
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecNormalize

from mexitrain_env import load_bot
from mexitrain_env.bots.model_file import write_model
from mexitrain_training.sb3.vec_env import MexicanTrainVecEnv

SMALL = ("--rounds", 1, "--matches", 4, "--json")


@pytest.fixture(autouse=True)
def zips(folder):
    envs = VecNormalize(MexicanTrainVecEnv(4, observation="basic", opponents="random"))
    model = MaskablePPO("MlpPolicy", envs, n_steps=8, batch_size=32, n_epochs=1, seed=0).learn(32)
    for name in ("a.zip", "b.zip"):
        model.save(name)
    envs.save("statistics.pkl")


def test_the_statistics_go_to_the_zip_that_they_are_given_for(cli):
    checksum = load_bot("a.zip", normalizer="statistics.pkl").checksum
    assert "a.zip: was trained on normalized observations" in cli("eval", "a.zip", *SMALL, status=1).stderr
    data = json.loads(cli("eval", "a.zip", "--normalizer", "statistics.pkl", *SMALL).stdout)
    assert data["bot"]["checksum"] == checksum

    flag = ("--normalizer", "b.zip=statistics.pkl")
    assert json.loads(cli("eval", "b.zip:temperature=1", *flag, *SMALL).stdout)["bot"]["checksum"] == checksum
    assert "a.zip: was trained on" in cli("eval", "a.zip", "--baseline", "b.zip", *flag, status=1).stderr
    flag += ("--normalizer", "a.zip=statistics.pkl")
    data = json.loads(cli("tournament", "a.zip", "b.zip", "--anchor", "b.zip", *flag, *SMALL).stdout)
    assert [one["bot"]["checksum"] for one in data["ratings"]] == [checksum] * 2


def test_no_output_replaces_the_statistics_beside_a_checkpoint(cli):
    os.rename("a.zip", "m_32_steps.zip")
    os.rename("statistics.pkl", beside := "m_vecnormalize_32_steps.pkl")
    assert (
        "is the file being read" in cli("eval", "m_32_steps.zip", "--csv", beside, "--force", status=1).stderr
    )


def test_statistics_with_no_clear_owner_or_use_are_refused(cli):
    flag = ("--normalizer", "statistics.pkl")
    assert "say whose it is" in cli("tournament", "a.zip", "b.zip", *flag, status=1).stderr
    assert "given twice" in cli("eval", "a.zip", *flag, *flag, status=1).stderr
    assert "unknown bot 'c.zip'" in cli("eval", "c.zip", *flag, status=1).stderr
    write_model("scaled.safetensors", load_bot("a.zip", normalizer="statistics.pkl").model)
    refusal = cli("train", "mlp", "--out", "run", "--set", "init=scaled.safetensors", status=1).stderr
    assert "it rescales its observation" in refusal
