import re

import numpy as np
import pytest
import torch

from mexitrain_env import Game, Rules, load_bot

from .recipes import recipes, run_recipe


def test_every_recipe_is_run_by_a_test_and_allows_no_illegal_move():
    assert list(recipes()) == [
        "Stable-Baselines3",
        "Stable-Baselines3, with the native VecEnv",
        "TorchRL",
        "Tianshou",
        "RLlib",
        "Plain torch",
    ]
    for script in recipes().values():
        assert re.search(r'on_illegal(=|": )"raise"', script)


@pytest.mark.filterwarnings("ignore:The environment is already wrapped with a `Monitor`")
def test_maskable_ppo_through_make_vec_env_saves_a_model_that_plays(tmp_path, monkeypatch):
    names = run_recipe("Stable-Baselines3", tmp_path, monkeypatch)
    assert names["model"].num_timesteps == 2048
    assert len(names["model"].ep_info_buffer) > 50
    assert -1 < names["evaluation"].last_mean_reward < 1
    view = Game(Rules(), seed=0).view(0)
    assert load_bot("model.zip").choose(view) in view.legal_moves()


def test_maskable_ppo_on_the_native_vec_env(tmp_path, monkeypatch):
    model = run_recipe("Stable-Baselines3, with the native VecEnv", tmp_path, monkeypatch)["model"]
    assert model.num_timesteps == 4096
    assert 3 < np.mean([episode["l"] for episode in model.ep_info_buffer]) < 30
    assert (tmp_path / "model.zip").exists()


@pytest.mark.filterwarnings("ignore:PettingZoo in TorchRL is tested")
def test_torchrl_sees_the_score_sheet_and_one_mover_at_a_time(tmp_path, monkeypatch):
    from torchrl.envs import MarlGroupMapType, PettingZooWrapper, check_env_specs

    names = run_recipe("TorchRL", tmp_path, monkeypatch)
    episode, totals = names["episode"], np.array(names["aec"].game.totals)
    assert episode["next", "done"][-1]
    assert (episode["agents", "mask"].sum(1) == 1).all()
    assert names["returns"].tolist() == pytest.approx(((totals.sum() - totals) / 3 - totals) / 100, abs=1e-6)
    assert all(torch.isfinite(one.grad).all() and one.grad.any() for one in names["actor"].parameters())
    for groups in (None, MarlGroupMapType.ALL_IN_ONE_GROUP):
        check_env_specs(PettingZooWrapper(names["aec"], use_mask=True, return_state=True, group_map=groups))


def test_tianshou_masked_dqn(tmp_path, monkeypatch):
    names = run_recipe("Tianshou", tmp_path, monkeypatch)
    steps, _ = names["collector"].buffer.sample(0)
    assert len(steps) == 1000
    assert steps.obs.mask[np.arange(1000), steps.act].all()
    assert steps.done.sum() > 30
    assert names["result"].update_step > 0


def test_plain_torch_self_play_learns_to_beat_greedy(tmp_path, monkeypatch):
    names = run_recipe("Plain torch", tmp_path, monkeypatch)
    # Random play is near -8 pips a round, greedy play is 0, and this estimate is good to about 1.3.
    assert 100 * names["total"] / names["rounds"] > 5
