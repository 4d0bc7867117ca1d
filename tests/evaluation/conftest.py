import sys

import pytest
from click.testing import CliRunner

from mexitrain_env.bots.model_file import write_model
from mexitrain_env.bots.run_folder import BEST_RIVAL, checkpoint_path
from mexitrain_env.cli.main import main
from tests.support import untrained_model


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Work in an empty folder, and forget the modules that were imported from it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield tmp_path
    for module in tmp_path.rglob("*.py"):
        sys.modules.pop(module.stem, None)


@pytest.fixture
def run_folder(folder):
    """A run with three checkpoints, the middle one its best."""
    for steps in (1000, 2000, 30000):
        write_model(checkpoint_path(folder / "run", steps), untrained_model(seed=steps))
    write_model(folder / "run" / BEST_RIVAL, untrained_model(seed=2000))
    return "run"


@pytest.fixture
def cli():
    def invoke(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke
