import subprocess
import sys

import pytest
from click.testing import CliRunner

from mexitrain_env.cli import precompile
from mexitrain_env.cli.main import main
from mexitrain_env.core.jit import kernel
from tests.support import ROOT


@kernel
def tiny(number):
    return number + 1


def test_it_fills_the_folder_that_is_named_and_refuses_one_that_cannot_be_written(tmp_path, monkeypatch):
    monkeypatch.setattr(precompile, "_steps", lambda: {"tiny": lambda: tiny(0)})
    (tmp_path / "file").touch()  # Not even root can make a folder inside a file.
    refused = CliRunner().invoke(main, ["compile"], env={"MEXITRAIN_CACHE": str(tmp_path / "file" / "cache")})
    assert refused.exit_code == 1 and "cannot be written (Not a directory)" in refused.stderr
    done = CliRunner().invoke(main, ["compile"], env={"MEXITRAIN_CACHE": str(tmp_path / "cache")})
    assert (done.exit_code, done.stderr) == (0, "")
    assert len(list(tmp_path.glob("cache/tiny-*/*.nbc"))) == 1


@pytest.mark.slow
def test_it_leaves_out_no_kernel_that_python_calls():
    command = [sys.executable, "-m", "tests.core.left_uncompiled"]
    printed = subprocess.check_output(command, cwd=ROOT, text=True, timeout=900).splitlines()
    assert printed[0].startswith("[ 1/") and printed[-1] == "[]"
