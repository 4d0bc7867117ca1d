"""Running the same code on this tree and on another commit, each in processes of its own."""

from __future__ import annotations

import compileall
import contextlib
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parent.parent

_PACKAGES = {
    "mexitrain_env": "mexitrain_env",
    "mexitrain_training": "training",
    "mexitrain_configs": "configs",
    "mexitrain_checkpoints": "checkpoints",
}


class Checkout(NamedTuple):
    name: str
    environment: dict[str, str]  # under which Python imports it

    @contextlib.contextmanager
    def worker(self) -> Iterator[Callable[..., Any]]:
        """Yield `call(function, *arguments)`, which runs a function of this folder in one new process."""
        pipe = subprocess.PIPE
        with subprocess.Popen(
            [sys.executable, __file__], env=self.environment, stdin=pipe, stdout=pipe
        ) as child:

            def call(*request: Any) -> Any:
                assert child.stdin and child.stdout
                pickle.dump(request, child.stdin)
                child.stdin.flush()
                try:
                    return pickle.load(child.stdout)
                except EOFError:
                    sys.exit(f"{self.name} failed, as shown above")

            yield call


@contextlib.contextmanager
def checkouts(beside: str | None) -> Iterator[list[Checkout]]:
    """This tree and, if one is named, another commit, which gets a kernel cache of its own."""
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        found = [Checkout("this tree", _importing(ROOT, folder / "ours"))]
        if beside is not None:
            archive = subprocess.run(
                ["git", "archive", "--end-of-options", beside], cwd=ROOT, stdout=subprocess.PIPE
            )
            if archive.returncode:
                sys.exit(f"--beside needs a commit of this clone, and git could not read {beside!r}")
            (source := folder / "source").mkdir()
            subprocess.run(["tar", "-x", "-C", source], input=archive.stdout, check=True)
            cache = {"MEXITRAIN_CACHE": str(folder / "cache")}
            found.append(Checkout(beside, _importing(source, folder / "theirs") | cache))
        yield found


def _importing(source: Path, links: Path) -> dict[str, str]:
    """Put a tree's packages before any that are installed, and before the working folder."""
    links.mkdir()
    for package, folder in _PACKAGES.items():
        (links / package).symlink_to(source / folder)
        compileall.compile_dir(
            source / folder, quiet=1
        )  # As pip does, so that imports take their usual time.
    return os.environ | {"PYTHONPATH": str(links), "PYTHONSAFEPATH": "1"}


def _serve() -> None:
    sys.path.append(str(ROOT / "benchmarks"))
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        function, *arguments = pickle.load(sys.stdin.buffer)
        pickle.dump(function(*arguments), answers)
        answers.flush()


if __name__ == "__main__":
    _serve()
