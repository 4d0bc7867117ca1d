"""docs/own-network.md, run from top to bottom."""

import re
import shlex
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from click.testing import CliRunner
from fastapi.testclient import TestClient

from mexitrain_env import Game
from mexitrain_env.cli.main import main
from mexitrain_env.evaluation import evaluate
from tests.support import ROOT

PAGE = (ROOT / "docs" / "own-network.md").read_text()


@pytest.mark.slow
def test_the_page_runs_and_its_network_learns(monkeypatch):
    view, served = Game(seed=3).view(0), []

    def ask_for_a_move(app):
        with TestClient(app, base_url="http://localhost") as client:
            served.append(client.post("/v1/move", json={"rival": "mine", "view": view.to_dict()}).json())

    monkeypatch.setattr(
        "mexitrain_env.play.web.server.new_server",
        lambda app: SimpleNamespace(run=lambda _sockets: ask_for_a_move(app)),
    )
    torch.manual_seed(0)
    page, printed = {"__name__": "example"}, {}
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL):
        if language == "sh":
            for line in block.splitlines():
                words = shlex.split(line)[1:] + (["--port", "0"] if " serve " in line else [])
                words += ["--seat", "3"] if " play " in line else []  # so that the network moves first
                result = CliRunner().invoke(main, words, input="quit\n", catch_exceptions=False)
                assert result.exit_code == 0, result.output
                printed[words[0], words[1]] = result.stdout
        elif name := re.match(r"# (\w+\.py)\n", block):
            Path(name[1]).write_text(block)
        else:
            exec(compile(block, "own-network.md", "exec"), page)

    assert evaluate(page["mine"], against="greedy", matches=40, seed=1).margin > 5
    assert "mine.onnx" in printed["eval", "mine.onnx"] and "my_bots:first" in printed["eval", "my_bots:first"]
    assert Game.load("mexitrain-game.json").history
    assert served[0]["move"] == str(page["mine"].choose(view))
