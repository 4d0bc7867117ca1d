import json
from pathlib import Path

import onnx
import onnxruntime
import pytest
import torch
from torch import nn

from mexitrain_env import Rules, load_bot
from mexitrain_env.evaluation import evaluate
from mexitrain_training.policies import MoveScorer, as_policy, save_rival, saving
from mexitrain_training.sb3.vec_env import MexicanTrainVecEnv
from tests.game.probes import refused
from tests.training.export.support import views_of

from .networks import PLANNER, SMALL, moves_by_sb3, moves_of, own_network, trained_model
from .test_torch_policy import Reversed


class Reshaping(nn.Module):
    def forward(self, scores):
        return scores.view(len(scores), -1)


class ByBatchSize(nn.Linear):
    def forward(self, observations):
        return super().forward(observations) * (1 if len(observations) > 1 else -1)


@pytest.mark.slow
def test_any_module_is_written_as_onnx_and_left_as_it_was():
    network = own_network().append(torch.compile(Reshaping(), backend="eager")).double()
    save_rival(network, Path("new", "mine.onnx"), rules=SMALL)
    assert network.training and network[0].weight.dtype == torch.float64

    player, live = load_bot("new/mine.onnx"), as_policy(network[:-1])
    assert moves_of(player) == moves_of(live)
    assert len({evaluate(one, rules=SMALL, matches=8, seed=0).margin for one in (player, live)}) == 1

    stored = onnxruntime.InferenceSession("new/mine.onnx").get_modelmeta().custom_metadata_map
    described = {key: json.loads(value) for key, value in stored.items()}
    assert (described["observation"], described["rules"]) == ("planner", SMALL.to_dict())
    assert (described["features"], described["checksum"]) == (list(PLANNER.slices), player.checksum)
    assert b".py" not in Path("new/mine.onnx").read_bytes()
    file = onnx.load("new/mine.onnx")
    onnx.checker.check_model(file, full_check=True)
    assert (file.ir_version, file.opset_import[0].version) == (8, 18)


@pytest.mark.slow
def test_a_trusted_zip_is_exported_with_its_statistics(cli):
    model = trained_model(Reversed, normalize={"clip_obs": 1.0})
    model.save("model")
    model.get_env().save("stats.pkl")
    export = ["export", "model.zip", "--normalizer", "stats.pkl"]
    assert "--trust" in cli(*export, "--format", "onnx", status=1).stderr
    assert "a custom policy class, so it cannot be written as js" in (
        cli(*export, "--trust", "--format", "js", status=1).stderr
    )
    cli(*export, "--trust", "--format", "onnx")
    assert moves_of(load_bot("model.onnx")) == moves_by_sb3(model)


@pytest.mark.slow
def test_an_export_that_would_play_otherwise_replaces_nothing():
    Path("mine.onnx").write_text("old")
    with refused(
        "ByBatchSize: cannot be written as ONNX: its export gives scores that are...module:attribute"
    ):
        save_rival(ByBatchSize(PLANNER.size, PLANNER.actions), "mine.onnx", rules=SMALL)
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"mine.onnx": "old"}


def test_a_move_scorer_is_a_rival_for_any_table(cli):
    Path("nets.py").write_text(
        "from mexitrain_training.policies import *\n"
        "scorer = MoveScorer('features', hidden=[8])\n"
        "mine = as_policy(scorer)\n"
    )
    cli("export", "nets:mine")
    assert (
        "being read"
        in cli("export", "nets:mine", "--out", "nets.py", "--format", "js", "--force", status=1).stderr
    )
    live, saved = load_bot("nets:mine"), load_bot("mine.safetensors")
    assert saved.is_compiled
    for view in [*views_of(Rules(), 50), *views_of(SMALL, 50)]:
        assert dict(saved.rank(view)) == pytest.approx(dict(live.rank(view)), abs=1e-5)


@pytest.mark.parametrize("rules", [Rules(2, 2, hand_size=2), Rules(4, 3, hand_size=2, knock=True)])
def test_a_move_scorer_for_the_full_observation_is_written_at_a_tiny_set(rules):
    scorer = torch.compile(MoveScorer("full", hidden=[8]), backend="eager")
    for path in ("mine.safetensors", "mine.onnx"):
        save_rival(scorer, path, rules=rules)
        live, saved = as_policy(scorer), load_bot(path)
        assert saved.recorded_rules == rules and saved.is_compiled
        for view in views_of(rules, 20):
            assert dict(saved.rank(view)) == pytest.approx(dict(live.rank(view)), abs=1e-5)


def test_a_model_is_written_with_the_rules_of_its_env():
    model = trained_model()
    save_rival(model, "mine.safetensors")
    assert load_bot("mine.safetensors").recorded_rules == SMALL
    other = Rules(2, 6, knock=True)
    model.set_env(MexicanTrainVecEnv(4, rules=other))
    assert as_policy(model).recorded_rules == other


def test_what_cannot_be_written_is_refused(monkeypatch):
    monkeypatch.setattr(saving, "MAX_ONNX_BYTES", 1000)
    hooked, broken = MoveScorer(), own_network()
    hooked.register_forward_hook(lambda _, __, scores: -scores)
    nn.init.constant_(broken[0].bias, torch.nan)
    for reason, (network, path, keywords) in {
        "must end in one of .safetensors": (own_network(), "mine.pt", {}),
        "is not a MoveScorer...Use .onnx": (own_network(), "mine.safetensors", {}),
        "does more than its layers do": (hooked, "mine.js", {}),
        "wider than 1024": (MoveScorer(hidden=[1025]), "mine.js", {}),
        "this MLP reads the history one...move service": (
            trained_model(observation="history"),
            "mine.js",
            {},
        ),
        "fits the planner observation of 2 players...rules=": (own_network(), "mine.onnx", {"rules": None}),
        "rules must be a Rules object": (own_network(), "mine.onnx", {"rules": 2}),
        "returned NaN": (broken, "mine.onnx", {}),
        "over the limit of 1,000 bytes": (own_network(), "mine.onnx", {}),
        "is a policy already": (as_policy(own_network()), "mine.onnx", {"observation": "basic"}),
    }.items():
        with refused(reason):
            save_rival(network, path, **{"rules": SMALL} | keywords)
    assert not list(Path().iterdir())


def test_a_policy_that_samples_is_saved_and_says_how_to_get_its_temperature_back():
    policy = as_policy(MoveScorer(), temperature=0.5)
    with pytest.warns(UserWarning, match="load it with temperature=0.5"):
        save_rival(policy, "mine.safetensors")
    loaded = load_bot("mine.safetensors", temperature=0.5)
    assert len({evaluate(one, rules=SMALL, matches=4).margin for one in (policy, loaded)}) == 1
