import copy
import pickle
import sys
from multiprocessing.reduction import ForkingPickler

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv
from torch import nn

from mexitrain_env import Rules
from mexitrain_env.evaluation import evaluate
from mexitrain_training.policies import MoveScorer, as_policy
from mexitrain_training.sb3.policy import ScorerPolicy
from mexitrain_training.sb3.vec_env import MexicanTrainVecEnv
from tests.game.probes import refused
from tests.support import DATA, TABLES
from tests.training.export.support import views_of

from .networks import (
    PLANNER,
    SMALL,
    choices,
    moves_by_sb3,
    moves_of,
    observed,
    own_network,
    trained_model,
)

pytestmark = pytest.mark.slow  # Most of these train a network first.


class Reversed(MaskableActorCriticPolicy):
    def _get_action_dist_from_latent(self, latent):
        return self.action_dist.proba_distribution(-self.action_net(latent))


class LastLegal(MaskableActorCriticPolicy):
    def _predict(self, observation, deterministic=False, action_masks=None):
        return torch.as_tensor(action_masks).cumsum(1).argmax(1)


def test_it_runs_in_eval_mode_with_no_graph_and_leaves_every_mode_as_it_was():
    network, seen = own_network(), []
    network[0].eval()
    network[3].register_forward_hook(lambda part, _, out: seen.append((part.training, out.requires_grad)))
    modes, policy = [part.training for part in network.modules()], as_policy(network)
    moves_of(policy)
    assert set(seen) == {(False, False)}
    assert [part.training for part in network.modules()] == modes

    network[3].register_forward_hook(lambda *_: 1 / 0)
    with refused("the policy Sequential raised ZeroDivisionError"):
        moves_of(policy)
    assert [part.training for part in network.modules()] == modes


def test_a_module_that_overrides_train_is_told_of_each_switch():
    class Noisy(nn.Linear):
        noise = 1.0

        def train(self, mode=True):
            self.noise = float(mode)
            return super().train(mode)

        def forward(self, observations):
            return super().forward(observations) + self.noise * torch.randn(self.out_features)

    network = nn.Sequential(Noisy(PLANNER.size, PLANNER.actions))
    assert moves_of(as_policy(network)) == moves_of(as_policy(network))
    assert network[0].noise == 1


