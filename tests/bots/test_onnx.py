import copy
import json
import pickle
import shutil
import sys

import pytest

from mexitrain_env import Game, SeatedBot, load_bot
from mexitrain_env.bots import onnx as onnx_file
from mexitrain_env.bots.onnx import graph_checksum, parse_onnx
from tests.bots.test_model_file import FORMATS, assert_plays_as_recorded
from tests.game.fuzzing import damage, fuzz, must, mutate
from tests.game.probes import refused

onnx = pytest.importorskip("onnx")
pytest.importorskip("onnxruntime")
external_data_helper, helper = onnx.external_data_helper, onnx.helper

RECURRENT = FORMATS / "export-v3-recurrent.onnx"
SCORER, NETWORK = FORMATS / "export-v1-move-scorer.onnx", FORMATS / "export-v2-any-network.onnx"


def edited(path, edit=lambda model: None, **metadata):
    model = onnx.load(path)
    edit(model)
    for entry in model.metadata_props:
        entry.value = json.dumps(metadata[entry.key]) if entry.key in metadata else entry.value
    return model.SerializeToString()


def point_outside(tensor):
    external_data_helper.set_external_data(tensor, "weights.bin")
    tensor.ClearField("raw_data")


def hide_external_data(model):
    tensor = helper.make_tensor("hidden", onnx.TensorProto.FLOAT, [1], bytes(4), raw=True)
    point_outside(tensor)
    branch = helper.make_graph([helper.make_node("Constant", [], ["y"], value=tensor)], "branch", [], [])
    model.graph.node.append(helper.make_node("If", ["inputs"], ["z"], then_branch=branch, else_branch=branch))


def change_a_weight(model):
    tensor = model.graph.initializer[0]
    tensor.raw_data = bytes(4) + tensor.raw_data[4:]


def reseal_with_no_such_operator(model):
    model.graph.node[0].op_type = "Guess"
    (entry,) = (entry for entry in model.metadata_props if entry.key == "checksum")
    entry.value = json.dumps(graph_checksum(model.graph, "basic"))


@pytest.mark.parametrize("kind", ["move-scorer", "flat-mlp"])
def test_the_first_releases_exports_are_the_rivals_that_they_were_made_from(kind):
    player = load_bot(FORMATS / f"export-v1-{kind}.onnx")
    assert player.checksum == load_bot(FORMATS / f"rival-v1-{kind}.safetensors").checksum
    assert_plays_as_recorded(player, f"rival-v1-{kind}")


