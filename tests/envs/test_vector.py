"""The native vector env, against Gymnasium's SyncVectorEnv over single envs."""

import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector as wrappers

from mexitrain_env import IllegalMove, MexitrainError, Policy
from mexitrain_env.bots.model_file import write_model
from mexitrain_env.envs.vector import MexicanTrainVectorEnv
from tests.support import TABLES, untrained_model

from .support import NO_CHOICE, TINY, FirstMove, make_vec, pick, same, vector_steps

both_modes = pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])


def native_and_sync(count, mode=AutoresetMode.NEXT_STEP, threads=1, **keywords):
    native = make_vec(count, autoreset_mode=mode, threads=threads, **keywords)
    assert type(native) is MexicanTrainVectorEnv
    assert native.metadata["autoreset_mode"] is mode
    return native, make_vec(
        count, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}, **keywords
    )


def check_same_trajectories(native, sync, steps=60, choose=pick):
    rng, ended = np.random.default_rng(0), 0
    assert same(native.reset(seed=11), sync.reset(seed=11))
    for _ in range(steps):
        assert same(native.action_masks(), np.stack(sync.call("action_masks")))
        actions = choose(native.action_masks(), rng)
        ours, theirs = native.step(actions), sync.step(actions)
        assert same(ours, theirs)
        assert [array.dtype for array in ours[:4]] == [array.dtype for array in theirs[:4]]
        assert native.observation_space.contains(ours[0])
        ended += ours[2].sum()
    assert same(native.reset(), sync.reset())
    assert ended


@both_modes
@pytest.mark.parametrize("rules", [*TABLES, NO_CHOICE, *TINY])
def test_same_trajectories_at_every_table(mode, rules):
    pool = ["random", "greedy", "strategist"]
    check_same_trajectories(*native_and_sync(5, mode, rules=rules, opponents=None, opponent_pool=pool))


@both_modes
@pytest.mark.parametrize(
    "keywords",
    [
        {"episode": "match", "rounds": 2, "reward": "win", "threads": 3},
        {"episode": "match", "rules": NO_CHOICE, "reward": "pips"},
        {"skip_forced": False, "observation": "basic", "seat": 1},
        {"observation": "full", "rules": TINY[1]},
    ],
)
def test_same_trajectories_with_every_keyword(mode, keywords):
    check_same_trajectories(*native_and_sync(5, mode, opponents="random", **keywords))


def test_same_trajectories_against_rival_files_mixed_by_seat(tmp_path):
    write_model(scorer := tmp_path / "scorer.safetensors", untrained_model(1))
    write_model(flat := tmp_path / "flat.safetensors", untrained_model(2, "planner"))
    check_same_trajectories(*native_and_sync(5, opponents=[scorer, "random", flat]))


@both_modes
def test_same_trajectories_when_illegal_actions_are_substituted(mode):
    native, sync = native_and_sync(4, mode, on_illegal="substitute")
    with pytest.warns(UserWarning, match="lowest legal action") as warned:
        check_same_trajectories(native, sync, choose=lambda masks, rng: rng.integers(68, size=4))
    assert [warning.filename for warning in warned if "game 0" in str(warning.message)] == [__file__]


def test_with_autoreset_disabled_the_caller_resets_the_envs_that_it_names():
    (native, sync), rng = native_and_sync(4, AutoresetMode.DISABLED), np.random.default_rng(0)
    assert same(native.reset(seed=[5, 1, 9, 2]), sync.reset(seed=[5, 1, 9, 2]))
    resets = 0
    for index in range(60):
        actions = pick(native.action_masks(), rng)
        result = native.step(actions)
        assert same(result, sync.step(actions))
        if result[2].any():
            with pytest.raises(MexitrainError, match="autoreset is disabled"):
                native.step(actions)
            seed = [index, None, None, 7] if resets % 2 else None
            ours, theirs = (one.reset(seed=seed, options={"reset_mask": result[2]}) for one in (native, sync))
            assert same(ours[0], theirs[0]) and ours[1].keys() == theirs[1].keys()
            for key in [key for key in theirs[1] if not key.startswith("_")]:
                assert same(ours[1][f"_{key}"], result[2]) and same(theirs[1][f"_{key}"], result[2])
                assert same(ours[1][key][result[2]], theirs[1][key][result[2]])
            resets += 1
    assert resets > 4


@pytest.mark.parametrize("render_mode", ["ansi", "rgb_array"])
def test_renders_are_those_of_the_single_envs(render_mode):
    native, sync = native_and_sync(2, opponents="random", max_pip=6, render_mode=render_mode)
    native.reset(seed=0)
    sync.reset(seed=0)
    for _ in range(10):
        assert same(native.render(), sync.render())
        actions = native.action_masks().argmax(1)
        assert same(native.step(actions), sync.step(actions))


