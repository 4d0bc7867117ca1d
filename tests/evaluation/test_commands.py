import base64
import csv
import io
import json
import re
import sys
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from rich.console import Console

from mexitrain_env import Rules, __version__
from mexitrain_env.bots.loading import BUILT_IN
from mexitrain_env.bots.model_file import write_model
from mexitrain_env.cli import result_display
from mexitrain_env.evaluation import evaluate, tournament
from tests.support import ALL_HOUSE_RULES, untrained_model

from .players import SHORT, FirstMove

SMALL = ("--rounds", 2, "--matches", 8)


def strict_json(text):
    return json.loads(text, parse_constant=pytest.fail)


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data

    def embedded(self, kind):
        return [
            base64.b64decode(link.split(",")[1]) for link in self.links if link.startswith(f"data:{kind}")
        ]


def test_json_is_one_object_that_carries_its_conditions(cli, run_folder):
    arguments = ("eval", run_folder, "--against", "greedy", "--quick", "--matches", 10, "--seed", 4, "--json")
    printed = cli(*arguments)
    data = strict_json(printed.stdout)
    assert data == evaluate(run_folder, "greedy", rules=Rules(rounds=4), matches=10, seed=4).to_dict()
    for measure in ("win_rate", "margin", "pips_per_round", "out_rate", "mean_place"):
        for found in (data, *data["by_seat"]):
            low, high = found[f"{measure}_ci"]
            assert low <= found[measure] <= high
    assert (data["matches"], data["requested_matches"], data["seed"]) == (12, 10, 4)
    assert (data["rules"]["rounds"], data["package_version"]) == (4, __version__)
    plain = {"temperature": 0, "settings": {}}
    assert data["bot"] == {
        "name": "run",
        "checksum": untrained_model(seed=2000).checksum,
        "observation": "features",
        **plain,
    }
    assert data["against"] == [{"name": "greedy-v1", "checksum": None, "observation": None, **plain}] * 3
    assert "rounded up from 10 to 12" in data["notes"][0] and "rounded up" in printed.stderr
    assert cli(*arguments, "--threads", 3).stdout == printed.stdout


def test_every_rule_is_a_flag(cli):
    flags = [f"--{name.replace('_', '-')}" for name in ALL_HOUSE_RULES]
    sizes = ("--players", 3, "--max-pip", 9, "--hand-size", 6, "--rounds", 2)
    data = strict_json(cli("eval", "greedy", *sizes, *flags, "--matches", 1, "--json").stdout)
    assert Rules.from_dict(data["rules"]) == Rules(3, 9, 6, 2, **ALL_HOUSE_RULES)
    assert data["matches"] == len(data["by_seat"]) == 3


def test_against_takes_commas_or_repeats(cli):
    write_model("a,b.safetensors", untrained_model())
    printed = cli(
        "eval", "greedy", "--against", "random, greedy", "--against", "a,b.safetensors", *SMALL, "--json"
    )
    names = [rival["name"] for rival in strict_json(printed.stdout)["against"]]
    assert names == ["random-v1", "greedy-v1", "a,b.safetensors"]


def test_the_table_shows_the_numbers_the_seats_and_the_verdict(cli, run_folder):
    text = cli(
        "eval", run_folder, "--against", "random", "--baseline", "greedy", "--rounds", 2, "--matches", 41
    ).stdout
    result = evaluate(run_folder, "random", baseline="greedy", rules=SHORT, matches=41)
    margin = f"{result.margin:+.2f} (±{result.overall['margin'].half_width:.2f})"
    assert re.search(f"^Margin +{re.escape(margin)} ", text, re.MULTILINE)
    assert re.search(f"^3 +{result.by_seat[3]['win_rate'].value:.1%} ", text, re.MULTILINE)
    for fact in (
        result.verdict,
        "rounded up from 41 to 44",
        "Seed: 0",
        __version__,
        result.bot.checksum[:16],
    ):
        assert fact in text


def test_a_chatty_bot_with_global_randomness_spoils_neither_the_json_nor_repeatability(cli, folder):
    (folder / "chatty.py").write_text(
        "import random, numpy\nprint('hello')\n"
        "class Bot:\n    def choose(self, view):\n        print('hmm')\n"
        "        moves = view.legal_moves()\n"
        "        return random.choice([moves[0], moves[numpy.random.randint(len(moves))]])\n"
    )
    first, second = (cli("eval", "chatty:Bot", *SMALL, "--json") for _ in range(2))
    assert strict_json(first.stdout) == strict_json(second.stdout)
    assert "hello" in first.stderr and "hmm" in first.stderr


def test_a_failing_bot_gets_one_line_and_a_saved_game(cli, folder):
    (folder / "cheat.py").write_text("class Bot:\n    def choose(self, view):\n        return '12-12@m'\n")
    printed = cli("eval", "cheat:Bot", status=1)
    (record,) = folder.glob("failed-game-*.json")
    assert printed.stdout == ""
    assert re.fullmatch(f"Error: the bot cheat:Bot, .* returned '12-12@m': .*{record.name}\n", printed.stderr)


