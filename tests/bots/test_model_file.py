import dataclasses
import json
import pickle
import shutil

import numpy as np
import pytest
import safetensors.numpy

from mexitrain_env import Game, Rules, SeatedBot, load_bot
from mexitrain_env.bots import model_file
from mexitrain_env.bots.compiled import CompiledBot
from mexitrain_env.bots.loading import load_model
from mexitrain_env.bots.model import digest
from mexitrain_env.bots.model_file import TrainerState, read_checkpoint, read_model, write_model
from mexitrain_env.encoding.feature_names import FEATURES
from tests.game.fuzzing import damage, fuzz, must, mutate
from tests.game.probes import refused
from tests.support import DATA, untrained_model

FORMATS = DATA / "formats"
FIXTURE = FORMATS / "rival-v1-move-scorer.safetensors"
NORMALIZED = FORMATS / "rival-v2-normalized.safetensors"
CONTENT = FIXTURE.read_bytes()
TENSORS = safetensors.numpy.load(CONTENT)
with safetensors.safe_open(FIXTURE, "np") as file:
    HEADER = json.loads(file.metadata()["mexitrain"])


def resealed(header=HEADER, tensors=TENSORS):
    """A file with a right checksum, as a faulty writer would make it."""
    header = {key: value for key, value in header.items() if key != "checksum"}
    metadata = json.dumps(header | {"checksum": digest(header, tensors)})
    return safetensors.numpy.save(tensors, {"mexitrain": metadata})


@pytest.fixture
def load(tmp_path):
    def from_bytes(content):
        (tmp_path / "mine.safetensors").write_bytes(content)
        return load_bot(tmp_path / "mine.safetensors")

    return from_bytes


def assert_plays_as_recorded(bot, name):
    recorded = Game.load(FORMATS / f"{name}.moves.json")
    game = Game(recorded.rules, deals=recorded.to_record()["deals"])
    seats = [SeatedBot(bot, seat) for seat in range(game.rules.players)]
    while not game.over:
        game.play(seats[game.seat].choose(game))
    assert game.history == recorded.history


@pytest.mark.parametrize(
    "file",
    [
        "rival-v1-move-scorer.safetensors",
        "rival-v1-flat-mlp.safetensors",
        "rival-v2-normalized.safetensors",
    ],
)
def test_every_stored_format_loads_under_any_name_and_plays_the_same_moves(file, tmp_path):
    bot = load_bot(shutil.copy(FORMATS / file, tmp_path / "mine.onnx"))
    assert_plays_as_recorded(bot, file.rpartition(".")[0])
    assert bot.recorded_rules == read_model(FORMATS / file).rules


def test_a_normalizer_is_never_dropped():
    rival = read_model(NORMALIZED)
    assert dataclasses.replace(rival, normalizer=None).checksum != rival.checksum
    with refused("has a normalizer, which kernels do not apply"):
        CompiledBot("mine", rival)
    with refused("it reads the observation of 2 players"):
        load_bot(NORMALIZED).choose(Game(seed=0).view(0))


def test_features_are_only_ever_added_at_the_end():
    assert list(FEATURES[: len(HEADER["features"])]) == HEADER["features"]


@pytest.mark.parametrize("observation", [None, "basic", "planner", "full"])
def test_a_rival_round_trips_to_the_same_bytes(tmp_path, observation):
    rival = untrained_model(1, observation, Rules(3, 9, knock=True))
    rival = dataclasses.replace(rival, provenance={"steps": 5, "note": "año"})
    first, second = tmp_path / "mes rivaux" / "é 1.safetensors", tmp_path / "2"
    write_model(first, rival)
    read = load_model(first)
    assert (read.checksum, read.rules, read.provenance) == (rival.checksum, rival.rules, rival.provenance)
    assert all(np.array_equal(read.tensors[name], tensor) for name, tensor in rival.tensors.items())
    assert b'version\\": 1' in first.read_bytes(), "the first release can read it"
    write_model(second, read)
    assert second.read_bytes() == first.read_bytes()


def test_a_checkpoint_is_the_same_rival_with_the_trainers_state(tmp_path):
    moments = np.arange(6.0).reshape(2, 3).T
    write_model(tmp_path / "step", read_model(FIXTURE), TrainerState({"step": 7}, {"adam": moments}))
    rival, trainer = read_checkpoint(tmp_path / "step")
    assert (rival.checksum, trainer.values) == (load_bot(FIXTURE).checksum, {"step": 7})
    assert np.array_equal(trainer.tensors["adam"], moments)
    assert read_checkpoint(FIXTURE)[1] is None