def test_human_mode_prints_each_reset_and_step_as_the_single_env_does(capsys):
    printed = []
    for envs in native_and_sync(1, render_mode="human"):
        envs.step(envs.reset(seed=0)[1]["action_mask"].argmax(1))
        printed.append(capsys.readouterr().out)
    assert printed[0] == printed[1] != ""


@both_modes
def test_gymnasiums_episode_statistics_match_the_score_sheet(mode):
    envs = wrappers.DictInfoToList(
        wrappers.RecordEpisodeStatistics(make_vec(4, autoreset_mode=mode, reward="pips"))
    )
    _, infos = envs.reset(seed=0)
    episodes = 0
    for _ in range(60):
        *_, infos = envs.step(np.array([info["action_mask"].argmax() for info in infos]))
        for info in filter(lambda info: "episode" in info, infos):
            final = info.get("final_info", info)
            assert info["episode"]["r"] == pytest.approx(-final["totals"][final["seat"]] / 100)
            episodes += 1
    assert episodes > 8


def test_gymnasiums_other_vector_wrappers():
    envs = wrappers.NormalizeObservation(wrappers.FlattenObservation(make_vec(4)))
    envs = wrappers.ClipReward(wrappers.NormalizeReward(envs), -1, 1)
    envs = wrappers.TransformReward(wrappers.DtypeObservation(envs, np.float64), lambda rewards: 2 * rewards)
    _, info = envs.reset(seed=0)
    largest = 0
    for _ in range(40):
        observation, rewards, _, _, info = envs.step(info["action_mask"].argmax(1))
        largest = max(largest, abs(rewards).max())
    assert (observation.shape, observation.dtype, largest) == ((4, 1688), np.float64, 2)


@pytest.mark.parametrize(
    ("on_illegal", "spoil", "message"),
    [
        ("raise", lambda actions: [*actions[:2], 67], r"game 2: action 67 \(knock\) is illegal"),
        ("substitute", lambda actions: [67, 68, actions[2]], "game 1: action 68 is outside the range"),
        ("substitute", lambda actions: [-1, *actions[1:]], "game 0: action -1 is outside the range"),
        ("raise", lambda actions: [actions[0], -2, actions[2]], "game 1: action -2 is outside the range"),
        ("substitute", lambda actions: [*actions[:2], 0.5], "game 2: action 0.5 is not an integer"),
        ("substitute", lambda actions: actions[:2], r"must have shape \(3,\)"),
    ],
)
def test_a_refused_batch_advances_no_game(on_illegal, spoil, message):
    envs, twin = make_vec(3, "random", on_illegal=on_illegal), make_vec(3, "random")
    envs.reset(seed=0)
    twin.reset(seed=0)
    with pytest.raises(IllegalMove, match=message):
        envs.step(spoil(envs.action_masks().argmax(1).tolist()))
    assert same(vector_steps(envs, 20), vector_steps(twin, 20))


def test_the_callers_actions_are_not_written_to():
    envs, actions = make_vec(2, on_illegal="substitute"), np.array([67, 67])
    envs.reset(seed=0)
    with pytest.warns(UserWarning, match="lowest legal action"):
        assert envs.step(actions)[4]["illegal_actions"].tolist() == [1, 1]
    assert actions.tolist() == [67, 67]


@both_modes
def test_same_trajectories_against_a_plain_object_and_a_policy(mode):
    highest = Policy(lambda observations, masks: observations[:, :68] + np.arange(68) / 100)
    check_same_trajectories(*native_and_sync(4, mode, opponents=[highest, FirstMove(), "random"]), steps=30)


@both_modes
def test_same_trajectories_with_a_limit_on_steps(mode):
    native, sync = native_and_sync(4, mode, max_episode_steps=9)
    check_same_trajectories(native, sync, steps=120)
    truncated = [step[3] for step in vector_steps(native, 9)]
    assert not np.any(truncated[:8]) and truncated[8].any()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: make_vec(0), "num_envs must be a whole number of at least 1"),
        (lambda: make_vec(10**12), "do not fit in memory"),
        (lambda: make_vec(2, autoreset_mode="same_step"), "Did you mean 'SameStep'"),
        (lambda: make_vec(2).reset(seed=[1, 2, 3]), "3 seeds for 2 envs"),
        (lambda: make_vec(2).reset(seed=-1), "seed must be a whole number"),
        (lambda: make_vec(2).reset(options={"reset_mask": [True]}), r"bool array of shape \(2,\)"),
        (lambda: make_vec(2).reset(options={"reset_mask": np.array([True, False])}), "must reset every env"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(MexitrainError, match=message):
        call()
