"""What Gymnasium, PettingZoo and SB3 document, and what the machine allows."""

import subprocess
import sys

import numpy as np
import pytest
from stable_baselines3.common.env_util import make_vec_env

import mexitrain_env
from mexitrain_env import Batch, Game
from mexitrain_env.simulation import memory
from mexitrain_training.sb3.vec_env import MexicanTrainVecEnv
from tests.game.probes import refused

from .support import ENV_ID, aec_steps, make, make_vec, same

gymnasium_envs = pytest.mark.parametrize("build", [make, lambda: make_vec(2)])


@pytest.mark.parametrize("build", [mexitrain_env.env, make, lambda: make_vec(2)])
def test_an_unknown_option_warns_once(build):
    env = build()
    with pytest.warns(UserWarning, match="ignores the options 'gmae'. It takes: game") as warned:
        for _ in range(2):
            env.reset(seed=0, options={"gmae": Game()})
    assert [warning.filename for warning in warned] == [__file__]
    with refused("options must be a dict"):
        env.reset(options=Game())


@gymnasium_envs
def test_an_assigned_generator_drives_the_env_until_the_next_seed(build):
    runs = []
    for seed, started in [(3, False), (3, True), (4, True)]:
        env = build()
        if started:
            env.reset(seed=9)
        env.np_random = np.random.default_rng(seed)
        runs.append([env.reset(), env.reset()])
    assert same(runs[0], runs[1]) and not same(runs[0], runs[2]) and not same(*runs[0])
    twin = build()
    assert same([env.reset(seed=1), env.reset()], [twin.reset(seed=1), twin.reset()])


@gymnasium_envs
def test_an_unseeded_env_can_be_repeated_from_its_np_random_seed(build):
    env = build()
    assert same(env.reset(), build().reset(seed=env.np_random_seed))


def test_truncated_agents_take_their_dead_steps():
    env = mexitrain_env.env()
    env.reset(seed=0)
    env.step(env.last()[0]["action_mask"].argmax())
    record = env.game.to_record()
    env.truncations = dict.fromkeys(env.agents, True)
    retired = []
    for agent in env.agent_iter(10):
        assert env.last()[2:4] == (False, True)
        env.step(None)
        retired.append(agent)
    assert sorted(retired) == env.possible_agents and not env.agents and env.game.to_record() == record
    env.reset(seed=0)
    assert list(aec_steps(env))[-1][1][2]


@pytest.mark.parametrize("victim", ["player_0", "player_2"])
def test_when_one_agent_is_retired_the_others_are_truncated_at_its_turn(victim):
    env = mexitrain_env.env()
    env.reset(seed=0)
    env.terminations[victim] = True
    env._deads_step_first()
    for _ in env.agent_iter(30):
        observation, _, terminated, truncated, _ = env.last()
        env.step(None if terminated or truncated else observation["action_mask"].argmax())
    assert not env.agents and f"player_{env.game.seat}" == victim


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
    assert same(*(envs.env_method("state") for envs in both))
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


@pytest.mark.parametrize(
    ("line", "folder", "files"),
    [
        ("0::/pod/box", "pod", ("memory.max", "memory.current", "inactive_file")),
        (
            "4:memory:/docker/abc",
            "memory",
            ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
        ),
    ],
)
def test_a_containers_limit_counts_and_its_file_cache_does_not(line, folder, files, tmp_path, monkeypatch):
    (tmp_path / "own").write_text(f"1:cpu:/\n{line}\n")
    (tmp_path / "pod/box").mkdir(parents=True)
    (tmp_path / "pod/box/memory.max").write_text("max\n")
    (tmp_path / folder).mkdir(exist_ok=True)
    (tmp_path / folder / files[0]).write_text(f"{100 * 2**20}\n")
    (tmp_path / folder / files[1]).write_text(f"{99 * 2**20}\n")
    (tmp_path / folder / "memory.stat").write_text(f"anon 5\n{files[2]} {30 * 2**20}\n")
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    monkeypatch.setattr(memory, "_OWN_CGROUPS", tmp_path / "own")
    Batch(num_games=1000)
    with refused("3000 games do not fit in memory...under the container's limit"):
        Batch(num_games=3000)


@pytest.mark.skipif(sys.platform != "linux", reason="reads a limit that only Linux enforces")
def test_under_a_limit_on_address_space_the_size_that_is_suggested_runs():
    program = """
import resource, psutil, mexitrain_env
limit = psutil.Process().memory_info().vms + 900 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
try:
    mexitrain_env.Batch(num_games=200_000)
except mexitrain_env.MexitrainError as error:
    print(error)
    batch = mexitrain_env.Batch(num_games=int(str(error).split()[-2].replace(",", "")) - 100)
    step = batch.reset()
    print(batch.step(step.action_mask.argmax(axis=1)).done.shape)
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True, timeout=300)
    assert "is free under ulimit -v. Use at most" in printed and printed.endswith(",)\n")
