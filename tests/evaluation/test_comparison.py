import csv
import dataclasses
import io
import json
import random
import shutil

import numpy as np
import pytest
from scipy import stats

from mexitrain_env import MexitrainError, Rules, load_bot
from mexitrain_env.bots.model_file import write_model
from mexitrain_env.bots.run_folder import BEST_RIVAL, checkpoint_path
from mexitrain_env.evaluation import Interrupted, compare, evaluate
from tests.support import untrained_model

from .players import SHORT

SMALL = {"against": "random", "rules": SHORT, "matches": 40}


@pytest.fixture(autouse=True)
def runs(folder):
    """Three runs of each of two methods. Each run saves a little later than the one before."""
    for seed, name in enumerate(["a-0", "a-1", "a-2", "b-0", "b-1", "b-2"]):
        for steps in (1000, 2000, 3000):
            rival = untrained_model(seed=steps + seed)
            write_model(checkpoint_path(folder / name, steps + 250 * (seed % 3)), rival)
        write_model(folder / name / BEST_RIVAL, rival)


def test_every_run_plays_the_same_deals_and_the_figures_follow_from_them():
    result = compare({"a": "a-*", "b": ["b-0", "b-[12]", load_bot("easy")]}, **SMALL)
    assert result.runs["a"] == tuple(evaluate(f"a-{seed}", **SMALL) for seed in range(3))
    a, b = (np.array([run.margin for run in result.runs[name]]) for name in "ab")
    assert result.margin["b"].value == pytest.approx(b.mean())
    assert result.interquartile_mean["b"].value == pytest.approx(np.sort(b)[1:3].mean())
    gap = result.difference["a", "b"]
    assert gap.value == pytest.approx(a.mean() - b.mean())
    welch = stats.ttest_ind(a, b, equal_var=False).confidence_interval()
    assert gap.low <= welch.low + 1e-9 and welch.high - 1e-9 <= gap.high
    assert result.difference["b", "a"] == pytest.approx((-gap.value, -gap.high, -gap.low))
    chance = result.probability_of_improvement["a", "b"]
    assert chance.value == np.mean(a[:, None] > b)
    assert result.probability_of_improvement["b", "a"] == pytest.approx(1 - np.array(chance)[[0, 2, 1]])


def test_runs_that_agree_still_carry_the_luck_of_the_deals():
    result = compare({"copies": [load_bot("greedy") for _ in range(4)]}, **SMALL)
    assert result.margin["copies"] == pytest.approx(evaluate("greedy", **SMALL).overall["margin"])


def test_a_clearly_better_method_gets_its_verdict():
    result = compare({"good": ["champion", "medium", "strategist"], "a": "a-*"}, **SMALL)
    assert result.verdict["good", "a"].startswith("good is stronger than a: +")
    assert result.verdict["a", "good"].startswith("a is weaker than good: -")


def test_a_method_with_one_run_gets_no_verdict_however_far_ahead():
    result = compare({"one": "champion", "a": "a-*"}, **SMALL)
    gap = result.difference["one", "a"]
    assert gap.value > 10 and gap.low < 0 and result.verdict["one", "a"] is None
    assert result.probability_of_improvement["one", "a"] == (1, 0, 1)
    text = result.to_markdown()
    assert "No verdict on one" in text and "stronger" not in text and "weaker" not in text


def test_runs_that_were_all_trained_with_one_seed_count_as_one():
    result = compare({"same": [load_bot("champion") for _ in range(3)], "a": "a-*"}, **SMALL)
    assert result.verdict["same", "a"] is None and result.difference["same", "a"].low < 0
    assert result.margin["same"].value == pytest.approx(evaluate("champion", **SMALL).margin)


def test_an_export_beside_its_run_is_no_further_evidence():
    alone = compare({"a": "a-*", "b": "b-*"}, **SMALL)
    for seed in range(2):
        shutil.copy(f"a-{seed}/{BEST_RIVAL}", f"a-{seed}.safetensors")
    result = compare({"a": "a-*", "b": "b-*"}, **SMALL)
    assert result.replicates == {"a": 3, "b": 3} and len(result.runs["a"]) == 5
    for figure in ("margin", "interquartile_mean", "difference", "probability_of_improvement"):
        for key, estimate in getattr(alone, figure).items():
            assert getattr(result, figure)[key] == pytest.approx(estimate)
    assert "The 5 players of a count as 3 runs" in result.to_markdown()


