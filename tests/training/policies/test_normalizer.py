"""Zips that were trained under VecNormalize, and the files that hold its statistics."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest

from mexitrain_env import load_bot
from mexitrain_env.evaluation import evaluate
from mexitrain_training.sb3.statistics import statistics_of
from tests.game.fuzzing import damage, fuzz
from tests.game.probes import refused
from tests.training.sb3.test_zip_file import Contrary, Trap

from .networks import SMALL, choices, moves_by_sb3, moves_of, observed, trained_model

EVAL = ["eval", "model.zip", "--players", 2, "--max-pip", 6, "--rounds", 1, "--matches", 4, "--json"]


def saved(policy="MlpPolicy", **normalize):
    model = trained_model(policy, "basic", normalize)
    model.save("model")
    model.get_env().save("stats.pkl")
    return model


@pytest.mark.parametrize("policy", ["MlpPolicy", Contrary])
def test_a_zip_without_its_statistics_says_so_and_with_them_plays_as_trained(policy, caplog):
    model = saved(policy)
    bare = load_bot("model.zip", trust=True)
    assert caplog.text.count("model.zip was trained under VecNormalize") == 1
    assert bare.notes[0] in evaluate(bare, rules=SMALL, matches=4).conditions.notes
    assert moves_of(bare) != moves_by_sb3(model, "basic")

    caplog.clear()
    for normalizer in ("stats.pkl", Path("stats.pkl"), model.get_env()):
        whole = load_bot("model.zip", trust=True, normalizer=normalizer)
        assert (whole.notes, caplog.text) == ((), "")
        assert moves_of(whole) == moves_by_sb3(model, "basic")
        assert whole.checksum != bare.checksum


def test_the_commands_warn_on_stderr_and_take_the_statistics(cli, monkeypatch):
    monkeypatch.setattr("logging.root.handlers", [])  # pytest's
    model = saved()
    bare, whole = cli(*EVAL), cli(*EVAL, "--normalizer", "stats.pkl")
    assert "--normalizer" in bare.stderr
    assert "VecNormalize" in json.dumps(json.loads(bare.stdout))
    assert "VecNormalize" not in whole.output
    assert "--normalizer" in cli("export", "model.zip").stderr

    export = ["export", "model.zip", "--normalizer", "stats.pkl", "--force"]
    assert "being read" in cli(*export, "--format", "js", "--out", "stats.pkl", status=1).stderr
    cli(*export)
    assert moves_of(load_bot("model.safetensors")) == moves_by_sb3(model, "basic")


def test_scaling_only_the_rewards_needs_no_statistics():
    model = saved(norm_obs=False)
    for player in (load_bot("model.zip"), load_bot("model.zip", normalizer="stats.pkl")):
        assert (moves_of(player), player.notes) == (moves_by_sb3(model, "basic"), ())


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
        ("is not a whole VecNormalize file", whole[:-1]),
        ("is not a whole VecNormalize file", pickle.dumps(Trap())),
        ("is not a whole VecNormalize file", Path("model.zip").read_bytes()),
        ("has statistics for the planner observation...the network reads the basic", pickle.dumps(other)),
        ("its normalizer must have a finite mean and a positive spread", pickle.dumps(envs)),
    ]:
        Path("stats.pkl").write_bytes(content)
        with refused(f"stats.pkl: {reason}"):
            load_bot("model.zip", normalizer="stats.pkl")
    with refused("none.pkl: cannot be read"):
        load_bot("model.zip", normalizer="none.pkl")
    assert not Path("sprung").exists()


def test_fuzzing_the_reader():
    saved()
    whole = Path("stats.pkl").read_bytes()

    def read_statistics(rng):
        content = bytearray(damage(rng, whole) if rng.random() < 0.3 else whole)
        if content:
            content[rng.randrange(len(content))] ^= 1 << rng.randrange(8)
        Path("stats.pkl").write_bytes(content)
        if statistics := statistics_of("stats.pkl", None):
            assert statistics.now().mean.shape == (statistics.layout.size,)

    fuzz(read_statistics, 200)
