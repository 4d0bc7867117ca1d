"""Models that were trained on normalized observations, and the files that hold their statistics."""

import pickle
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import NormalizeObservation, NormalizeReward, RecordEpisodeStatistics
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN
from stable_baselines3.common.callbacks import CheckpointCallback
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize
from torch import nn

from mexitrain_env import load_bot
from mexitrain_env.evaluation import evaluate
from mexitrain_training.policies import as_policy, save_rival
from mexitrain_training.policies.normalizers import statistics_of
from mexitrain_training.sb3.vec_env import MexicanTrainVecEnv
from tests.game.fuzzing import damage, fuzz
from tests.game.probes import refused
from tests.training.sb3.test_zip_file import Contrary, Trap

from .networks import SMALL, choices, moves_by_sb3, moves_of, observed, trained_model

pytestmark = pytest.mark.slow  # Most of these train a network first.

ENV = "mexitrain_env:MexicanTrain-v0"
NEEDS_STATISTICS = "was trained on normalized observations"


def make_env(**settings):
    return gymnasium.make(ENV, **{"rules": SMALL, "observation": "basic", "opponents": "greedy"} | settings)


def learned(env, policy="MlpPolicy"):
    model = MaskablePPO(policy, env, n_steps=64, batch_size=64, n_epochs=1, learning_rate=0.01, seed=0)
    model.learn(64).save("model")
    return model


def under_gymnasium(policy="MlpPolicy"):
    """Return a model, its wrapper, and the moves that it makes under that wrapper."""
    env = NormalizeObservation(make_env(), epsilon=0.01)
    model = learned(RecordEpisodeStatistics(env), policy)
    Path("stats.pkl").write_bytes(pickle.dumps(env))
    env.update_running_mean = False
    observations, masks = observed(choices(), "basic")
    scaled = np.stack([env.observation(one) for one in observations])
    actions, _ = model.predict(scaled, action_masks=masks != 0, deterministic=True)
    return model, env, [view.move_of(action) for view, action in zip(choices(), actions, strict=True)]


def under_sb3(policy="MlpPolicy"):
    model = saved(policy)
    return model, model.get_env(), moves_by_sb3(model, "basic")


def saved(policy="MlpPolicy", **normalize):
    model = trained_model(policy, "basic", normalize)
    model.save("model")
    model.get_env().save("stats.pkl")
    return model


@pytest.mark.parametrize("train", [under_sb3, under_gymnasium])
@pytest.mark.parametrize("policy", ["MlpPolicy", Contrary])
def test_a_zip_is_refused_without_its_statistics_and_with_them_plays_as_trained(train, policy):
    _, wrapper, expected = train(policy)
    with refused(f"model.zip: {NEEDS_STATISTICS}...normalizer=...--normalizer"):
        load_bot("model.zip", trust=True)
    for normalizer in ("stats.pkl", Path("stats.pkl"), wrapper):
        player = load_bot("model.zip", trust=True, normalizer=normalizer)
        assert (moves_of(player), player.recorded_rules) == (expected, SMALL)


@pytest.mark.parametrize("train", [under_sb3, under_gymnasium])
def test_every_route_refuses_it(train, cli):
    model, wrapper, expected = train()
    loaded = MaskablePPO.load("model")
    # SB3 forgets a model's last observation when it is loaded with an env.
    forgetful = MaskablePPO.load("model", wrapper if train is under_gymnasium else make_env())
    forgetful.save("again")
    for route in (
        lambda: load_bot("again.zip"),
        lambda: evaluate("model.zip", rules=SMALL),
        lambda: make_env(opponents="model.zip"),
        lambda: as_policy(loaded),
        lambda: as_policy(forgetful),
        lambda: save_rival(loaded, "mine.safetensors"),
    ):
        with refused(NEEDS_STATISTICS):
            route()
    for command in (
        ["export", "model.zip"],
        ["serve", "--rival", "model.zip", "--port", 0],
        ["play", "--against", "model.zip"],
        ["train", "mlp", "--out", "run", "--set", "init=model.zip"],
    ):
        assert NEEDS_STATISTICS in cli(*command, status=1).stderr

    for network in (model, loaded, forgetful):
        assert moves_of(as_policy(network, normalizer=wrapper)) == expected
    export = ["export", "model", "--normalizer", "stats.pkl", "--force"]
    for source in ("stats.pkl", "model.zip"):
        assert "being read" in cli(*export, "--format", "js", "--out", source, status=1).stderr
    cli(*export)
    assert moves_of(load_bot("model.safetensors")) == expected


def test_a_live_model_finds_its_vec_normalize_but_not_a_wrapper_inside_it():
    inner = NormalizeObservation(make_env())
    model = MaskablePPO("MlpPolicy", VecNormalize(DummyVecEnv([lambda: inner]), norm_obs=False))
    with refused(NEEDS_STATISTICS):
        as_policy(model)
    assert as_policy(model, normalizer=RecordEpisodeStatistics(inner)).observation == "basic"

    twice = learned(VecNormalize(DummyVecEnv([lambda: inner])))
    for route in (lambda: as_policy(twice), lambda: load_bot("model", normalizer=twice.get_env())):
        with refused("changed by other wrappers before VecNormalize"):
            route()


