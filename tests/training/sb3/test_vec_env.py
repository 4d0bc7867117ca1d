"""The native SB3 VecEnv, against SB3's DummyVecEnv over single envs."""

import json
import zipfile

import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecCheckNan, VecNormalize

from mexitrain_env import Game, IllegalMove, MexitrainError
from mexitrain_training.sb3.vec_env import MexicanTrainVecEnv
from tests.envs.support import ENV_ID, NO_CHOICE, TINY, pick, same
from tests.game.probes import refused


@pytest.mark.parametrize(
    "keywords",
    [
        {"opponents": ["random", "greedy", "strategist"]},
        {"opponent_pool": ["random", "greedy"], "rules": NO_CHOICE, "episode": "match", "reward": "win"},
        {"opponents": "random", "rules": TINY[1], "observation": "full"},
    ],
)
def test_same_trajectories_and_episode_reports(keywords):
    native = MexicanTrainVecEnv(4, seed=3, threads=2, **keywords)
    dummy = make_vec_env(ENV_ID, 4, seed=3, env_kwargs=keywords)
    rng, episodes = np.random.default_rng(0), 0
    for _ in range(2):
        assert same(native.reset(), dummy.reset())
        for _ in range(40):
            masks = get_action_masks(native)
            assert same(masks, get_action_masks(dummy))
            actions = pick(masks, rng)
            (*ours, infos), (*theirs, their_infos) = native.step(actions), dummy.step(actions)
            assert same(ours, theirs)
            for info, their_info, done in zip(infos, their_infos, ours[2], strict=True):
                if done:
                    episode, their_episode = info.pop("episode"), their_info.pop("episode")
                    assert episode == pytest.approx(their_episode | {"t": episode["t"]}, abs=1e-5)
                    episodes += 1
                assert same(info, their_info if done else {})
    assert episodes > 10


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
def test_it_works_under_sb3s_wrappers_and_maskable_evaluation():
    envs = VecNormalize(
        VecCheckNan(MexicanTrainVecEnv(4, opponents="greedy", reward="win"), raise_exception=True)
    )
    assert is_masking_supported(envs)
    model = MaskablePPO("MlpPolicy", envs, n_steps=16, n_epochs=1, seed=0).learn(64)
    returns, _ = evaluate_policy(model, envs, n_eval_episodes=40, return_episode_rewards=True)
    assert {0, 1} <= set(returns) <= {0, 0.5, 1}


def test_the_vec_env_methods():
    envs = MexicanTrainVecEnv(3, seed=0, players=2, max_pip=6, render_mode="rgb_array")
    first = envs.reset()
    assert not same(envs.reset(), first)
    envs.seed(0)
    assert same(envs.reset(), first)
    assert same(envs.env_method("action_masks", indices=[2, 0]), envs.action_masks()[[2, 0]])
    assert envs.get_attr("rules", 1) == [envs.rules] and not envs.has_attr("nothing")
    height, width, _ = envs.get_images()[0].shape
    assert envs.render().shape == (2 * height, 2 * width, 3)
    with pytest.raises(AttributeError, match="nothing"):
        envs.env_method("nothing")
    with pytest.raises(MexitrainError, match="seat cannot be set"):
        envs.set_attr("seat", 0)


def test_human_mode_prints_each_reset_and_step(capsys):
    envs = MexicanTrainVecEnv(1, seed=0, render_mode="human")
    envs.reset()
    first = capsys.readouterr().out
    envs.step(envs.action_masks().argmax(1))
    assert "" != first != capsys.readouterr().out != ""


def test_illegal_actions_raise_by_default():
    envs = MexicanTrainVecEnv(2, seed=0)
    envs.reset()
    with pytest.raises(IllegalMove, match="game 0: action 67"):
        envs.step(np.array([67, 67]))


@pytest.mark.parametrize(
    "change",
    [
        lambda envs: envs.env_method("set_opponents", opponents="strategist"),
        lambda envs: envs.set_attr("opponents", "strategist"),
        lambda envs: envs.set_attr("opponent_pool", ["strategist"]),
    ],
)
@pytest.mark.parametrize(
    "build", [MexicanTrainVecEnv, lambda count, **keywords: make_vec_env(ENV_ID, count, env_kwargs=keywords)]
)
def test_sb3_changes_them_by_either_of_its_routes(build, change):
    changed, expected, unchanged = (build(8, opponents=name) for name in ("random", "strategist", "random"))
    change(changed)
    for envs in (changed, expected, unchanged):
        envs.seed(0)
    assert same(changed.reset(), first := expected.reset()) and not same(unchanged.reset(), first)
    assert "random" not in changed.get_attr("opponents")


