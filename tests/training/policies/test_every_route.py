"""One network makes the same moves however it is seated and however it is stored."""

import contextlib
import json
import shutil
import subprocess

import gymnasium
import numpy as np
import pytest

from mexitrain_env import Batch, Game, load_bot
from mexitrain_env.evaluation import evaluate
from mexitrain_training.policies import as_policy, save_rival
from mexitrain_training.sb3.policy import ScorerPolicy
from mexitrain_training.sb3.vec_env import MexicanTrainVecEnv
from tests.support import ROOT, require

from .networks import SMALL, choices, moves_by_sb3, moves_of, trained_model

pytestmark = pytest.mark.slow

ENV = "mexitrain_env:MexicanTrain-v0"
GAMES, STEPS = 3, 25

# A clip this low cuts many of the numbers in every observation.
MODELS = {
    "scorer": (ScorerPolicy, "features", None),
    "mlp": ("MlpPolicy", "planner", None),
    "normalized scorer": (ScorerPolicy, "planner", {"clip_obs": 1.0}),
    "normalized mlp": ("MlpPolicy", "basic", {"clip_obs": 1.0}),
}


class ByChoose:
    """What every route must agree with: one `choose` at a time."""

    def __init__(self, player):
        self.choose = player.choose


@pytest.fixture(scope="module", params=MODELS)
def model(request):
    return trained_model(*MODELS[request.param])


@pytest.fixture(scope="module")
def players(model, tmp_path_factory):
    """The live model, and then each of its files."""
    with contextlib.chdir(tmp_path_factory.mktemp("files")):
        model.save("v1.2")
        if normalizer := model.get_vec_normalize_env():
            normalizer.save("stats")
        for name in ("mine.onnx", "mine.safetensors"):
            save_rival(model, name)
        from_zip = load_bot("v1.2", normalizer=normalizer and "stats")
        return [as_policy(model), from_zip, load_bot("mine.onnx"), load_bot("mine.safetensors")]


def in_the_single_env(opponent):
    env = gymnasium.make(ENV, rules=SMALL, opponents=opponent)
    seen = [env.reset(seed=1)[0]]
    for _ in range(STEPS):
        observation, _, done, _, _ = env.step(env.unwrapped.action_masks().argmax())
        seen += [observation, env.reset()[0]] if done else [observation]
    return seen


def in_the_vector_env(opponent):
    envs = gymnasium.make_vec(ENV, GAMES, rules=SMALL, opponents=opponent)
    envs.reset(seed=1)
    return [envs.step(envs.unwrapped.action_masks().argmax(1))[0].copy() for _ in range(STEPS)]


def in_the_sb3_env(opponent):
    envs = MexicanTrainVecEnv(GAMES, rules=SMALL, opponents=opponent, seed=1)
    envs.reset()
    return [envs.step(envs.action_masks().argmax(1))[0].copy() for _ in range(STEPS)]


def in_the_arena(player):
    result = evaluate(player, against="greedy", rules=SMALL, matches=8, seed=1)
    return [result.margin, result.win_rate]


@pytest.mark.parametrize("route", [in_the_single_env, in_the_vector_env, in_the_sb3_env, in_the_arena])
def test_in_games(route, players):
    expected = route(ByChoose(players[0]))
    assert not np.array_equal(route("greedy"), expected)
    for player in players:
        np.testing.assert_array_equal(route(player), expected, err_msg=player.name)


def test_by_choose_and_by_scores(model, players):
    games = [Game(SMALL, seed) for seed in range(60)]
    views = [game.view(game.seat) for game in games]
    batch = Batch(SMALL, len(games), skip_forced=False)
    batch.reset(games=games)
    actions = [view.action_of(players[0].choose(view)) for view in views]
    for player in players:
        assert moves_of(player) == moves_by_sb3(model, players[0].observation)
        assert batch.scores(player).argmax(1).tolist() == actions
    assert len({player.checksum for player in players[1:]}) == 1


def test_in_javascript(model):
    save_rival(model, "mine.mjs")
    command = [
        require(shutil.which("node"), "Node"),
        ROOT / "tests/training/export/ask.mjs",
        "mine.mjs",
        "rankMoves",
    ]
    views = json.dumps([view.to_dict() for view in choices()])
    answers = json.loads(subprocess.check_output(command, input=views, text=True, timeout=60))
    policy = as_policy(model)
    for view, answer in zip(choices(), answers, strict=True):
        scores = {one["move"]: one["score"] for one in answer["rankMoves"]}
        assert scores == pytest.approx({str(move): score for move, score in policy.rank(view)}, abs=1e-4)
        assert next(iter(scores)) == str(policy.choose(view))
