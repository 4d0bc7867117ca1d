"""What the commands write: on any console, over no file of the user's, and with every stored key."""

import csv
import io
import json
import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner

from mexitrain_env.bots.loading import short_name
from mexitrain_env.bots.model_file import write_model
from mexitrain_env.cli.main import main
from tests.support import DATA, ROOT, untrained_model

from .test_commands import Page

FORMATS = DATA / "formats"
SMALL = ["--rounds", "2", "--matches", "8"]

# Each fixture was written with these words, in a folder where `run` was run-v1-selfplay.
STORED = {
    "evaluation-v1": "eval run --against easy,random,strategist --baseline greedy --knock",
    "evaluation-v1-sampling": "eval greedy --against random --temperature 2",
    "learning-curve-v1": "eval run --all-checkpoints",
    "tournament-v1": "tournament random run",
    "comparison-v1": "compare rules=greedy,strategist,random trained=run --baseline easy --all-checkpoints",
}


def assert_has(now, then):
    """Keys may have been added, but none has gone or changed."""
    if isinstance(then, dict):
        for key in then.keys() - {"package_version", "verdict"}:
            assert_has(now[key], then[key])
        assert (now.get("verdict") or "").startswith(then.get("verdict") or "")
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


@pytest.mark.parametrize("kind", STORED)
def test_results_have_every_key_and_value_of_the_stored_ones(kind, cli, folder):
    shutil.copytree(FORMATS / "run-v1-selfplay", "run")
    shutil.copyfile(FORMATS / f"{kind}.csv", "now.csv")  # It counts as an earlier output.
    printed = cli(
        *STORED[kind].split(), "--rounds", 2, "--matches", 40, "--seed", 3, "--json", "--csv", "now.csv"
    )
    assert_has(json.loads(printed.stdout), json.loads((FORMATS / f"{kind}.json").read_text()))
    now, then = (path.read_text() for path in (folder / "now.csv", FORMATS / f"{kind}.csv"))
    assert_has(cells(now), cells(then))
    assert now.startswith(then.splitlines()[0])


@pytest.mark.slow
def test_a_report_replaces_only_a_report(cli, folder):
    page = folder / "index.html"
    page.write_text("<h1>My home page</h1>")
    refusal = cli("eval", "greedy", "--matches", 900_000_000, "--report", ".", status=1).stderr
    assert "is not an earlier output" in refusal and page.read_text() == "<h1>My home page</h1>"
    shutil.copyfile(FORMATS / "report-v1.html", page)  # The top of a page of the first release.
    for bot in ("easy", "medium"):
        cli("eval", bot, *SMALL, "--report", ".")
        assert f"<h1>{bot} against" in page.read_text("utf-8")


def test_csv_replaces_a_model_only_when_forced(cli, folder):
    write_model("a.safetensors", untrained_model())
    model, words = (
        (folder / "a.safetensors").read_bytes(),
        ["tournament", "--csv", "a.safetensors", "easy", "greedy"],
    )
    assert "--force" in cli(*words, *SMALL, status=1).stderr
    assert (folder / "a.safetensors").read_bytes() == model
    cli(*words, *SMALL, "--force")
    assert (folder / "a.safetensors").read_text().startswith("row,bot,")


@pytest.mark.slow
def test_the_report_of_a_comparison_has_its_three_plots_and_keeps_odd_names(cli, folder, run_folder):
    shutil.copytree(run_folder, "other")
    cli("compare", "_x_=run,other", "<b>\x1b=easy", "--all-checkpoints", *SMALL, "--report", "out")
    page = Page((folder / "out/index.html").read_text("utf-8"))
    plots = page.embedded("image/svg")
    assert len(plots) == 3 and all(b"<!-- _x_" in plot for plot in plots)
    assert "<b>\\x1b" in page.text and "b" not in page.tags and "Learning curves" in page.text


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--csv", "run/rival.safetensors"], "is the file being read"),
        (["--csv", "out/index.html", "--report", "out"], "is needed for --report"),
        (["--csv", "out", "--report", "out"], "is needed for --report"),
        (["--csv", "out/matches.csv", "--games", "out"], "is needed for --games"),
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
    write_model("李", untrained_model())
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
        ("runs/a.zip:temperature=0.5", "a"),
    ],
)
def test_short_names(bot, name):
    assert short_name(bot) == name


@pytest.mark.slow
def test_evaluating_loads_nothing_that_only_a_page_needs():
    program = "import sys, mexitrain_env.evaluation; print(*{'matplotlib', 'jinja2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, timeout=120).strip() == b""