@pytest.mark.slow
def test_all_checkpoints(cli, run_folder, folder):
    arguments = ("eval", run_folder, "--all-checkpoints", "--against", "greedy", *SMALL)
    points = strict_json(cli(*arguments, "--json", "--csv", "out/curve.csv").stdout)["checkpoints"]
    assert [(point["steps"], point["bot"]["checksum"]) for point in points] == [
        (steps, untrained_model(seed=steps).checksum) for steps in (1000, 2000, 30000)
    ]
    rows = [
        row
        for row in csv.DictReader(io.StringIO((folder / "out/curve.csv").read_text()))
        if row["row"] == "overall"
    ]
    assert [(int(row["steps"]), float(row["margin_low"])) for row in rows] == [
        (point["steps"], point["margin_ci"][0]) for point in points
    ]
    text = cli(*arguments, "--baseline", "random", "--report", "out").stdout
    assert "30,000" in text and "Margin over random-v1" in text
    assert "Learning curve" in Page((folder / "out/index.html").read_text()).text


def test_a_tournament_with_no_names_is_the_ladder_of_the_six_quick_bots(cli):
    ladder = (
        cli("tournament", "--rounds", 1, "--matches", 4, "--markdown").stdout.split("\n\n")[1].splitlines()
    )
    assert sorted(line.split()[1].removesuffix("-v1") for line in ladder[2:]) == [
        "champion",
        "easy",
        "greedy",
        "medium",
        "random",
        "strategist",
    ]
    assert any(line.startswith("| strategist-v1 | 0 (anchor) | 25.0%") for line in ladder)


@pytest.mark.slow
def test_the_report_is_one_page_with_all_four_plots(cli, run_folder, folder):
    arguments = (
        "tournament",
        "random",
        "greedy",
        run_folder,
        "--anchor",
        "greedy",
        "--all-checkpoints",
        *SMALL,
    )
    data = strict_json(cli(*arguments, "--json", "--report", "report").stdout)
    assert (data["anchor"], len(data["ratings"]), len(data["cross_table"])) == ("greedy-v1", 3, 7)
    (file,) = (folder / "report").iterdir()
    page = Page(file.read_text())
    assert all(link.startswith("data:") for link in page.links) and "script" not in page.tags
    assert [ElementTree.fromstring(plot).tag[-3:] for plot in page.embedded("image/svg")] == ["svg"] * 4
    for fact in (
        "Ladder",
        "Cross-table",
        "Score distributions",
        "Learning curve",
        untrained_model(seed=2000).checksum,
    ):
        assert fact in page.text
    assert [json.loads(text) for text in page.embedded("application/json")] == [data]


def named(name):
    player = FirstMove()
    player.name = name
    return player


@pytest.mark.slow
def test_names_stay_plain_text_in_html_and_markdown():
    names = ['"><script>alert(1)</script>', "$\\frac$ a|b --><img src=x> 汉\x1b\udcff"]
    result = tournament(list(map(named, names)), rules=SHORT, matches=4)
    page = Page(result.to_html().encode().decode())
    assert "script" not in page.tags and "x" not in page.links
    assert names[0] in page.text and "$\\frac$ a|b --><img src=x> 汉" in page.text
    assert len([ElementTree.fromstring(plot) for plot in page.embedded("image/svg")]) == 3
    assert not re.search(r"(?<!\\)[<>]|a\|b|\x1b", result.to_markdown())


def test_names_are_not_markup_in_the_terminal(cli):
    write_model("[bold]:smile:\x1b[31m", untrained_model())
    text = cli("eval", "[bold]:smile:\x1b[31m", *SMALL).stdout
    assert text.count("[bold]:smile:\\x1b[31m") == 3 and "\x1b" not in text


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "\r=1", "a;=1", 'a",=1'])
def test_no_name_becomes_a_formula_in_the_csv(name):
    text = evaluate(named(name), named(name), baseline=named(name), rules=SHORT, matches=4).to_csv()
    rows = list(csv.DictReader(io.StringIO(text)))
    assert [row["row"] for row in rows] == ["overall", *["seat"] * 4, "difference", "overall", *["seat"] * 4]
    for cell in (rows[5][column] for column in ("bot", "against", "baseline")):
        assert name[-1] in cell and not re.search(r"(^|;)\s*[=+\-@]", cell)
    assert float(rows[5]["margin_low"]) < 0  # Negative numbers stay numbers.


def test_csv_on_stdout_carries_the_conditions_in_every_row(cli, run_folder):
    rows = list(
        csv.DictReader(
            io.StringIO(cli("tournament", "greedy", run_folder, *SMALL, "--seed", 7, "--csv", "-").stdout)
        )
    )
    assert {(row["seed"], row["rounds"], row["package_version"]) for row in rows} == {("7", "2", __version__)}
    rating = next(row for row in rows if (row["row"], row["bot"]) == ("rating", "run"))
    expected = tournament(["greedy", run_folder], rules=SHORT, matches=8, seed=7).ratings["run"]
    assert (float(rating["rating"]), rating["bot_checksum"]) == (
        expected.value,
        untrained_model(seed=2000).checksum,
    )


