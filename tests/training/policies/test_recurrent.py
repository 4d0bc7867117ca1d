"""One recurrent network makes the same moves by every route, as a plain loop over one seat does."""

import copy
import pickle

import gymnasium
import numpy as np
import onnxruntime
import pytest
import torch
from torch import nn

from mexitrain_env import Batch, Game, Policy, Rules, SeatedBot, load_bot
from mexitrain_env.encoding.layout import Layout
from mexitrain_env.evaluation import evaluate
from mexitrain_training.policies import as_policy, save_rival
from mexitrain_training.sb3.vec_env import MexicanTrainVecEnv
from tests.game.probes import refused

pytestmark = pytest.mark.slow

RULES, LAYOUT = Rules(players=3, max_pip=6, rounds=3), Layout("full", 3, 6)
ENV, TABLE = "mexitrain_env:MexicanTrain-v0", {"rules": RULES, "episode": "match"}
FIRST = torch.linspace(-1, 1, 16).reshape(2, 8)


class Lstm(nn.Module):
    """Its scores depend on the state so strongly that a wrong state changes its moves."""

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.cell, self.score = nn.LSTMCell(LAYOUT.size, 8), nn.Linear(16, LAYOUT.actions, bias=False)

    def forward(self, observations, state):
        new = torch.stack(self.cell(observations, (state[:, 0], state[:, 1])), 1)
        return self.score((state + new).flatten(1)), new


class ByHand:
    """The reference: one seat's network and state, with none of the package's bookkeeping."""

    def __init__(self, reset_state):
        self.network, self.each_round = Lstm(), reset_state == "round"
        self.reseed(None)

    def reseed(self, _seed):
        self.state, self.round = FIRST[None], None

    @torch.no_grad()
    def choose(self, view):
        if len(view.legal_moves()) == 1:
            return view.legal_moves()[0]
        if self.each_round and view.round != self.round:
            self.state, self.round = FIRST[None], view.round
        observation, mask = view.observe("full")
        scores, self.state = self.network(torch.tensor(observation)[None], self.state)
        return view.move_of(np.where(mask, scores[0], -np.inf).argmax())


@pytest.fixture(scope="module", params=["round", "match"])
def reset_state(request):
    return request.param


@pytest.fixture(scope="module")
def path(reset_state, tmp_path_factory):
    path = tmp_path_factory.mktemp("files") / "mine.onnx"
    save_rival(Lstm(), path, "full", rules=RULES, initial_state=FIRST, reset_state=reset_state)
    return path


@pytest.fixture(scope="module")
def players(reset_state, path):
    network, options = Lstm(), {"initial_state": FIRST, "reset_state": reset_state}
    live = as_policy(network, "full", **options)

    def function(observations, _masks, state):
        return network(torch.tensor(observations), torch.tensor(state))

    return [Policy(function, "full", **options), live, pickle.loads(pickle.dumps(live)), load_bot(path)]


def in_evaluation(player):
    lineups = (player, "greedy"), ("greedy", player)
    return [evaluate(*lineup, rules=RULES, matches=6, seed=1).margin for lineup in lineups]


def in_the_single_env(player):
    env = gymnasium.make(ENV, opponents=player, **TABLE)
    seen = [env.reset(seed=1)[0]]
    for _ in range(15):
        observation, _, done, _, _ = env.step(env.unwrapped.action_masks().argmax())
        seen += [observation, env.reset()[0]] if done else [observation]
    return seen


def in_a_vector_env_that_is_copied_midway(player):
    envs, seen = gymnasium.make_vec(ENV, 3, opponents=player, **TABLE), []
    envs.reset(seed=1)
    for step in range(15):
        envs = copy.deepcopy(envs) if step == 4 else envs
        seen.append(envs.step(envs.unwrapped.action_masks().argmax(1))[0].copy())
    return seen


def in_the_sb3_env(player):
    envs = MexicanTrainVecEnv(3, opponents=player, seed=1, **TABLE)
    envs.reset()
    return [envs.step(envs.action_masks().argmax(1))[0].copy() for _ in range(15)]


def in_games_that_are_saved_and_resumed(player):
    """As the terminal and the browser seat a player. The reference cannot be resumed, so it plays on."""
    moves = []
    for seed in range(3):
        game, seats = Game(RULES, seed), [SeatedBot(player, seat) for seat in range(3)]
        while not game.over:
            if len(moves) % 23 == 0 and isinstance(player, Policy):
                game.save("game.json")
                game, seats = Game.load("game.json"), [SeatedBot(player, seat) for seat in range(3)]
            moves.append(str(seats[game.seat].choose(game)))
            game.play(moves[-1])
    return moves


@pytest.mark.parametrize(
    "route",
    [
        in_evaluation,
        in_the_single_env,
        in_a_vector_env_that_is_copied_midway,
        in_the_sb3_env,
        in_games_that_are_saved_and_resumed,
    ],
)
def test_every_route(route, players, reset_state):
    expected = route(ByHand(reset_state))
    assert not np.array_equal(route(ByHand("match" if reset_state == "round" else "round")), expected)
    for player in players:
        np.testing.assert_array_equal(route(player), expected, err_msg=player.name)


def test_as_a_teacher_that_is_given_by_its_path(path, reset_state):
    batch, seats = (
        Batch(RULES, 1, episode="match", skip_forced=False),
        [ByHand(reset_state) for _ in range(3)],
    )
    game = Game(RULES, seed=1)
    batch.reset(games=[game])
    for _ in range(40):
        view, actions = game.view(game.seat), batch.scores(path).argmax(1)
        assert view.move_of(actions[0]) == seats[game.seat].choose(view)
        batch.step(actions)
        game.play(view.move_of(actions[0]))


def test_a_snapshot_and_its_live_network_are_separate_teachers():
    network, batch = Lstm(), Batch(RULES, 4)
    live = as_policy(network, "full", initial_state=FIRST)
    snapshot, alone = copy.deepcopy(live), as_policy(Lstm(), "full", initial_state=FIRST)
    nn.init.normal_(network.cell.weight_ih)
    batch.reset(seed=1)
    for _ in range(8):
        np.testing.assert_array_equal(scores := batch.scores(snapshot), batch.scores(alone))
        batch.scores(live)
        batch.step(scores.argmax(1))


def test_the_file_has_the_state_as_an_input_and_an_output(path):
    session = onnxruntime.InferenceSession(path)
    assert {one.name: one.shape[1:] for one in (*session.get_inputs(), *session.get_outputs())} == {
        "inputs": [LAYOUT.size],
        "state": [2, 8],
        "scores": [LAYOUT.actions],
        "next_state": [2, 8],
    }


@pytest.mark.parametrize("dtype", [torch.float64, torch.bfloat16])
def test_the_state_goes_to_the_networks_dtype(dtype):
    game = Game(RULES, seed=0)
    expected, found = (
        dict(SeatedBot(as_policy(Lstm().to(kind), "full", initial_state=FIRST), game.seat).advise(game).moves)
        for kind in (torch.float32, dtype)
    )
    assert found == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda scores, state: scores, "must return two tensors"),
        (lambda scores, state: (scores, tuple(state.unbind(1))), "Stack an LSTM's two states"),
        (lambda scores, state: (scores, state[:, 0]), "of shape"),
        (lambda scores, state: (scores, state * torch.nan), "NaN"),
    ],
)
def test_a_bad_state_is_refused_in_play_and_in_export(spoil, reason):
    network = Lstm()
    network.register_forward_hook(lambda _, __, returned: spoil(*returned))
    player = as_policy(network, "full", "mine", initial_state=FIRST)
    for route in (lambda: evaluate(player, rules=RULES), lambda: save_rival(player, "a.onnx", rules=RULES)):
        with refused(f"the policy mine...{reason}"):
            route()


def test_only_onnx_holds_a_state():
    with refused("Use .onnx"):
        save_rival(Lstm(), "mine.safetensors", "full", rules=RULES, initial_state=FIRST)
    with refused("needs initial_state="):
        save_rival(Lstm(), "mine.onnx", "full", rules=RULES)
