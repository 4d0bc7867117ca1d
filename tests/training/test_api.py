"""`train` from Python, and the exploiter recipe."""

import runpy
import subprocess
import sys

import numpy as np
import pytest
import torch

from mexitrain_env import MexitrainError, Policy, Rules, load_bot
from mexitrain_env.bots.run_folder import list_checkpoints
from mexitrain_env.evaluation import evaluate
from mexitrain_training import train
from mexitrain_training.config import load_recipe
from tests.support import ROOT
from tests.training import tiny as command
from tests.training.tiny import assert_same_state, recipe_with, tiny

pytestmark = pytest.mark.slow  # Most of these train a network first.


def test_train_does_what_the_command_does_and_calls_back_after_each_update(tmp_path, capfd):
    calls, threads = [], torch.get_num_threads()
    result = train(
        "selfplay",
        tmp_path / "a",
        tiny("selfplay"),
        callback=lambda *call: calls.append(call),
        progress=False,
    )
    assert "steps" not in "".join(capfd.readouterr()) and torch.get_num_threads() == threads
    command.train("selfplay", tmp_path / "b")
    assert_same_state(tmp_path / "a", tmp_path / "b")
    assert load_bot(result.best).checksum == load_bot(tmp_path / "b").checksum
    assert result.steps == calls[-1][0] >= 6000
    assert len(calls) == command.newest(tmp_path / "a")[1].values["update"]
    assert all(type(value) is float for _, metrics in calls for value in metrics.values())
    evaluated = [
        (steps, metrics["strength/margin"]) for steps, metrics in calls if "strength/margin" in metrics
    ]
    assert (
        evaluated == [(point["steps"], point["margin"]) for point in result.history] and len(evaluated) == 3
    )


@pytest.mark.parametrize("recipe", ["selfplay", "quick"])
@pytest.mark.parametrize("answer", [False, np.False_, torch.tensor(False), KeyError("tracker")])
def test_a_run_that_its_callback_ends_is_saved_and_resumes(recipe, answer, tmp_path):
    seen, run = [], tmp_path / "run"

    def callback(steps, metrics):
        seen.append(steps)
        if len(seen) < 2:
            return 0  # Only False stops a run.
        if isinstance(answer, Exception):
            raise answer
        return answer

    if isinstance(answer, Exception):
        with pytest.raises(KeyError, match=r"(?s)tracker.*callback raised.*resume=True"):
            train(recipe, run, tiny(recipe), callback=callback)
    else:
        result = train(recipe, run, tiny(recipe), callback=callback)
        assert result.steps == seen[1] and load_bot(result.best).model
    assert list(list_checkpoints(run)) == seen[1:]
    assert train(recipe, run, tiny(recipe), resume=True).steps >= tiny(recipe)["steps"]
    if recipe == "selfplay" and answer is False:
        train(recipe, tmp_path / "straight", tiny(recipe))
        assert_same_state(run, tmp_path / "straight")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"settings": {"ppo.learning_rat": 1}}, "Did you mean 'learning_rate'"),
        ({"settings": {"stepz": 1}}, "Did you mean 'steps'"),
        ({"settings": {3: 1}}, "3 is not a setting's name"),
        ({"settings": ["steps=1"]}, "settings must be a dict"),
        ({"settings": {"steps": None}}, "steps: should be a valid integer"),
        ({"settings": {"exploit": 5}}, "exploit: needs a player's name"),
        ({"callback": "print"}, "callback must be a function"),
        ({"resume": "no"}, "resume"),
        ({"resume": True, "overwrite": True}, "only one"),
        ({"recipe": {"steps": 1}}, "a recipe is a name"),
        ({"out": None}, "out must be the path"),
    ],
)
def test_a_bad_argument_is_refused_with_its_cause(arguments, said, tmp_path):
    with pytest.raises(MexitrainError, match=said):
        train(**{"recipe": "selfplay", "out": tmp_path / "run"} | arguments)
    assert not list_checkpoints(tmp_path / "run")


def test_a_table_that_offers_no_choice_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("mexitrain_training.selfplay.trainer._ROUNDS_TO_WHITEN_ON", 1)
    with pytest.raises(MexitrainError, match="never has a choice"):
        train("selfplay", tmp_path, tiny("selfplay", rules=Rules(2, 2, 1), steps=1))


def test_settings_may_be_nested_and_of_pythons_own_types(tmp_path):
    given = {"ppo": {"epochs": np.int64(2)}, "network.hidden": (8, 4), "rules": Rules(3), "init": tmp_path}
    typed = ["ppo.epochs=2", "network.hidden=[8, 4]", "rules.players=3", f"init={tmp_path}"]
    assert load_recipe("selfplay", given.items()) == recipe_with("selfplay", typed)


def test_importing_the_package_does_not_import_torch():
    code = "import sys, mexitrain_training; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("aim", ["exploit=greedy", "opponents.bots={greedy=1}", "opponents.bots.greedy=1"])