def test_a_part_of_a_model_is_refused_if_its_space_shows_gymnasiums_wrapper():
    wrapper = NormalizeObservation(make_env())
    for network in (DQN("MlpPolicy", wrapper, buffer_size=1).q_net, MaskablePPO("MlpPolicy", wrapper).policy):
        with refused(NEEDS_STATISTICS):
            as_policy(network)
        player = as_policy(network, normalizer=wrapper)
        assert (player.observation, player.recorded_rules) == ("basic", SMALL)


def test_scaling_only_the_rewards_needs_no_statistics():
    model = saved(norm_obs=False)
    players = [load_bot("model.zip"), load_bot("model.zip", normalizer="stats.pkl"), as_policy(model)]
    assert [moves_of(player) for player in players] == [moves_by_sb3(model, "basic")] * 3
    model = learned(NormalizeReward(make_env()))
    assert moves_of(load_bot("model.zip")) == moves_by_sb3(model, "basic")


def test_statistics_of_the_wrong_kind_are_refused():
    rewards_only, whole = saved(norm_obs=False).get_env(), trained_model("MlpPolicy", "basic", {})
    with refused("was trained on raw observations"):
        load_bot("model.zip", normalizer=whole.get_env())
    with refused(NEEDS_STATISTICS):
        as_policy(whole, normalizer=rewards_only)
    with refused("has several wrappers that normalize"):
        as_policy(whole, normalizer=NormalizeObservation(NormalizeObservation(make_env())))


def test_a_checkpoint_plays_with_the_statistics_that_were_saved_beside_it():
    model = trained_model("MlpPolicy", "basic", {})
    model.learn(64, callback=CheckpointCallback(8, "logs", save_vecnormalize=True))
    statistics = Path("logs/rl_model_vecnormalize_64_steps.pkl")
    assert load_bot("logs").checksum == load_bot("logs", normalizer=statistics).checksum
    statistics.unlink()
    with refused(NEEDS_STATISTICS):
        load_bot("logs")


def test_a_modules_table_comes_from_the_wrapper_and_not_from_a_size_that_two_tables_share():
    wrapper = NormalizeObservation(make_env(rules=None, players=5))
    layout = wrapper.unwrapped.layout
    assert as_policy(nn.Linear(layout.size, layout.actions), normalizer=wrapper).layout == layout
    Path("stats.pkl").write_bytes(pickle.dumps(wrapper))
    with refused("could be several of this game's...observation="):
        as_policy(nn.Linear(layout.size, layout.actions), normalizer="stats.pkl")
    assert as_policy(nn.Linear(layout.size, layout.actions), "basic", normalizer="stats.pkl").layout == layout


@pytest.mark.parametrize("protocol", [3, 4, 5])
@pytest.mark.parametrize("clip", [2, np.float32(0.5), np.inf])
def test_the_file_is_read_exactly_and_none_of_its_code_runs(protocol, clip):
    envs = saved(clip_obs=clip, epsilon=0.01).get_env()
    envs.extra = Trap()
    Path("stats.pkl").write_bytes(pickle.dumps(envs, protocol))
    observations, _ = observed(choices(), "basic")
    found = statistics_of("stats.pkl", None).now()(observations)
    np.testing.assert_allclose(found, envs.normalize_obs(observations), atol=1e-5)
    assert not Path("sprung").exists()


def test_bad_statistics_are_refused():
    envs = saved().get_env()
    whole, other = Path("stats.pkl").read_bytes(), trained_model(normalize={}).get_env()
    envs.obs_rms.var[3] = np.nan
    for reason, content in [
        ("is not a whole VecNormalize", whole[:-1]),
        ("is not a whole VecNormalize", pickle.dumps(Trap())),
        ("is not a whole VecNormalize", Path("model.zip").read_bytes()),
        ("has statistics for the planner observation...the network reads the basic", pickle.dumps(other)),
        ("its normalizer must have a finite mean and a positive spread", pickle.dumps(envs)),
    ]:
        Path("stats.pkl").write_bytes(content)
        with refused(f"stats.pkl: {reason}"):
            load_bot("model.zip", normalizer="stats.pkl")
    with refused("none.pkl: cannot be read"):
        load_bot("model.zip", normalizer="none.pkl")
    assert not Path("sprung").exists()


@pytest.mark.parametrize("train", [under_sb3, under_gymnasium])
def test_fuzzing_the_reader(train):
    train()
    whole = Path("stats.pkl").read_bytes()

    def read_statistics(rng):
        content = bytearray(damage(rng, whole) if rng.random() < 0.3 else whole)
        if content:
            content[rng.randrange(len(content))] ^= 1 << rng.randrange(8)
        Path("stats.pkl").write_bytes(content)
        if statistics := statistics_of("stats.pkl", None):
            assert statistics.now().mean.shape == (statistics.layout.size,)

    fuzz(read_statistics, 100)


def test_a_new_wrapper_does_not_stand_in_for_the_statistics_from_training():
    def new_wrapper():
        return VecNormalize(MexicanTrainVecEnv(2, rules=SMALL))

    model = MaskablePPO("MlpPolicy", new_wrapper(), n_steps=8, batch_size=8, n_epochs=1, seed=0)
    live = as_policy(model)  # It has not been trained yet, so its wrapper is rightly new.
    model.learn(16).save("model")
    assert moves_of(live) == moves_of(load_bot("model", normalizer=model.get_env()))
    for call in (
        lambda: load_bot("model", normalizer=new_wrapper()),
        lambda: as_policy(model, normalizer=new_wrapper()),
        lambda: as_policy(MaskablePPO.load("model", new_wrapper())),
    ):
        with refused("this wrapper is new and has no statistics"):
            call()
