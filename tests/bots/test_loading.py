import shutil
import subprocess
import sys

import numpy as np
import pytest

from mexitrain_env import Bot, Game, MexitrainError, Policy, Rules, load_bot
from mexitrain_env.bots.compiled import CompiledBot
from mexitrain_env.bots.layouts import Spaces, all_layouts, layout_of_size
from mexitrain_env.bots.loading import BUILT_IN, SHIPPED_RIVALS, load_model, names_code, resolve
from mexitrain_env.bots.model_file import write_model
from mexitrain_env.bots.run_folder import (
    BEST_RIVAL,
    checkpoint_path,
    list_checkpoints,
    main_policy,
    playable_checkpoints,
)
from mexitrain_env.encoding.feature_names import PLANNER_FEATURES
from tests.bots.test_model_file import FIXTURE
from tests.game.fuzzing import damage, fuzz
from tests.game.probes import refused
from tests.support import untrained_model


@pytest.mark.parametrize("name", ["strategist", " Strategist ", "STRATEGIST-V1"])
def test_a_plain_name_means_the_first_version(name):
    assert (load_bot(name).name, load_bot(name).checksum) == ("strategist-v1", None)


@pytest.mark.parametrize("name", SHIPPED_RIVALS)
def test_the_shipped_rivals_play(name):
    view = Game(seed=1).view(0)
    assert load_bot(name.title()).choose(view) in view.legal_moves()