@pytest.mark.parametrize(
    ("weights", "seeds", "replicates"),
    [([0, 1, 2], [7, 7, 7], 1), ([0, 1, 2], [7, 7, 8], 2), ([0, 0], [7, 8], 2)],
)
def test_the_recipe_tells_which_files_come_from_one_run(weights, seeds, replicates):
    for index, (network, seed) in enumerate(zip(weights, seeds, strict=True)):
        model = dataclasses.replace(untrained_model(network), provenance={"recipe": {"seed": seed}})
        write_model(f"c-{index}.safetensors", model)
    result = compare({"c": "c-*", "a": "a-*"}, **SMALL)
    assert result.replicates["c"] == replicates and (result.verdict["c", "a"] is None) == (replicates == 1)


def test_one_network_at_two_temperatures_is_one_run_with_their_mean():
    result = compare({"one": ["champion:temperature=1", "champion:temperature=50"], "a": "a-*"}, **SMALL)
    mean = np.mean([run.margin for run in result.runs["one"]])
    assert result.margin["one"].value == pytest.approx(mean)
    assert result.probability_of_improvement["one", "a"].value == np.mean(
        [mean > run.margin for run in result.runs["a"]]
    )


def test_a_baseline_stands_for_itself_and_so_needs_no_second_run():
    result = compare({"a": "a-*"}, baseline="champion", **SMALL)
    assert result.baseline == evaluate("champion", **SMALL)
    assert result.margin["champion"] == pytest.approx(result.baseline.overall["margin"])
    assert result.verdict["a", "champion"].startswith("a is weaker than champion")


def test_learning_curves_interpolate_runs_that_saved_at_different_steps():
    result = compare({"a": "a-*", "fixed": ["easy", "medium"]}, all_checkpoints=True, **SMALL)
    (curve,) = result.curves.values()
    assert list(curve.margin) == [1500, 2000, 3000]
    for steps, estimate in curve.margin.items():
        margins = [
            np.interp(steps, list(run.checkpoints), [one.margin for one in run.checkpoints.values()])
            for run in curve.runs
        ]
        assert estimate.value == pytest.approx(np.mean(margins))
        assert estimate.half_width >= stats.t.ppf(0.975, 2) * stats.sem(margins) - 1e-9


def test_the_same_runs_at_another_temperature_are_another_method():
    result = compare({"best": "a-*", "sampled": "a-*:temperature=2"}, **SMALL)
    assert [[run.bot.temperature for run in runs] for runs in result.runs.values()] == [[0] * 3, [2] * 3]


def test_precision_is_for_each_run():
    result = compare({"a": "a-*"}, against="random", rules=SHORT, precision=1.5)
    assert 1.1 < max(run.overall["margin"].half_width for run in result.runs["a"]) <= 1.5


def test_ctrl_c_keeps_a_comparison_of_the_finished_deals():
    def stop(played, _total):
        if played > 100:
            raise KeyboardInterrupt

    with pytest.raises(Interrupted) as caught:
        compare({"a": "a-*"}, rules=SHORT, keep_games=True, progress=stop)
    partial = caught.value.result
    assert partial.margin == compare({"a": "a-*"}, rules=SHORT, matches=partial.conditions.matches).margin
    assert len(partial.rows) == 3 * partial.conditions.matches


def test_runs_trained_under_different_rules_need_the_rules_to_be_given():
    write_model("a-1/" + BEST_RIVAL, untrained_model(rules=Rules(knock=True)))
    with pytest.raises(MexitrainError, match="a-0 and a-1 were trained under different rules"):
        compare({"a": "a-*"})
    assert compare({"a": "a-*"}, **SMALL).conditions.rules == SHORT


