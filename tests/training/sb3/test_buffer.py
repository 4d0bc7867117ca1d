import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecNormalize

from mexitrain_env import MexitrainError, load_bot
from mexitrain_training.sb3.buffer import LegalMovesBuffer
from mexitrain_training.sb3.policy import ScorerPolicy
from mexitrain_training.sb3.vec_env import MexicanTrainVecEnv
from tests.support import DATA


def trained(policy, observation, buffer, wrap=lambda envs: envs):
    envs = wrap(MexicanTrainVecEnv(4, observation=observation, players=2, max_pip=6))
    settings = {"n_steps": 16, "batch_size": 32, "n_epochs": 2, "policy_kwargs": {"net_arch": [8]}}
    return MaskablePPO(policy, envs, rollout_buffer_class=buffer, seed=0, **settings).learn(128)


@pytest.mark.parametrize(
    ("policy", "observation", "more"),
    [(ScorerPolicy, "features", ()), ("MlpPolicy", "full", ()), ("MlpPolicy", "planner", (VecNormalize,))],
)
def test_a_policy_learns_exactly_what_it_does_from_the_stock_buffer(policy, observation, more):
    ours, stock = (trained(policy, observation, buffer, *more) for buffer in (LegalMovesBuffer, None))
    torch.testing.assert_close(ours.policy.state_dict(), stock.policy.state_dict(), rtol=0, atol=0)


def test_a_zip_that_names_the_buffer_plays_without_trust_and_trains_on(tmp_path):
    model = trained(ScorerPolicy, "planner", LegalMovesBuffer)
    model.save(tmp_path / "model.zip")
    assert load_bot(tmp_path / "model.zip").model
    again = MaskablePPO.load(tmp_path / "model.zip", model.env).learn(64)
    assert isinstance(again.rollout_buffer, LegalMovesBuffer)


def test_an_observation_without_rows_is_refused():
    with pytest.raises(MexitrainError, match="LegalMovesBuffer needs a row for each move"):
        trained("MlpPolicy", "basic", LegalMovesBuffer)


@pytest.mark.skipif(np.__version__ < "2", reason="SB3 cannot unpickle what NumPy 2 saved with NumPy 1")
def test_a_stored_zip_still_finds_the_buffer():
    model = MaskablePPO.load(DATA / "formats" / "sb3-v3-buffer.zip")
    assert isinstance(model.rollout_buffer, LegalMovesBuffer)
