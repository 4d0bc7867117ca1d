import base64
import io
import json
import pickle
import random
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import gymnasium
import pytest
import torch
from sb3_contrib import QRDQN, TRPO, MaskablePPO, RecurrentPPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.callbacks import CheckpointCallback
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import FlattenExtractor

from mexitrain_env import MexitrainError, Rules, load_bot
from mexitrain_env.bots.loading import load_model
from mexitrain_env.bots.model_file import write_model
from mexitrain_env.evaluation import evaluate
from mexitrain_training.sb3 import zip_file
from tests.bots.test_model_file import FORMATS, assert_plays_as_recorded
from tests.evaluation.players import SHORT
from tests.game.fuzzing import fuzz, mutate
from tests.game.probes import refused

pytestmark = pytest.mark.slow  # Most of these train a network first.


class Contrary(MaskableActorCriticPolicy):
    """The stock weights, used in another way."""

    def extract_features(self, *arguments):
        return -super().extract_features(*arguments)


class Unmasked(ActorCriticPolicy):
    """A custom policy for plain PPO."""


class Doubling(FlattenExtractor):
    def forward(self, observations):
        return 2 * super().forward(observations)


class Trap:
    """Unpickling it leaves a file behind."""

    def __reduce__(self):
        return Path.touch, (Path("sprung"),)


def make_env(**settings):
    return gymnasium.make("mexitrain_env:MexicanTrain-v0", opponents="greedy", **settings)


def saved_model(env=None, policy="MlpPolicy", **policy_kwargs):
    model = MaskablePPO(
        policy, env or make_env(), policy_kwargs=policy_kwargs, n_steps=32, batch_size=32, n_epochs=1, seed=0
    )
    model.learn(32).save("model.zip")
    return model


def assert_same_moves(player, model, env):
    observation, _ = env.reset(seed=1)
    for _ in range(60):
        action, _ = model.predict(observation, action_masks=env.unwrapped.action_masks(), deterministic=True)
        game = env.unwrapped.game
        if not game.over:
            view = game.view(game.seat)
            assert player.choose(view) == view.move_of(action)
        observation, _, done, _, _ = env.step(action)
        if done:
            observation, _ = env.reset()


def rewrite(**members):
    with zipfile.ZipFile("model.zip") as archive:
        contents = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile("model.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in (contents | members).items():
            if content is not None:
                archive.writestr(name, content)


def stored_data():
    with zipfile.ZipFile("model.zip") as archive:
        return json.loads(archive.read("data"))


def torch_bytes(value):
    file = io.BytesIO()
    torch.save(value, file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("table", "options"),
    [
        ({}, {}),
        (
            {"observation": "basic", "players": 3, "max_pip": 9, "knock": True},
            {"activation_fn": torch.nn.ReLU},
        ),
        (
            {"players": 2},
            {"net_arch": {"pi": [24, 16, 8, 8, 8, 8], "vf": [4]}, "optimizer_class": torch.optim.SGD},
        ),
        ({"players": 6, "max_pip": 6, "hand_size": 4}, {"net_arch": [], "share_features_extractor": False}),
        ({"observation": "full", "players": 2, "max_pip": 3, "hand_size": 3}, {"net_arch": [8]}),
    ],
)
def test_a_stock_model_converts_to_a_rival_that_picks_the_same_moves(table, options):
    env = make_env(episode="match", **table)
    model = saved_model(env, **options)
    rival = load_model("model.zip")
    assert (rival.observation, rival.rules) == (table.get("observation", "planner"), env.unwrapped.rules)
    assert rival.provenance["steps"] == 32
    write_model("exported.safetensors", rival)
    assert_same_moves(load_bot("exported.safetensors"), model, env)


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("sb3-v1-scorer", None),
        ("sb3-v2-scorer", None),
        ("sb3-v3-recorded", Rules(2, 6, rounds=2, knock=True)),
    ],
)
def test_every_stored_zip_loads_under_any_name_and_plays_the_same_moves(name, rules):
    player = load_bot(shutil.copy(FORMATS / f"{name}.zip", "mine.onnx"))
    assert player.recorded_rules == rules
    assert_plays_as_recorded(player, name)


