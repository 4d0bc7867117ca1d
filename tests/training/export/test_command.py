import dataclasses
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from mexitrain_env.bots.loading import load_model
from mexitrain_env.bots.model_file import TrainerState, read_checkpoint, write_model
from mexitrain_env.bots.onnx import model_to_onnx
from mexitrain_env.bots.run_folder import BEST_RIVAL, checkpoint_path
from mexitrain_env.cli.main import main
from mexitrain_training.export.javascript import javascript_module
from tests.support import DATA, untrained_model

NETWORK = DATA / "formats" / "export-v2-any-network.onnx"
RUN = Path("mi año")
BEST, CHECKPOINT = RUN / BEST_RIVAL, checkpoint_path(RUN, 5)


@pytest.fixture(autouse=True)
def run_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_model(BEST, untrained_model(1))
    state = TrainerState({"updates": 1}, {"adam": np.ones(3, np.float32)})
    write_model(CHECKPOINT, dataclasses.replace(untrained_model(2), provenance={"steps": 5}), state)


def export(*arguments):
    return CliRunner().invoke(main, ["export", *map(str, arguments)], catch_exceptions=False)


@pytest.mark.parametrize("source", [RUN, BEST, CHECKPOINT, "champion"])
def test_an_export_is_the_same_rival_without_trainer_state(source):
    assert export(source, "--out", "new/out.safetensors").exit_code == 0
    exported, trainer = read_checkpoint("new/out.safetensors")
    original = load_model(source)
    assert (exported.checksum, exported.provenance, trainer) == (original.checksum, original.provenance, None)


@pytest.mark.parametrize(
    ("options", "written", "encode"),
    [
        (["--out", "a.js"], "a.js", javascript_module),
        (["--out", "a.MJS"], "a.MJS", javascript_module),
        (["--format", "js"], "mi año.js", javascript_module),
        (["--out", "a.onnx"], "a.onnx", model_to_onnx),
        (["--out", "a.bin", "--format", "ONNX"], "a.bin", model_to_onnx),
    ],
)
def test_the_format_comes_from_the_flag_or_the_suffix(options, written, encode):
    assert written in export(RUN, *options).output
    assert Path(written).read_bytes() == encode(untrained_model(1))


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ([RUN, "--out", "a.txt"], "gives no format"),
        ([RUN, "--out", "a.js", "--format", "onnx"], "its suffix means js"),
        (["strategist", "--out", "a.js"], "has no network"),
        (["grandmaster", "--out", "a.js"], "move service: run `mexitrain serve`"),
        (["grandmaster", "--format", "onnx"], "searches before it moves"),
        (["tests.evaluation.players:FirstMove", "--out", "a.onnx"], "serve --rival tests.evaluation.players"),
        ([NETWORK, "--out", "a.js"], "Use .onnx"),
        (["champion", "--normalizer", "stats.pkl"], "takes no normalizer"),
        (["champoin", "--out", "a.js"], "Did you mean 'champion'?"),
        ([RUN, "--out", BEST, "--force"], "being read"),
        ([RUN, "--out", CHECKPOINT, "--force"], "being read"),
        ([CHECKPOINT, "--out", RUN / ".." / CHECKPOINT, "--force"], "being read"),
        (["champion", "--out", BEST], "add --force"),
    ],
)
def test_a_refusal_says_why_and_changes_nothing(arguments, reason):
    def files():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    before = files()
    result = export(*arguments)
    assert (result.exit_code, files()) == (1, before)
    assert reason in result.output


def test_an_onnx_export_can_be_exported_again():
    assert export(RUN, "--out", "a.onnx").exit_code == export("a.onnx", "--format", "js").exit_code == 0
    assert Path("a.js").read_bytes() == javascript_module(untrained_model(1))
    assert export(NETWORK, "--out", "b.onnx").exit_code == 0
    assert Path("b.onnx").read_bytes() == NETWORK.read_bytes()


def test_force_replaces_another_file():
    Path("a.js").write_text("old")
    assert export(RUN, "--out", "a.js", "--force").exit_code == 0
    assert "chooseMove" in Path("a.js").read_text()


def test_a_shipped_rival_is_never_written_over(monkeypatch):
    monkeypatch.setattr(
        "mexitrain_training.export_command.shipped_file", lambda name: RUN / f"{name}.safetensors"
    )
    write_model(RUN / "easy.safetensors", untrained_model(3))
    assert "being read" in export("easy", "--out", RUN / "easy.safetensors", "--force").output
    write_model(RUN / "easy" / "rival.safetensors", untrained_model(4))
    assert export(RUN / "easy", "--out", RUN / "easy.safetensors", "--force").exit_code == 0


@pytest.mark.slow
def test_only_onnx_needs_an_extra():
    program = """
import sys
sys.modules.update(dict.fromkeys(["torch", "onnx", "stable_baselines3", "sb3_contrib"]))
from mexitrain_env.cli.main import main
for name in ["a.safetensors", "a.js", "a.onnx"]:
    main(["export", "champion", "--out", name], standalone_mode=name == "a.onnx")
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=120)
    assert sorted(path.name for path in Path().glob("a.*")) == ["a.js", "a.safetensors"]
    assert done.stderr.strip().endswith('pip install ".[onnx]"')