@pytest.mark.parametrize(
    ("provenance", "reason"),
    [
        ({"log": "x" * 2_000_000}, "over the limit"),
        ({"deep": json.loads("[" * 20 + "]" * 20)}, "nests deeper"),
    ],
)
def test_a_rival_that_could_not_be_read_back_replaces_nothing(tmp_path, provenance, reason):
    path = shutil.copy(FIXTURE, tmp_path / "best")
    with refused(reason):
        write_model(path, dataclasses.replace(untrained_model(), provenance=provenance))
    assert path.read_bytes() == CONTENT


BAD_FILES = {
    "empty": (b"", "is empty"),
    "cut in the header": (CONTENT[:100], "it is cut off, damaged or of another kind"),
    "cut by a byte": (CONTENT[:-1], "it is cut off"),
    "a flipped weight": (CONTENT[:-1] + bytes([CONTENT[-1] ^ 1]), "is damaged: its checksum does not match"),
    "an edited header": (CONTENT.replace(b"relu", b"tanh"), "its checksum does not match"),
    "text": (b"version https://git-lfs\n", "is not a whole rival file"),
    "a pickle": (pickle.dumps(TENSORS), "is not a whole rival file"),
    "foreign tensors": (safetensors.numpy.save(TENSORS), "is not a mexitrain rival file"),
    "newer": (resealed(HEADER | {"version": 3, "more": 1}), "has format version 3...Upgrade mexitrain"),
    "a newer feature": (resealed(HEADER | {"features": ["luck"]}), "feature 'luck'...Upgrade mexitrain"),
    "a feature twice": (resealed(HEADER | {"features": ["legal"] * 2}), "names a feature twice"),
    "too few features": (resealed(HEADER | {"features": ["legal"]}), "layer 0 has shape...needs 1 inputs"),
    "an architecture": (resealed(HEADER | {"architecture": "lstm"}), "unknown architecture 'lstm'"),
    "a stray observation": (
        resealed(HEADER | {"observation": "basic"}),
        "a move scorer reads no observation",
    ),
    "a stray tensor": (resealed(tensors=TENSORS | {"x": np.zeros(1)}), "must be named layers.0.weight"),
    "another table's normalizer": (
        resealed(tensors=TENSORS | read_model(NORMALIZED).normalizer.tensors),
        "its normalizer is not for the observation that it reads",
    ),
    "a spread of zero": (
        resealed(
            tensors=TENSORS | {f"normalizer.{part}": np.float32([0]) for part in ("mean", "spread", "clip")}
        ),
        "a positive spread",
    ),
    "no tensors": (resealed(tensors={}), "it has 0 layers"),
    "NaN": (resealed(tensors=TENSORS | {"layers.2.bias": np.float32([np.nan])}), "finite float32"),
    "float64": (resealed(tensors=TENSORS | {"layers.2.bias": np.zeros(1)}), "finite float32"),
}


@pytest.mark.parametrize(("content", "reason"), BAD_FILES.values(), ids=BAD_FILES)
def test_a_bad_file_gets_a_one_line_reason(load, content, reason):
    with refused(f"mine.safetensors: ...{reason}"):
        load(content)


def test_a_file_over_the_limit_is_refused(load, monkeypatch):
    monkeypatch.setattr(model_file, "MAX_RIVAL_BYTES", 1000)
    with refused("is over the limit of 1,000 bytes"):
        load(CONTENT)


def test_fuzzing_the_reader(tmp_path):
    path, true, view = tmp_path / "fuzzed", read_model(FIXTURE), Game(seed=1).view(0)

    def read_rival_file(rng):
        how = rng.choice(["flip", "bytes", "header", "tensor"])
        if how == "flip":
            content = bytearray(CONTENT)
            content[rng.randrange(rng.choice([300, 3000, len(content)]))] ^= 1 << rng.randrange(8)
        elif how == "bytes":
            content = damage(rng, CONTENT)
        elif how == "header":
            content = resealed(mutate(rng, HEADER))
        else:
            shape = rng.choices([0, 1, 16, len(true.features)], k=rng.randrange(4))
            tensor = np.ones(shape, rng.choice(["f4", "f4", "f2", "i4", "?"]))
            content = resealed(tensors=TENSORS | {rng.choice(sorted(TENSORS)): tensor})
        path.write_bytes(content)
        rival = read_model(path)
        if how in ("flip", "bytes"):
            assert (rival.checksum, rival.rules, rival.provenance) == (
                true.checksum,
                true.rules,
                true.provenance,
            )
        assert must(CompiledBot("fuzzed", rival).choose, view) in view.legal_moves()

    fuzz(read_rival_file, 400)