@pytest.mark.parametrize(
    ("methods", "settings", "said"),
    [
        ({}, {}, "needs the runs of each method by its name"),
        (["a-0", "a-1"], {}, "needs the runs of each method by its name"),
        ({1: "a-*"}, {}, "name must be some text"),
        ({"a": "a-*", "b": []}, {}, "the method b has no runs"),
        ({"a": ["a-0", "c-*"]}, {}, r"the method a has no runs that match c-\*"),
        ({"a": "a\0/*"}, {}, "unknown bot"),
        ({"a": "a-*", "b": "*-1"}, {}, "the run a-1 is in both a and b"),
        ({"a": "a-*", "b": f"./a-2/{BEST_RIVAL}"}, {}, "is in both a and b"),
        ({"a": ["a-0", "a-0/"]}, {}, "is twice in a"),
        ({"a": [load_bot("greedy")] * 2}, {}, "is twice in a"),
        ({"a": "a-*"}, {"matchs": 8}, "unknown setting 'matchs'. Did you mean 'matches'"),
        ({"a": ["easy", "medium"]}, {"all_checkpoints": True}, "none of these runs has checkpoints"),
        ({"a": ["a-0", "easy"]}, {"all_checkpoints": True}, "easy: has no checkpoints"),
    ],
)
def test_bad_input(methods, settings, said):
    with pytest.raises(MexitrainError, match=said):
        compare(methods, **settings)


def test_runs_that_share_no_steps_have_no_curve(folder):
    shutil.rmtree("a-0/checkpoints")
    write_model(checkpoint_path(folder / "a-0", 100), untrained_model())
    with pytest.raises(MexitrainError, match="the runs of a share no range of steps"):
        compare({"a": "a-*"}, all_checkpoints=True)


def test_the_command_takes_patterns_commas_and_repeated_names(cli, folder):
    printed = cli(
        "compare", "a=a-*", "b=b-0,b-1", "b=b-2", "--rounds", 2, "--matches", 8, "--json", "--csv", "c.csv"
    )
    result = compare({"a": "a-*", "b": "b-*"}, rules=SHORT, matches=8)
    data = json.loads(printed.stdout, parse_constant=pytest.fail)
    assert data == result.to_dict()
    (pair,) = data["pairs"]
    assert (pair["methods"], pair["difference_ci"]) == (["a", "b"], list(result.difference["a", "b"][1:]))
    rows = list(csv.DictReader(io.StringIO((folder / "c.csv").read_text())))
    assert [(row["row"], row["method"]) for row in rows[:3]] == [
        ("method", "a"),
        ("method", "b"),
        ("pair", "a"),
    ]
    assert (float(rows[2]["margin_low"]), rows[2]["verdict"]) == (pair["difference_ci"][0], pair["verdict"])


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["a-0", "a-1"], "'a-0' names no method"),
        (["a-*:temperature=1"], "names no method"),
        (["a=", "b=b-*"], "the method a has no runs"),
        (["=a-*"], "name must be some text"),
        (["a=a-*", "--csv", f"a-1/{BEST_RIVAL}", "--force"], "is the file being read"),
    ],
)
def test_bad_words_are_one_line_before_any_play(cli, words, said):
    printed = cli("compare", *words, "--matches", 900_000_000, status=1)
    assert said in printed.stderr and printed.stderr.count("\n") == 1


def test_no_words_crash_the_command(cli):
    rng = random.Random(0)
    pieces = [
        "a",
        "a-0",
        "a-*",
        "=",
        "=",
        ",",
        "[",
        "]",
        "?",
        "~",
        "/",
        " ",
        "\x1b",
        "é",
        "nan",
        "-1",
        "1e999",
        "\0",
    ]
    for _ in range(150):
        method, temperature = ("".join(rng.choices(pieces, k=rng.randint(0, 4))) for _ in range(2))
        # No run of this length can be played, so every line ends in a refusal.
        words = (
            ["--temperature", temperature, "--precision", 1e-9] if rng.random() < 0.3 else ["--players", 9]
        )
        assert cli("compare", *words, "--rounds", 1, "--", f"a={method}", status=1).stderr.startswith(
            "Error: "
        )