@pytest.mark.parametrize("policy", ["MlpPolicy", Contrary])
def test_a_zip_records_its_rules_and_observation_and_loads_without_its_suffix(policy):
    rules = Rules(2, 6, knock=True)
    model = saved_model(make_env(rules=rules, observation="history"), policy)
    player = load_bot("model", trust=True)
    assert (player.recorded_rules, player.observation) == (rules, "history")

    model.action_space = make_env(players=2, max_pip=6, observation="history").action_space
    model.save("model")
    assert load_bot(Path("model"), trust=True).recorded_rules == Rules(2, 6)


@pytest.mark.parametrize("policy", ["MlpPolicy", Contrary])
def test_a_zip_that_was_saved_under_torch_compile_loads(policy):
    env = make_env(observation="basic")
    model = saved_model(env, policy)
    model.policy = torch.compile(model.policy, backend="eager")
    model.save("model")
    assert_same_moves(load_bot("model.zip", trust=policy is Contrary), model, env)


def test_a_checkpoint_callbacks_folder_is_its_newest_model_and_has_a_learning_curve(cli):
    model = MaskablePPO("MlpPolicy", make_env(observation="basic"), n_steps=32, batch_size=32, n_epochs=1)
    model.learn(128, callback=CheckpointCallback(64, "logs"))
    first, last = (load_bot(f"logs/rl_model_{steps}_steps").checksum for steps in (64, 128))
    assert load_bot("logs").checksum == last != first
    curve = cli("eval", "logs", "--all-checkpoints", "--rounds", 1, "--matches", 4, "--json").stdout
    assert 0 <= curve.find(first) < curve.find(last)


def test_fuzzing_the_record(stock):
    Path("model.zip").write_bytes(stock[0])
    data = stored_data()

    def read_record(rng):
        record = mutate(rng, {"mexitrain": data["action_space"]["mexitrain"], "other": 0, "more": 0})
        rewrite(data=json.dumps(data | {"action_space": data["action_space"] | record}))
        player = load_bot("model.zip")
        assert (player.observation, player.recorded_rules.players) == ("basic", 4)

    fuzz(read_record, 40)


def test_nothing_in_a_stock_model_is_unpickled_even_with_trust(cli):
    saved_model()
    before = cli("eval", "model.zip", "--quick", "--matches", 8, "--json").stdout
    data = stored_data()
    for name, value in data.items():
        if name != "policy_class" and isinstance(value, dict) and ":serialized:" in value:
            value[":serialized:"] = base64.b64encode(pickle.dumps(Trap())).decode()
    rewrite(data=json.dumps(data), **{"policy.optimizer.pth": torch_bytes(Trap())})
    assert cli("eval", "model.zip", "--quick", "--matches", 8, "--json", "--trust").stdout == before
    assert not Path("sprung").exists()
    pickle.loads(pickle.dumps(Trap()))
    assert Path("sprung").exists(), "the trap works"


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"policy": Contrary}, "a custom policy class"),
        ({"features_extractor_class": Doubling}, "a custom features extractor"),
        ({"activation_fn": torch.nn.ELU}, "an activation other than Tanh or ReLU"),
        ({"net_arch": [4, 1025]}, "wider than 1024"),
    ],
)
def test_anything_custom_needs_trust_and_then_plays_as_sb3_does(settings, said, cli):
    env = make_env(observation="basic" if "policy" in settings else "planner")
    model = saved_model(env, **settings)
    assert said in (refusal := cli("eval", "model.zip", status=1).stderr) and "--trust" in refusal
    assert_same_moves(load_bot("model.zip", trust=True), model, env)
    data = json.loads(cli("eval", "model.zip", "--trust", "--rounds", 1, "--matches", 4, "--json").stdout)
    assert len(data["bot"]["checksum"]) == 64


@pytest.mark.parametrize("policy", ["MlpPolicy", Contrary])
def test_a_model_for_another_table_is_refused(policy):
    saved_model(make_env(players=3), policy)
    with pytest.raises(
        MexitrainError, match=r"model.zip: .* 3 players with a double-12 set, but this table has 4"
    ):
        evaluate("model.zip", rules=SHORT, trust=True)


