"""Install mexitrain as users do, outside the checkout, and use it from an unrelated folder.

python tests/check_install.py [wheel|git] [PYTHON]
"""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path
from urllib.parse import quote

ROOT = Path(__file__).resolve().parent.parent

BASE_PROGRAM = """
import importlib.util, sys
import gymnasium, pettingzoo

one = gymnasium.make("mexitrain_env:MexicanTrain-v0", opponents="champion")
one.step(one.reset(seed=0)[1]["action_mask"].argmax())
aec = pettingzoo.make("aec", "mexitrain/mexican_train-v0")
aec.reset(seed=0)
aec.step(aec.last()[0]["action_mask"].argmax())

import mexitrain_env, training
from importlib import resources
assert training.MINE and "site-packages" in mexitrain_env.__file__
assert all((resources.files(name) / "py.typed").is_file() for name in ("mexitrain_env", "mexitrain_training"))
assert "torch" not in sys.modules and importlib.util.find_spec("torch") is None
"""

OPENSPIEL_PROGRAM = """
import mexitrain_env.envs.openspiel
import pyspiel

state = pyspiel.load_game("mexican_train", {"players": 3}).new_initial_state()
while not state.is_terminal():
    state.apply_action(state.legal_actions()[0])
assert len(state.returns()) == 3
"""


def run(*command, status=0, **options):
    """Nothing may compile, since `mexitrain compile` is run first."""
    done = subprocess.run(command, capture_output=True, text=True, timeout=1800, **options)
    report = f"{command}\n{done.stdout}\n{done.stderr}"
    assert done.returncode == status and "compiling the engine" not in done.stderr, report
    assert "Traceback" not in done.stderr or "-c" in command, report
    return done.stdout + done.stderr * bool(status)


def build_wheel(folder):
    """From a copy of the tracked files, so that nothing stale or ignored gets in."""
    for name in run("git", "ls-files", cwd=ROOT).splitlines():
        (folder / "source" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / "source" / name)
    run(sys.executable, "-m", "build", "--outdir", folder, folder / "source")
    return next(folder.glob("*.whl")).as_uri()


def check_base(programs):
    mexitrain, python = programs / "mexitrain", programs / "python"
    assert "training" in run(mexitrain, "compile")
    run(python, "-c", BASE_PROGRAM)
    assert json.loads(run(mexitrain, "eval", "champion", "--matches", "400", "--json"))["margin_ci"][0] > 0
    run(mexitrain, "play", "--quick", "--pace", "0", "--save", "partie à moi.json", input="1\nhint\nquit\n")
    assert json.loads(Path("partie à moi.json").read_text())["moves"][0]
    run(mexitrain, "export", "champion", "--out", "champion.js")
    assert "chooseMove" in Path("champion.js").read_text()

    assert "[train]" in run(mexitrain, "train", "quick", "--out", "run", status=1)
    assert "[web]" in run(mexitrain, "serve", status=1)
    assert "[onnx]" in run(mexitrain, "export", "champion", "--out", "champion.onnx", status=1)
    assert "[openspiel]" in run(python, "-c", OPENSPIEL_PROGRAM, status=1)


def check_onnx(programs):
    run(programs / "mexitrain", "export", "champion", "--out", "champion.onnx")
    result = run(programs / "mexitrain", "eval", "champion.onnx", "--matches", "400", "--json")
    assert json.loads(result)["margin_ci"][0] > 0


def check_openspiel(programs):
    run(programs / "python", "-c", OPENSPIEL_PROGRAM)


def check_train(programs):
    settings = ("--set", "steps=16384", "--set", "evaluation.matches=8")
    for recipe in ("quick", "selfplay"):
        assert "against" in run(programs / "mexitrain", "train", recipe, "--out", recipe, *settings)
        assert Path(recipe, "rival.safetensors").is_file()


def check_web(programs):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen(
        [programs / "mexitrain", "serve", "--port", str(port)], stdout=subprocess.DEVNULL
    ) as server:
        try:
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            for _ in range(600):
                with contextlib.suppress(OSError):
                    assert b"<script" in direct.open(f"http://127.0.0.1:{port}/", timeout=120).read()
                    return
                time.sleep(0.2)
            raise AssertionError("the server never answered")
        finally:
            server.terminate()


def installed(programs):
    listed = json.loads(run(programs / "pip", "list", "--format", "json"))
    return {package["name"] for package in listed}


def main(source="wheel", python=sys.executable):
    with tempfile.TemporaryDirectory() as name, contextlib.chdir(name):
        folder, programs = Path(name), Path(name, "venv", "bin")
        # Python 3.11's own pip refuses a git URL that names no host.
        url = build_wheel(folder) if source == "wheel" else f"git+file://localhost{quote(str(ROOT))}"
        run(python, "-m", "venv", folder / "venv")
        install = (programs / "pip", "install", "--quiet", "--no-compile")
        os.environ["MEXITRAIN_CACHE"] = str(folder / "cache")
        os.environ["MEXITRAIN_DATA_DIR"] = str(folder / "data")
        os.environ.pop("PYTHONPATH", None)
        Path("work/configs").mkdir(parents=True)
        os.chdir("work")
        Path("training.py").write_text("MINE = True")
        Path("configs/quick.toml").write_text("this is not ours")

        run(*install, f"mexitrain @ {url}")
        check_base(programs)
        base = installed(programs)
        checks = {"web": check_web, "openspiel": check_openspiel, "onnx": check_onnx, "train": check_train}
        for extra, check in checks.items():
            if others := installed(programs) - base:
                run(programs / "pip", "uninstall", "--yes", *others)
            if extra == "train":
                run("make", "torch", f"VENV={folder / 'venv'}", cwd=ROOT)
            run(*install, f"mexitrain[{extra}] @ {url}")
            check(programs)
            print(f"From a {source} install, the {extra} extra works alone.", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