def test_progress_goes_to_stderr(cli, monkeypatch):
    monkeypatch.setattr(result_display, "SECONDS_BETWEEN_LINES", 0)
    printed = cli("eval", "greedy", *SMALL)
    assert "Played 4 of 8 matches (50%)" in printed.stderr and "Played" not in printed.stdout


def test_rivals_with_spaces_between_them_get_the_right_spelling(cli):
    printed = cli("eval", "greedy", "--against", "greedy", "random", "easy", status=2)
    assert "'random' is one too many" in printed.stderr and "--against greedy,random,easy" in printed.stderr


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["eval", "nobody"], ", ".join(BUILT_IN)),
        (["eval", "greedy", "--against", "greedy,random"], "names 2 bots"),
        (["eval", "greedy", "--json", "--csv", "-"], "Give only one"),
        (["eval", "greedy", "--matches", 8, "--precision", 1], "Give only one"),
        (["eval", "greedy", "--matches", 900_000_000, "--report", "taken/report"], "cannot be written"),
        (["eval", "easy", "--temperature", "hot"], "needs a number such as 0.5, not 'hot'"),
        (["eval", "easy", "--temperature", "nan"], "temperature"),
        (["eval", "easy", "--temperature", 1, "--temperature", "easy=2"], "given twice"),
        (["eval", "easy", "--temperature", "medium=1"], "unknown bot 'medium'"),
        (["tournament", "greedy"], "at least two bots"),
    ],
)
def test_bad_input_is_one_line_before_any_play(cli, folder, arguments, said):
    (folder / "taken").write_text("a file")
    printed = cli(*arguments, status=1)
    assert said in printed.stderr and printed.stderr.count("\n") == 1 and printed.stdout == ""


def test_the_cross_table_gives_the_margin_of_each_rows_bot():
    result = tournament(["random", "strategist"], rules=SHORT, matches=8)
    grid = result.summary().tables[1]
    margin = result.cross_table["strategist-v1", "random-v1"].margin
    assert (grid.rows[0][0].text, grid.headers[2]) == ("strategist-v1", "random-v1")
    assert grid.rows[0][2].text == f"{margin:+.2f}" and margin > 0


def test_a_narrow_terminal_breaks_no_name_and_no_number():
    ladder = tournament(["strategist", "greedy"], rules=SHORT, matches=8).summary().tables[0]
    screen = io.StringIO()
    result_display.print_table(Console(file=screen, width=60), ladder)
    assert max(map(len, screen.getvalue().splitlines())) <= 60
    assert all(part in screen.getvalue() for row in ladder.rows for cell in row for part in cell)


def test_recorded_rules_fill_in_for_flags_that_are_not_given(cli, caplog):
    write_model("knock", untrained_model(rules=Rules(players=3, knock=True)))
    write_model("plain", untrained_model())

    def rules(*words):
        return Rules.from_dict(strict_json(cli(*words, *SMALL, "--json").stdout)["rules"])

    assert rules("eval", "knock") == Rules(players=3, rounds=2, knock=True)
    assert "Using the rules that knock was trained under: players=3, knock=True." in caplog.messages
    assert rules("eval", "knock", "--players", 4) == Rules(rounds=2, knock=True)
    assert rules("tournament", "knock", "plain", "--default-rules") == SHORT
    assert "--default-rules" in cli("tournament", "knock", "plain", status=1).stderr


def test_temperature_is_for_the_bot_or_for_whoever_it_names(cli):
    def temperatures(*options):
        data = strict_json(cli("eval", "easy", "--baseline", "medium", *SMALL, "--json", *options).stdout)
        return [one["temperature"] for one in (data["bot"], data["baseline"]["bot"], data["against"][0])]

    assert temperatures("--temperature", 1.5) == [1.5, 0, 0]
    assert temperatures("--temperature", "medium=2", "--temperature", "strategist=1") == [0, 2, 1]
    assert "temperature 1.5" in cli("eval", "easy", *SMALL, "--temperature", 1.5).stdout


def test_torch_is_seeded_once_a_users_player_has_imported_it(cli, folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)  # It is put back afterwards.
    (folder / "sampler.py").write_text(
        "import random, sys, types\nstream = random.Random()\n"
        "sys.modules['torch'] = types.SimpleNamespace(manual_seed=stream.seed)\n"
        "class Bot:\n    def choose(self, view):\n        return stream.choice(view.legal_moves())\n"
    )
    assert cli("eval", "sampler:Bot", *SMALL).stdout == cli("eval", "sampler:Bot", *SMALL).stdout


@pytest.mark.parametrize(
    "name", ["_x_", "*x*", "~~x~~", "# x", "- x", "1. x", "`x`", "[x](y)", "$x$", "<b>", "a|b"]
)
def test_a_name_is_never_markdown(name):
    markdown_it = pytest.importorskip("markdown_it")
    text = evaluate(named(name), baseline="champion", rules=SHORT, matches=40).to_markdown()
    page = Page(markdown_it.MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text))
    assert page.tags == {"p", "strong", "table", "thead", "tbody", "tr", "th", "td", "ul", "li"}
    assert f"\n{name} is weaker" in page.text