def test_torchs_own_wrappers_are_removed(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    model, scorer = trained_model(), MoveScorer("features", hidden=[8])
    expected = moves_by_sb3(model)
    model.policy = torch.compile(model.policy, backend="eager")
    assert moves_of(as_policy(model)) == moves_of(as_policy(model.policy)) == expected

    store = torch.distributed.FileStore(str(tmp_path / "store"), 1)
    torch.distributed.init_process_group("gloo", store=store, rank=0, world_size=1)
    try:
        wrapped = torch.compile(nn.parallel.DistributedDataParallel(scorer), backend="eager")
        policy = copy.deepcopy(as_policy(wrapped))
    finally:
        torch.distributed.destroy_process_group()
    assert (policy.name, policy.observation) == ("MoveScorer", "features")
    assert moves_of(policy) == moves_of(as_policy(scorer))


def test_a_live_policy_goes_to_a_worker_process_as_a_snapshot():
    model, options = trained_model(), {"rules": SMALL}  # The worker need not import this module.
    policy = as_policy(model)

    def make():
        return gymnasium.make("mexitrain_env:MexicanTrain-v0", **options)

    def play(envs):
        envs.seed(1)
        envs.reset()
        return [envs.step(np.stack(envs.env_method("action_masks")).argmax(1))[0] for _ in range(20)]

    local, workers = DummyVecEnv([make]), SubprocVecEnv([make], start_method="spawn")
    try:
        local.env_method("set_opponents", copy.deepcopy(policy))
        workers.env_method("set_opponents", policy)
        for weights in model.policy.parameters():
            nn.init.normal_(weights)
        np.testing.assert_array_equal(play(workers), play(local))
    finally:
        workers.close()


def test_a_temperature_samples_from_the_scores():
    network = own_network()
    margins = [
        evaluate(as_policy(network, temperature=temperature), rules=SMALL, matches=8, seed=0).margin
        for temperature in (0.0, 1.0, 1.0)
    ]
    assert margins[0] != margins[1] == margins[2]


@pytest.mark.parametrize("make", [own_network, trained_model])
def test_it_follows_the_live_weights_and_a_copy_does_not(make):
    network = make()
    policy = as_policy(network)
    before, renamed = moves_of(policy), policy.named("renamed")
    copies = [
        copy.deepcopy(policy),
        *(pickle.loads(dump(policy)) for dump in (pickle.dumps, ForkingPickler.dumps)),
    ]
    for weights in getattr(network, "policy", network).parameters():
        nn.init.normal_(weights)
    assert moves_of(renamed) == moves_of(policy) != before
    assert [moves_of(twin) for twin in copies] == [before] * 3


@pytest.mark.parametrize("dtype", [torch.float64, torch.float16, torch.bfloat16])
def test_it_runs_in_the_networks_own_dtype(dtype):
    view = choices()[0]
    expected, found = (dict(as_policy(own_network().to(kind)).rank(view)) for kind in (torch.float32, dtype))
    assert found == pytest.approx(expected, abs=0.02)


def test_the_observations_go_to_the_networks_own_device():
    class Elsewhere(nn.Linear):
        def forward(self, observations):
            assert observations.device == self.weight.device
            return torch.ones(super().forward(observations).shape)

    assert moves_of(as_policy(Elsewhere(PLANNER.size, PLANNER.actions, device="meta")))


@pytest.mark.parametrize(
    ("policy", "observation", "normalize"),
    [
        ("MlpPolicy", "history", None),
        ("MlpPolicy", "basic", {"clip_obs": 1.0}),
        (ScorerPolicy, "features", None),
        (Reversed, "planner", None),
        (LastLegal, "planner", None),
    ],
)
def test_a_model_plays_as_sb3_predicts(policy, observation, normalize):
    model = trained_model(policy, observation, normalize)
    player = as_policy(model)
    assert (player.observation, player.recorded_rules) == (observation, SMALL)
    assert moves_of(player) == moves_by_sb3(model, observation)


def test_a_network_for_another_table_or_observation_is_refused_before_any_game():
    with refused("mine raised...(n, 1688)...Its first layer fits the planner observation of 2 players"):
        gymnasium.make_vec(
            "mexitrain_env:MexicanTrain-v0", 2, opponents=as_policy(own_network(), name="mine")
        )
    with refused("Linear returned the shape (2, 5)...scores of shape (n, 24)"):
        evaluate(as_policy(nn.Linear(PLANNER.size, 5)), rules=SMALL)
    with refused("its forward returned a tuple...needs initial_state="):
        evaluate(as_policy(nn.GRU(PLANNER.size, PLANNER.actions)), rules=SMALL)
    with refused("MoveScorer reads the features observation, but was given the planner observation"):
        evaluate(as_policy(nn.Sequential(MoveScorer("features"))), rules=SMALL)
    with refused("MaskablePPO: it reads the observation of 2 players...this table has 4"):
        evaluate(as_policy(trained_model()), rules=Rules())


def test_bad_arguments_are_refused():
    model = trained_model(normalize={})
    envs = model.get_env()
    for reason, call in {
        "must be a torch module or a MaskablePPO model": lambda: as_policy("model.zip"),
        "unknown observation 'plan'": lambda: as_policy(own_network(), "plan"),
        "reads the planner observation, not 'basic'": lambda: as_policy(model, "basic"),
        "reads the features observation, not 'planner'": lambda: as_policy(
            MoveScorer("features"), normalizer=envs
        ),
        "normalizer must be a VecNormalize": lambda: as_policy(model, normalizer=envs.venv),
        "PPO is not MaskablePPO...Policy": lambda: as_policy(PPO("MlpPolicy", envs, n_steps=16)),
        "has no recurrent state": lambda: as_policy(model, initial_state=np.zeros(4)),
        "temperature must be a finite number": lambda: as_policy(model, temperature=-1),
        "a row for each move, not 'basic'": lambda: MoveScorer("basic"),
        "hidden must list": lambda: MoveScorer(hidden=64),
        "which the basic observation lacks": lambda: trained_model(ScorerPolicy, "basic"),
        "always ReLU": lambda: trained_model(ScorerPolicy, activation_fn=nn.Tanh),
        "the env: has 2 actions": lambda: MaskablePPO(ScorerPolicy, "CartPole-v1"),
    }.items():
        with refused(reason):
            call()


@pytest.mark.parametrize("kind", ["planner", "features"])
def test_a_move_scorer_runs_only_the_legal_rows_at_any_table(kind):
    scorer, rows = MoveScorer(kind, hidden=[8]), []
    scorer.scorer.register_forward_hook(lambda _, inputs, __: rows.append(len(inputs[0])))
    for rules in TABLES[:3]:
        observations, masks = observed(views_of(rules, 50), kind)
        scores = scorer(torch.from_numpy(observations))
        assert rows[-1] == masks.sum()
        assert np.array_equal(scores.softmax(1) > 0, masks)
        stacked = scorer(torch.from_numpy(observations).unflatten(0, (5, 10)))
        torch.testing.assert_close(stacked.flatten(0, 1), scores)
        torch.testing.assert_close(scorer(torch.from_numpy(observations[7])), scores[7])


def test_a_move_scorers_inputs_are_decorrelated():
    whitened = MoveScorer("features").scorer
    observations, masks = observed(views_of(Rules(), 1000, with_a_choice=True), "features")
    rows = observations[:, -masks.shape[1] * whitened.width :].reshape(*masks.shape, -1)[masks != 0]
    inputs = (rows - whitened.mean.numpy()) @ whitened.whitening.numpy().T
    assert np.linalg.eigvalsh(np.cov(inputs.T)).max() < 4
    assert np.linalg.eigvalsh(np.cov((rows / rows.std(0).clip(0.1)).T)).max() > 10


def test_a_scorer_policy_takes_sb3s_options_and_saves_as_sb3s_do():
    model = trained_model(ScorerPolicy, net_arch=[8, 4], optimizer_class=torch.optim.SGD)
    assert type(model.policy.optimizer) is torch.optim.SGD
    assert [len(biases) for _, biases in model.policy.to_model(SMALL).layers] == [8, 4, 1]
    model.save("model")
    model.policy.save("policy")
    for loaded in (MaskablePPO.load("model"), ScorerPolicy.load("policy")):
        assert moves_of(as_policy(loaded)) == moves_by_sb3(model)


@pytest.mark.skipif(np.__version__ < "2", reason="SB3 cannot unpickle what NumPy 2 saved with NumPy 1")
def test_the_first_releases_scorer_policy_loads_in_sb3_and_trains_on():
    envs = MexicanTrainVecEnv(2, rules=SMALL)
    model = MaskablePPO.load(DATA / "formats" / "sb3-v1-scorer.zip", envs)
    before = model.policy.to_model(SMALL).checksum
    assert before.startswith("c0cf76393a63")
    assert model.learn(32).policy.to_model(SMALL).checksum != before
