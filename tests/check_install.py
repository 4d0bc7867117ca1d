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
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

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


def run(*command, status=0, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=900, **options)
    assert done.returncode == status and "Traceback" not in done.stderr, (
        f"{command}\n{done.stdout}\n{done.stderr}"
    )
    return done.stdout + done.stderr * bool(status)


def build_wheel(folder):
    """From a copy of the tracked files, so that nothing stale or ignored gets in."""
    for name in run("git", "ls-files", cwd=ROOT).splitlines():
        (folder / "source" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / "source" / name)
    run(sys.executable, "-m", "build", "--outdir", folder, folder / "source")
    return next(folder.glob("*.whl")).as_uri()


def check_base(programs):
    # The cache is empty, so these compile at the same time.
    with ThreadPoolExecutor() as pool:
        envs = pool.submit(run, programs / "python", "-c", BASE_PROGRAM)
        evaluation = pool.submit(
            run, programs / "mexitrain", "eval", "champion", "--matches", "400", "--json"
        )
    envs.result()
    assert json.loads(evaluation.result())["margin_ci"][0] > 0
    run(
        programs / "mexitrain",
        "play",
        "--quick",
        "--pace",
        "0",
        "--save",
        "partie à moi.json",
        input="1\nquit\n",
    )
    assert json.loads(Path("partie à moi.json").read_text())["moves"][0]
    run(programs / "mexitrain", "export", "champion", "--out", "champion.js")
    assert "chooseMove" in Path("champion.js").read_text()
    assert '".[train]"' in run(programs / "mexitrain", "train", "quick", "--out", "run", status=1)
    assert '".[web]"' in run(programs / "mexitrain", "serve", status=1)


def check_train(programs):
    settings = ("--set", "steps=16384", "--set", "evaluation.matches=8")
    assert "against greedy" in run(programs / "mexitrain", "train", "quick", "--out", "run", *settings)
    assert Path("run/rival.safetensors").is_file()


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


def main(source="wheel", python=sys.executable):
    with tempfile.TemporaryDirectory() as name, contextlib.chdir(name):
        folder, programs = Path(name), Path(name, "venv", "bin")
        url = build_wheel(folder) if source == "wheel" else f"git+{ROOT.as_uri()}"
        run(python, "-m", "venv", folder / "venv")
        install = (programs / "pip", "install", "--quiet", "--no-compile")
        os.environ["MEXITRAIN_CACHE"] = str(folder / "cache")
        Path("work/configs").mkdir(parents=True)
        os.chdir("work")
        Path("training.py").write_text("MINE = True")
        Path("configs/quick.toml").write_text("this is not ours")

        run(*install, f"mexitrain @ {url}")
        check_base(programs)
        run(*install, os.environ.get("TORCH", "torch==2.13.0"))
        run(*install, f"mexitrain[train,web] @ {url}")
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda check: check(programs), (check_train, check_web)))
    print(f"The {source} install works with no extras, with train and with web.")


if __name__ == "__main__":
    main(*sys.argv[1:])
