"""What installing and importing bring with them. `check_install.py` makes real installs."""

import ast
import os
import shutil
import subprocess
import sys
import zipfile

import pytest

import mexitrain_env
from tests.support import ROOT

PIP = """#!/bin/sh
case $1 in
    config) echo "$CONFIGURED" ;;
    show) test -n "$HAS_TORCH" ;;
    install) echo "$@" ;;
esac
"""
INSTALL = "install --quiet --no-deps torch==2.13.0"


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("make"), reason="needs Linux and make")
@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"CONFIGURED": "global.cert='a'"}, f"{INSTALL} --index-url https://download.pytorch.org/whl/cpu"),
        ({"CONFIGURED": "global.index-url='a'"}, INSTALL),
        ({"CONFIGURED": ":env:.find-links='a'"}, INSTALL),
        ({"TORCH_INDEX": ""}, INSTALL),
        ({"HAS_TORCH": "yes"}, ""),
    ],
)
def test_make_takes_the_cpu_build_of_torch_unless_the_user_has_chosen(tmp_path, settings, expected):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "pip").write_text(PIP)
    (tmp_path / "bin" / "pip").chmod(0o755)
    command, env = ["make", "--silent", "torch", f"VENV={tmp_path}"], {"PATH": os.environ["PATH"], **settings}
    assert subprocess.check_output(command, cwd=ROOT, env=env, text=True, timeout=60).strip() == expected


FIRST_STEP = """
import sys, gymnasium, pettingzoo, mexitrain_env
pettingzoo.spec("aec", "mexitrain/mexican_train-v0")
print("numba" in sys.modules)
env = gymnasium.make("MexicanTrain-v0")
env.step(env.reset(seed=0)[1]["action_mask"].argmax())
print(list(sys.modules))
"""


@pytest.mark.slow
def test_a_first_step_imports_only_what_it_needs():
    exec(FIRST_STEP, {})  # Compiling imports more.
    printed = subprocess.check_output([sys.executable, "-c", FIRST_STEP], cwd=ROOT, text=True, timeout=120)
    numba_came_with_the_import, modules = map(ast.literal_eval, printed.splitlines())
    slow = {"pydantic", "psutil", "safetensors", "PIL", "rich", "click"}
    assert not numba_came_with_the_import and not slow.intersection(modules)


def test_every_public_name_is_found_and_listed():
    for name in mexitrain_env.__all__:
        assert name in dir(mexitrain_env) and getattr(mexitrain_env, name)
    assert not hasattr(mexitrain_env, "Btach")


FROM_A_ZIP = """
import mexitrain_checkpoints, mexitrain_env
assert "game.zip" in mexitrain_env.__file__ and "game.zip" in mexitrain_checkpoints.__file__
game = mexitrain_env.Game(seed=0)
for name in ("champion", "grandmaster", "strategist"):
    game.play(mexitrain_env.load_bot(name, seed=0).choose(game.view(game.seat)))
print(game.to_record()["moves"])
"""


@pytest.mark.slow
def test_it_plays_from_a_zip(tmp_path, capsys):
    with zipfile.ZipFile(tmp_path / "game.zip", "w") as archive:
        for package, folder in {
            "mexitrain_env": "mexitrain_env",
            "mexitrain_checkpoints": "checkpoints",
        }.items():
            for pattern in ("*.py", "*.safetensors"):
                for path in (ROOT / folder).rglob(pattern):
                    archive.write(path, package / path.relative_to(ROOT / folder))
    exec(FROM_A_ZIP.replace('"game.zip"', '""'), {})
    env = os.environ | {"PYTHONPATH": str(tmp_path / "game.zip")}
    done = subprocess.run(
        [sys.executable, "-c", FROM_A_ZIP], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert (done.stderr, done.stdout) == ("", capsys.readouterr().out)
