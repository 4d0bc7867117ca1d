import dataclasses
import json

import numpy as np
import onnx
import onnxruntime
import pytest

from mexitrain_env import Game, MexitrainError, Rules, load_bot
from mexitrain_env.bots.compiled import CompiledBot
from mexitrain_env.bots.loading import load_model
from mexitrain_env.bots.network_policy import bot_of
from mexitrain_env.bots.onnx import model_to_onnx
from mexitrain_training.export import network_inputs
from tests.support import DATA, untrained_model
from tests.training.export.support import RIVALS, views_for

NORMALIZED = load_model(DATA / "formats" / "rival-v2-normalized.safetensors")
ALL = RIVALS | {
    "champion": load_model("champion"),
    "full at a tiny set": untrained_model(0, "full", Rules(2, 3, hand_size=3)),
    "normalized scorer": NORMALIZED,
    "normalized mlp": dataclasses.replace(
        untrained_model(0, "planner", NORMALIZED.rules), normalizer=NORMALIZED.normalizer
    ),
}


@pytest.mark.parametrize("rival", ALL.values(), ids=ALL)
def test_onnxruntime_gives_the_rivals_scores(rival):
    bot, session = bot_of("mine", rival), onnxruntime.InferenceSession(model_to_onnx(rival))
    for view in views_for(rival, 300):
        (scores,) = session.run(["scores"], {"inputs": network_inputs(bot, view)})
        moves, expected = view.legal_moves(), dict(bot.rank(view))
        if rival.layout:
            scores = scores[0, [view.action_of(move) for move in moves]]
        np.testing.assert_allclose(scores, [expected[move] for move in moves], atol=1e-4)


def test_the_metadata_names_the_features_in_order():
    rival = RIVALS["some_features"]
    metadata = onnxruntime.InferenceSession(model_to_onnx(rival)).get_modelmeta().custom_metadata_map
    assert json.loads(metadata["features"]) == ["pips_shed", "legal", "hurried_gain", "chain_loss"]
    assert json.loads(metadata["checksum"]) == rival.checksum
    assert json.loads(metadata["export_version"]) == 1
    file = onnx.load_model_from_string(model_to_onnx(rival))
    onnx.checker.check_model(file, full_check=True)
    assert (file.ir_version, file.opset_import[0].version) == (7, 13)


def test_network_inputs_refuses_what_has_none():
    game = Game(seed=0)
    with pytest.raises(MexitrainError, match="has no network"):
        network_inputs(load_bot("greedy"), game.view(0))
    with pytest.raises(MexitrainError, match="seat 0's turn"):
        network_inputs(CompiledBot("any", RIVALS["move_scorer"]), game.view(1))
    with pytest.raises(MexitrainError, match="2 players"):
        network_inputs(CompiledBot("flat", RIVALS["basic"]), game.view(0))
