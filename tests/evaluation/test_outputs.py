"""What the commands write: on any console, over no file of the user's, and as the first release did."""

import csv
import io
import json
import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner

from mexitrain_env.bots.model_file import save_rival
from mexitrain_env.cli.main import main
from mexitrain_env.cli.naming import short_name
from tests.support import DATA, ROOT, untrained_rival

FORMATS = DATA / "formats"
SMALL = ["--rounds", "2", "--matches", "8"]

# The first release wrote each fixture with these words, in a folder where `run` was run-v1-selfplay.
FIRST_RELEASE = {
    "evaluation": ["eval", "run", "--against", "easy,random,strategist", "--baseline", "greedy", "--knock"],
    "learning-curve": ["eval", "run", "--all-checkpoints"],
    "tournament": ["tournament", "random", "run"],
}


def assert_has(now, then):
    """Keys may have been added, but none has gone or changed."""
    if isinstance(then, dict):
        for key in then.keys() - {"package_version", "verdict"}:
            assert_has(now[key], then[key])
        assert now.get("verdict", "").startswith(then.get("verdict", ""))
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_has(*pair)
    else:
        assert now == (pytest.approx(then, rel=1e-9) if isinstance(then, float) else then)


def cells(text):
    def value(cell):
        try:
            return float(cell)
        except ValueError:
            return cell

    return [{key: value(cell) for key, cell in row.items()} for row in csv.DictReader(io.StringIO(text))]


@pytest.mark.parametrize("kind", FIRST_RELEASE)
def test_results_have_every_key_and_value_of_the_first_release(kind, cli, folder):
    shutil.copytree(FORMATS / "run-v1-selfplay", "run")
    printed = cli(
        *FIRST_RELEASE[kind], "--rounds", 2, "--matches", 40, "--seed", 3, "--json", "--csv", "now.csv"
    )
    assert_has(json.loads(printed.stdout), json.loads((FORMATS / f"{kind}-v1.json").read_text()))
    now, then = (path.read_text() for path in (folder / "now.csv", FORMATS / f"{kind}-v1.csv"))
    assert_has(cells(now), cells(then))
    assert now.startswith(then.splitlines()[0])


def test_a_report_replaces_only_a_report(cli, folder):
    page = folder / "index.html"
    page.write_text("<h1>My home page</h1>")
    refusal = cli("eval", "greedy", "--matches", 900_000_000, "--report", ".", status=1).stderr
    assert "is not an earlier output" in refusal and page.read_text() == "<h1>My home page</h1>"
    shutil.copyfile(FORMATS / "report-v1.html", page)  # The top of a page of the first release.
    for bot in ("easy", "medium"):
        cli("eval", bot, *SMALL, "--report", ".")
        assert f"<h1>{bot} against" in page.read_text("utf-8")


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--csv", "run/rival.safetensors"], "is the file being read"),
        (["--csv", "out/index.html", "--report", "out"], "is needed for --report"),
        (["--csv", "out", "--report", "out"], "is needed for --report"),
        (["--csv", "x" * 300], "cannot be written"),
        (["--normalizer", "statistics.pkl"], "none is playing"),
    ],
)
def test_an_output_that_would_be_refused_is_refused_before_any_play(flags, said, cli, run_folder):
    assert said in cli("eval", run_folder, "--matches", 900_000_000, *flags, status=1).stderr


@pytest.mark.parametrize(
    "words",
    [
        ["export", "easy", "--out", "李.js"],
        ["eval", "李", *SMALL],
        ["tournament", "李", "greedy", *SMALL, "--markdown"],
        ["play", "--against", "李", "--save", "李.json"],
    ],
    ids=lambda words: words[0],
)
def test_a_console_that_lacks_a_letter_shows_an_escape(words):
    save_rival("李", untrained_rival())
    # 0x81 is no letter in cp1252.
    result = CliRunner(charset="cp1252").invoke(main, words, input=b"\x81\nquit\n", catch_exceptions=False)
    assert result.exit_code == 0 and "\\u674e" in result.stdout


@pytest.mark.parametrize(
    ("bot", "name"),
    [
        ("a/b.onnx", "b"),
        ("runs/v1.2", "v1.2"),
        ("runs/new/rival.safetensors", "new"),
        ("bots:Careful", "Careful"),
    ],
)
def test_short_names(bot, name):
    assert short_name(bot) == name


def test_evaluating_loads_nothing_that_only_a_page_needs():
    program = "import sys, mexitrain_env.evaluation; print(*{'matplotlib', 'jinja2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, timeout=120).strip() == b""