def test_a_stored_network_plays_under_any_name_with_no_torch_and_so_do_its_copies(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    player = load_bot(shutil.copy(NETWORK, tmp_path / "mine.zip"))
    for twin in (player, copy.deepcopy(player), pickle.loads(pickle.dumps(player))):
        assert_plays_as_recorded(twin, "export-v2-any-network")
    with refused("mine.zip: it reads the observation of 2 players...this table has 4"):
        player.choose(Game(seed=0).view(0))
    with refused("takes no normalizer"):
        load_bot(NETWORK, normalizer="stats.pkl")


def test_a_stored_export_with_a_normalizer_plays():
    assert_plays_as_recorded(load_bot(FORMATS / "export-v2-normalized.onnx"), "rival-v2-normalized")


def test_a_stored_recurrent_network_plays_with_no_torch(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    player = load_bot(RECURRENT)
    assert (player.reset_state, player.observation, player.recorded_rules.knock) == ("match", "basic", True)
    for twin in (player, pickle.loads(pickle.dumps(player))):
        assert_plays_as_recorded(twin, "export-v3-recurrent")


@pytest.mark.parametrize(
    "change", [{"reset_state": "round"}, {"initial_state": [0.0] * 8}, {"initial_state": None}]
)
def test_the_checksum_covers_the_state(change):
    with refused("checksum does not match"):
        parse_onnx(edited(RECURRENT, **change), "mine.onnx", "mine")


@pytest.mark.parametrize("state", [[0.0], "a", {}, [[1.0], []], [None] * 8, [1e999] * 4 + ["x"] * 4])
def test_a_faulty_writers_state_is_refused(state):
    checksum = graph_checksum(onnx.load(RECURRENT).graph, "basic", state, "match")
    with refused("mine.onnx: ...initial_state"):
        parse_onnx(edited(RECURRENT, initial_state=state, checksum=checksum), "mine.onnx", "mine")


BAD_FILES = {
    "cut in half": (lambda path: path.read_bytes()[:2000], "is not a whole ONNX file"),
    "cut by a byte": (lambda path: path.read_bytes()[:-1], "is not a whole ONNX file"),
    "text": (lambda _: b"version https://git-lfs\n", "is not a whole ONNX file"),
    "cut between entries": (lambda path: edited(path, lambda m: m.metadata_props.pop()), "has no checksum"),
    "foreign": (lambda path: edited(path, lambda m: m.ClearField("metadata_props")), "foreign...save_rival"),
    "newer": (lambda path: edited(path, export_version=4), "export version 4...Upgrade mexitrain"),
    "external": (lambda path: edited(path, lambda m: point_outside(m.graph.initializer[0])), "external data"),
    "external in a branch": (lambda path: edited(path, hide_external_data), "external data"),
    "an odd operator": (
        lambda path: edited(path, lambda m: setattr(m.graph.node[0], "domain", "com.example")),
        "not a standard ONNX operator",
    ),
    "a changed weight": (lambda path: edited(path, change_a_weight), "checksum does not match"),
    "a changed node": (
        lambda path: edited(path, lambda m: setattr(m.graph.node[1], "op_type", "Sigmoid")),
        "checksum does not match",
    ),
}


@pytest.mark.parametrize("path", [SCORER, NETWORK, RECURRENT], ids=["scorer", "network", "recurrent"])
@pytest.mark.parametrize(("spoil", "reason"), BAD_FILES.values(), ids=BAD_FILES)
def test_a_bad_file_gets_a_one_line_reason(path, spoil, reason, tmp_path):
    (tmp_path / "mine.onnx").write_bytes(spoil(path))
    with refused(f"mine.onnx: ...{reason}"):
        load_bot(tmp_path / "mine.onnx")


def test_a_network_that_is_not_what_its_metadata_says_is_refused():
    for reason, content in {
        "reads the basic observation of 2 players...names the planner": edited(
            NETWORK, observation="planner"
        ),
        "names the basic observation of 3 players": edited(NETWORK, rules={"players": 3}),
        "another version of the basic observation": edited(NETWORK, features=["hand"]),
        "onnxruntime cannot run it...Guess": edited(NETWORK, reseal_with_no_such_operator),
    }.items():
        with refused(reason):
            parse_onnx(content, "mine.onnx", "mine")


def test_a_file_over_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(onnx_file, "MAX_ONNX_BYTES", 1000)
    with refused("is over the limit of 1,000 bytes"):
        load_bot(NETWORK)


@pytest.mark.parametrize("missing", ["onnx", "onnxruntime"])
def test_a_missing_extra_is_named(missing, monkeypatch):
    monkeypatch.setitem(sys.modules, missing, None)
    with refused("needs the 'onnx' extra"):
        load_bot(NETWORK)


def test_fuzzing_the_reader():
    originals = {
        path: load_bot(path) for path in (SCORER, NETWORK, RECURRENT, FORMATS / "export-v2-normalized.onnx")
    }

    def read_onnx_file(rng):
        path, how = rng.choice(sorted(originals)), rng.choice(["flip", "bytes", "metadata"])
        content = bytearray(path.read_bytes())
        if how == "flip":
            content[rng.choice([1, -1]) * rng.randrange(900)] ^= 1 << rng.randrange(8)
        elif how == "bytes":
            content = damage(rng, bytes(content))
        else:
            described = {entry.key: json.loads(entry.value) for entry in onnx.load(path).metadata_props}
            content = edited(path, **mutate(rng, described))
        player = parse_onnx(bytes(content), "fuzzed", "fuzzed")
        game = Game(player.recorded_rules, seed=1)
        found, expected = (SeatedBot(one, game.seat).advise for one in (player, originals[path]))
        assert must(found, game) == expected(game)

    fuzz(read_onnx_file, 300)