def test_the_exploiter_is_scored_against_the_player_that_it_trains_against(aim):
    recipe = recipe_with("exploiter", [aim])
    assert (recipe.opponents.bots, recipe.evaluation.against) == ({"greedy": 1}, "greedy")
    assert recipe.opponents.current == recipe.opponents.snapshots == 0


def test_the_exploiter_asks_which_of_several_players_to_score_against():
    with pytest.raises(MexitrainError, match=r"set evaluation\.against"):
        recipe_with("exploiter", ["opponents.bots={greedy=1, easy=1}"])


def test_the_exploiters_summary_includes_its_target(tmp_path):
    result = command.train("exploiter", tmp_path, "exploit=easy", "steps=1")
    assert "against easy" in result.stdout and "champion" not in result.output


@pytest.mark.parametrize(
    "target",
    [
        lambda: Policy(lambda _, masks: masks.argmax(axis=1), "basic", "first legal"),
        lambda: load_bot("champion", temperature=50),
    ],
)
def test_the_exploiter_beats_a_weak_player_of_any_kind(target, tmp_path):
    rules, player = Rules(players=2, max_pip=6, rounds=1), target()
    settings = tiny("exploiter", exploit=player, rules=rules, steps=12_000)
    settings |= {"selfplay.rounds_per_update": 256, "evaluation.every": 6000, "evaluation.matches": 1000}
    result = train("exploiter", tmp_path, settings)
    assert result.history[-1]["low"] > 0
    assert evaluate(result.best, player, rules=rules, matches=2000, seed=1).margin_ci[0] > 1
    with pytest.raises(MexitrainError, match="not the player that the run began with"):
        train("exploiter", tmp_path, settings | {"exploit": "champion"}, resume=True)


def test_an_exploiter_resumes_against_its_own_target_with_or_without_a_checkpoint(tmp_path):
    settings = tiny("exploiter", exploit="greedy", steps=1)
    first = train("exploiter", tmp_path, settings)
    assert (
        train("exploiter", tmp_path, settings | {"steps": first.steps + 1}, resume=True).steps > first.steps
    )
    for path in list_checkpoints(tmp_path).values():
        path.unlink()
    again = train("exploiter", tmp_path, settings, resume=True)
    assert again.settings == first.settings and again.history == first.history


def test_an_exploiter_of_the_earlier_recipe_resumes_with_the_players_that_it_had(tmp_path):
    settings = tiny("exploiter", steps=1) | {"opponents.bots.greedy": 1}
    first = train(ROOT / "configs" / "v1" / "exploiter.toml", tmp_path, settings)
    assert first.settings["opponents"]["bots"] == {"champion": 1, "greedy": 1}
    assert train("exploiter", tmp_path, settings, resume=True).settings == first.settings


@pytest.mark.parametrize("key", ["init", "exploit"])
def test_a_run_with_no_table_of_rules_takes_those_that_its_file_records(key, tmp_path, caplog):
    rules, settings = Rules(2, 6, rounds=1, knock=True), tiny("selfplay", steps=1)
    del settings["rules.rounds"]
    source = train("selfplay", tmp_path / "source", settings | {"rules": rules}).best
    settings[key] = source
    assert load_bot(train("selfplay", tmp_path / "a", settings).best).recorded_rules == rules
    assert "Using the rules that" in caplog.text and "knock=True" in caplog.text
    changed = train("selfplay", tmp_path / "one rule", settings | {"rules.knock": False})
    assert load_bot(changed.best).recorded_rules == Rules(2, 6, rounds=1)
    settled = settings | {"init": source, "exploit": changed.best, "rules.knock": True}
    assert load_bot(train("selfplay", tmp_path / "settled", settled).best).recorded_rules == rules
    given = train("selfplay", tmp_path / "b", settings | {"rules": {}, "rules.rounds": 1})
    assert load_bot(given.best).recorded_rules == Rules(rounds=1)
    with pytest.raises(MexitrainError, match="trained under different rules"):
        train("selfplay", tmp_path / "c", settings | {"init": source, "exploit": given.best})
    if key == "init":
        source.unlink()
    assert train("selfplay", tmp_path / "a", settings, resume=True).settings["rules"]["knock"]


def test_overwriting_never_deletes_the_file_of_a_player_object(tmp_path):
    train("selfplay", tmp_path, tiny("selfplay", steps=1))
    with pytest.raises(MexitrainError, match="would delete it"):
        train("exploiter", tmp_path, tiny("exploiter", exploit=load_bot(tmp_path).named("x")), overwrite=True)


def test_the_optuna_sweep_runs_and_prunes(tmp_path):
    optuna = pytest.importorskip("optuna")
    sweep = runpy.run_path(str(ROOT / "docs" / "recipes" / "optuna_sweep.py"))["sweep"]
    study = sweep(tmp_path, trials=5, settings=tiny("selfplay"))
    states = [trial.state for trial in study.trials]
    assert set(states) == {optuna.trial.TrialState.COMPLETE, optuna.trial.TrialState.PRUNED}
    assert all(load_bot(tmp_path / f"trial-{number}").model for number in range(5))