@pytest.mark.parametrize(
    ("bot", "reason"),
    [
        ("stratgist", "unknown bot 'stratgist'. Did you mean 'strategist'?"),
        ("runs/none.safetensors", "or give the path of a file that exists"),
        *((odd, "unknown bot") for odd in ("", "a\0b", "x" * 5000)),
        *((odd, "a bot is a name or a path") for odd in (None, 3, ["greedy"])),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_bad_name_says_why(bot, reason):
    with refused(reason):
        load_bot(bot)


def test_a_heuristic_bot_has_no_network_and_no_other_name():
    with refused("greedy is hand-written and has no network"):
        load_model("greedy")
    with refused("unknown heuristic bot 'clever'"):
        CompiledBot("clever")


def test_a_run_folder_gives_its_best_rival_but_never_hides_a_built_in_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "greedy").mkdir()
    with refused("greedy: has no rival.safetensors"):
        load_bot("./greedy")
    shutil.copy(FIXTURE, tmp_path / "greedy" / BEST_RIVAL)
    assert load_bot("./greedy").checksum == load_bot(FIXTURE).checksum
    assert load_bot("greedy").name == "greedy-v1"


def test_checkpoints_are_listed_by_their_steps(tmp_path):
    paths = {steps: checkpoint_path(tmp_path, steps) for steps in (1000, 900, 20)}
    paths[20].parent.mkdir()
    for path in [*paths.values(), paths[20].with_name("step-notes.safetensors")]:
        path.touch()
    assert list(list_checkpoints(tmp_path).items()) == sorted(paths.items())


def test_sb3s_checkpoints_can_be_played_but_are_never_taken_for_our_own(tmp_path):
    names = ["my_model_900_steps.zip", "my_model_1000_steps.zip"]
    for name in [*names, "._my_model_900_steps.zip", "my_model_vecnormalize_900_steps.pkl", "x_steps.zip"]:
        (tmp_path / name).touch()
    assert list(playable_checkpoints(tmp_path).items()) == [
        (900, tmp_path / names[0]),
        (1000, tmp_path / names[1]),
    ]
    assert (main_policy(tmp_path).name, list_checkpoints(tmp_path)) == (names[1], {})

    (tmp_path / "other_5_steps.zip").touch()
    with refused("has the checkpoints of several models (my_model, other)"):
        load_bot(tmp_path)
    (tmp_path / "best_model.zip").touch()
    assert main_policy(tmp_path).name == "best_model.zip"


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_player_is_a_bot_that_records_no_rules(name):
    assert isinstance(load_bot(name), Bot) and load_bot(name).recorded_rules is None


@pytest.mark.parametrize(
    ("options", "observation"),
    [({}, "features"), ({"features": tuple(PLANNER_FEATURES)}, "planner"), ({"observation": "full"}, "full")],
)
def test_a_file_says_which_rules_and_observation_it_was_trained_on(options, observation, tmp_path):
    rules = Rules(2, 3, hand_size=3, knock=True)
    write_model(tmp_path / "mine", untrained_model(rules=rules, **options))
    player = load_bot(tmp_path / "mine")
    assert (player.recorded_rules, player.observation) == (rules, observation)


def test_a_table_is_never_guessed_from_a_size_that_two_observations_share():
    for layout in all_layouts():
        assert Spaces((layout.size,), layout.actions).layout("env") == layout
        assert layout_of_size(layout.size, layout.observation) == layout
    shared = [layout.observation for layout in all_layouts() if layout.size == 359]
    assert (shared, layout_of_size(359), layout_of_size(359, "full")) == (["planner", "basic"], None, None)


@pytest.mark.parametrize(
    "name", ["grandmaster:budget=20000", " Grandmaster: Budget = 2e4", "grandmaster:budget=20_000"]
)
def test_the_grandmaster_takes_a_budget(name):
    assert load_bot(name).budget == 20000


def test_a_temperature_is_given_by_keyword_or_after_the_name(tmp_path):
    assert load_bot("easy", temperature=2).temperature == load_bot("easy:temperature=2").temperature == 2
    assert load_bot(f"{FIXTURE}:temperature=0.5").temperature == 0.5
    sampler = Policy(lambda observations, masks: masks, temperature=3.0)
    assert (resolve(sampler).temperature, resolve(sampler, temperature=1.0).temperature) == (3, 1)
    assert names_code("my_bots:first:temperature=1") and not names_code("easy:temperature=1")
    assert load_bot(shutil.copy(FIXTURE, f"{tmp_path}/run:temperature=1")).temperature == 0
    for name in ("easy", "easy:temperature=2"):
        for temperature in (np.array([1, 2]), False, None):
            with refused("easy: temperature must be a finite number"):
                load_bot(name, temperature=temperature)
    with refused("is given another temperature too"):
        load_bot("easy:temperature=2", temperature=1)


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("grandmaster:budgte=5", "Did you mean 'budget'?"),
        ("grandmaster:budget=", "budget: should be a valid integer"),
        ("grandmaster:budget=1.5", "budget: should be a valid integer"),
        ("grandmaster:budget=-1", "budget"),
        ("grandmaster:budget=1e30", "budget"),
        ("grandmaster:budget=50:budget=60", "given twice"),
        ("champion:budget=5", "only the grandmaster has a budget"),
        ("champion:temperature=nan", "finite"),
        ("champion:temperature=-1", "0 or more"),
        ("champoin:temperature=1", "Did you mean 'champion'?"),
    ],
)
def test_a_bad_setting_says_why(name, reason):
    with refused(reason):
        load_bot(name)


def test_fuzzing_the_settings():
    def read_name(rng):
        name = "grandmaster:" + damage(rng, "budget=20000:temperature=0.5")
        if not names_code(name):
            assert isinstance(load_bot(name).budget, int)

    fuzz(read_name, 300)


@pytest.mark.slow
def test_a_rival_plays_without_torch():
    program = (
        "import sys; from mexitrain_env import Bot, Game, Policy, Rules, load_bot;"
        "print(load_bot(sys.argv[1]).choose(Game(seed=1).view(0)), 'torch' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", program, FIXTURE], text=True, timeout=600)
    assert printed == f"{load_bot(FIXTURE).choose(Game(seed=1).view(0))} False\n"


@pytest.mark.parametrize("name", ["grandmaster:50000", "champion:temperature", "grandmaster:budget"])
def test_half_a_setting_is_not_taken_for_code(name):
    with pytest.raises(MexitrainError, match="as in champion:temperature=1"):
        load_bot(name)
