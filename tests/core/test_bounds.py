import os
import subprocess
import sys

import pytest

from tests.support import ROOT


@pytest.mark.slow
def test_one_pass_with_numbas_bounds_checks_on():
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "tests/core/bounds_checked.py"]
    env = os.environ | {"NUMBA_BOUNDSCHECK": "1"}
    result = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True, timeout=1200)
    assert result.returncode == 0, result.stdout + result.stderr