def test_a_model_for_another_observation_or_game_is_refused():
    saved_model(
        gymnasium.wrappers.FlattenObservation(
            gymnasium.wrappers.FrameStackObservation(make_env(observation="basic"), 2)
        )
    )
    with pytest.raises(
        MexitrainError, match=r"shape \[656\], but .* 328 for the basic observation of 4 players"
    ):
        load_bot("model.zip")
    MaskablePPO("MlpPolicy", "CartPole-v1").save("model.zip")
    with pytest.raises(MexitrainError, match=r"has 2 actions, which fits no table"):
        load_bot("model.zip")


@pytest.mark.parametrize(
    ("algorithm", "policy", "settings"),
    [
        (PPO, "MlpPolicy", {}),
        (PPO, Unmasked, {}),
        (A2C, "MlpPolicy", {}),
        (TRPO, "MlpPolicy", {}),
        (DQN, "MlpPolicy", {"buffer_size": 1}),
        (QRDQN, "MlpPolicy", {"buffer_size": 1}),
        (RecurrentPPO, "MlpLstmPolicy", {}),
    ],
)
def test_another_algorithm_is_refused(algorithm, policy, settings):
    small = {"net_arch": []} | ({"lstm_hidden_size": 2} if algorithm is RecurrentPPO else {})
    env = make_env(observation="basic", players=2, max_pip=6)
    algorithm(policy, env, policy_kwargs=small, **settings).save("model")
    with refused("model.zip: its algorithm is not MaskablePPO...mexitrain_env.Policy"):
        load_bot("model.zip", trust=True)


def test_loading_with_trust_leaves_the_callers_random_streams_alone():
    saved_model(make_env(observation="basic"), Contrary)
    random.seed(123)
    before = random.getstate()
    load_bot("model.zip", trust=True)
    assert random.getstate() == before


@pytest.fixture(scope="module")
def stock():
    model, file = MaskablePPO("MlpPolicy", make_env(observation="basic"), n_steps=64), io.BytesIO()
    model.save(file)
    return file.getvalue(), model.policy.state_dict()


def weights(changes):
    return lambda state: rewrite(**{"policy.pth": torch_bytes(dict(state) | changes)})


def trapped_class(_state):
    data = stored_data()
    data["policy_class"][":serialized:"] = base64.b64encode(pickle.dumps(Trap())).decode()
    rewrite(data=json.dumps(data))


DAMAGE = {
    "cut off": (lambda _: Path("model.zip").write_bytes(Path("model.zip").read_bytes()[:9000]), "cut off"),
    "text": (lambda _: Path("model.zip").write_text("hello"), "of another kind"),
    "torch's own": (lambda state: torch.save(state, "model.zip"), "was written by torch.*as_policy"),
    "no weights": (lambda _: rewrite(**{"policy.pth": None}), "not a whole MaskablePPO model"),
    "data is a list": (lambda _: rewrite(data="[]"), "not a whole MaskablePPO model"),
    "huge when unpacked": (lambda _: rewrite(padding=bytes(3_000_000)), "over 2 MB unpacked"),
    "code in the weights": (weights({"action_net.bias": Trap()}), "damaged"),
    "code in the class": (trapped_class, "--trust"),
    "endless tensor": (weights({"action_net.weight": torch.zeros(1).expand(10**6, 10**6)}), "damaged"),
    "extra layer": (
        weights({"head.weight": torch.zeros(2)}),
        "not those of a stock MlpPolicy: see 'head.weight'",
    ),
    "wrong shape": (weights({"action_net.weight": torch.zeros(68, 3)}), "layer 2 has shape"),
    "not a number": (weights({"action_net.bias": torch.full([68], torch.nan)}), "finite"),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_archive_is_refused_and_runs_nothing(kind, stock, monkeypatch):
    monkeypatch.setattr(zip_file, "MAX_ZIP_BYTES", 2_000_000)
    damage, said = DAMAGE[kind]
    Path("model.zip").write_bytes(stock[0])
    damage(stock[1])
    with pytest.raises(MexitrainError, match=f"^model.zip: .*{said}"):
        load_bot("model.zip")
    assert not Path("sprung").exists()


def test_without_torch_the_error_names_the_extra():
    program = "import sys; sys.modules['torch'] = None; import mexitrain_env as m; m.load_bot(sys.argv[1])"
    command = [sys.executable, "-c", program, FORMATS / "sb3-v3-recorded.zip"]
    assert "zip needs the 'train' extra" in subprocess.run(command, capture_output=True, text=True).stderr