def test_the_native_sb3_envs_change_together():
    with refused("share their opponents"):
        MexicanTrainVecEnv(2).env_method("set_opponents", "greedy", indices=0)


def test_the_sb3_envs_reset_infos_options_and_attributes_are_those_of_dummy_vec_env():
    keywords = {"opponent_pool": ["greedy", "random"], "max_pip": 6, "rounds": 2, "episode": "match"}
    keywords |= {"max_episode_steps": 3, "render_mode": "ansi"}
    native, dummy = both = (
        MexicanTrainVecEnv(3, seed=0, **keywords),
        make_vec_env(ENV_ID, 3, 0, env_kwargs=keywords),
    )
    assert native.reset_infos == dummy.reset_infos
    for envs in both:
        envs.set_options([{}, {"game": Game(native.rules, seed=1)}, {}])
    cut_short = 0
    for _ in range(2):
        assert same(native.reset(), dummy.reset())
        for _ in range(12):
            assert same(native.reset_infos, dummy.reset_infos)
            assert [type(value) for value in native.reset_infos[0].values()] == [
                *map(type, dummy.reset_infos[0].values())
            ]
            assert same(*([game.to_record() for game in envs.get_attr("game")] for envs in both))
            ours, theirs = (
                envs.step(np.stack(envs.env_method("action_masks")).argmax(axis=1)) for envs in both
            )
            assert same(ours[:3], theirs[:3])
            limits = [[info.get("TimeLimit.truncated", False) for info in step[3]] for step in (ours, theirs)]
            assert same(*limits)
            cut_short += sum(limits[0])
    assert cut_short
    for name in (
        "rules",
        "layout",
        "render_mode",
        "metadata",
        "observation_space",
        "action_space",
        "opponent_pool",
    ):
        assert native.get_attr(name, [2, -1]) == dummy.get_attr(name, [2, -1])
    assert same(*(envs.get_attr("action_masks", 1)[0]() for envs in both))
    for method in ("state", "hidden_hands"):
        assert same(*(envs.env_method(method) for envs in both))
    assert native.get_attr("spec")[0].id == dummy.get_attr("spec")[0].id
    for envs in both:
        assert envs.has_attr("game") and not envs.has_attr("num_envs")
        with pytest.raises(AttributeError):
            envs.get_attr("num_envs")
        with pytest.raises(IndexError):
            envs.get_attr("rules", 3)
        envs.set_options({"colour": "red"})
        with pytest.warns(UserWarning, match="ignores the options 'colour'"):
            envs.reset()


def test_a_forfeit_is_reported_as_dummy_vec_env_reports_it():
    keywords = {"opponents": "greedy", "on_illegal": "forfeit"}
    both = MexicanTrainVecEnv(2, seed=0, **keywords), make_vec_env(ENV_ID, 2, 0, env_kwargs=keywords)
    assert same(*(envs.reset() for envs in both))
    actions = np.array([67, both[0].action_masks()[1].argmax()])
    with pytest.warns(UserWarning, match="MaskablePPO"):
        ours, theirs = (envs.step(actions) for envs in both)
    assert same(ours[:3], theirs[:3]) and ours[2].tolist() == [True, False]
    episodes = [step[3][0].pop("episode") for step in (ours, theirs)]
    assert episodes[0]["r"] == pytest.approx(episodes[1]["r"])
    assert same(ours[3][0], theirs[3][0]) and ours[3][0]["forfeited"]


def test_a_saved_model_records_its_rules_in_plain_json(tmp_path):
    envs = MexicanTrainVecEnv(2, knock=True, observation="basic")
    MaskablePPO("MlpPolicy", VecNormalize(envs), n_steps=32).save(tmp_path / "model.zip")
    with zipfile.ZipFile(tmp_path / "model.zip") as archive:
        data = json.loads(archive.read("data"))
    record = {"rules": envs.rules.to_dict(), "observation": "basic"}
    assert data["observation_space"]["mexitrain"] == data["action_space"]["mexitrain"] == record
    MaskablePPO.load(tmp_path / "model.zip", MexicanTrainVecEnv(2, observation="basic"))


def test_an_autoreset_mode_is_refused():
    with refused("always resets in the same step"):
        MexicanTrainVecEnv(2, autoreset_mode="NextStep")
