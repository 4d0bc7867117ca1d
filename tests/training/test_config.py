import random
import sys
import tomllib
from types import SimpleNamespace

import pytest

from mexitrain_env import MexitrainError, load_bot
from mexitrain_env.game.rules import Rules
from mexitrain_training.cli import command
from mexitrain_training.config import recipe_as_toml, shipped_recipes
from mexitrain_training.selfplay.matchmaking import tables_of
from tests.support import ROOT
from tests.training.tiny import recipe_with, train

TYPED = """trainer = "selfplay"
steps = 1000000
[rules]
max_pip = 9
knock = true
[ppo]
learning_rate = 0.001
"""


def written(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "ma recette é.toml"
    path.write_bytes(text.encode(encoding))
    return path


@pytest.mark.parametrize("name", shipped_recipes())
def test_a_shipped_recipe_survives_being_written_out_and_is_in_the_help(name, tmp_path):
    recipe = recipe_with(name)
    assert recipe_with(written(tmp_path, recipe_as_toml(recipe))) == recipe
    assert name in command.help


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (TYPED, "utf-8-sig"),
        (TYPED.replace("\n", "\r\n"), "utf-16"),
        (TYPED.replace("1000000", "1e6"), "utf-8"),
        (TYPED.replace("1000000", "1_000_000"), "utf-8"),
        (TYPED.replace("1000000", '"1e6"'), "utf-8"),
        (TYPED.replace("max_pip", '" Max Pip "').replace("[ppo]", "[PPO]"), "utf-8"),
        (TYPED.replace('trainer = "selfplay"', 'Trainer = " SelfPlay "'), "utf-8"),
        (TYPED.replace('"selfplay"', '"self-play"'), "utf-8"),
    ],
)
def test_a_recipe_means_the_same_however_it_is_typed(text, encoding, tmp_path):
    recipe = recipe_with(written(tmp_path, text, encoding))
    assert (recipe.trainer, recipe.steps, recipe.rules.max_pip) == ("selfplay", 10**6, 9)
    assert recipe == recipe_with(written(tmp_path, TYPED))


def test_overrides_reach_nested_keys_whatever_their_spelling():
    recipe = recipe_with(
        "selfplay", ["Steps=2e3", "rules.knock=true", "evaluation.against=greedy", "network.hidden=[8, 4]"]
    )
    assert (recipe.steps, recipe.rules.knock, recipe.evaluation.against) == (2000, True, "greedy")
    assert recipe.network.hidden == [8, 4]


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("ppo.learning_rat=0.1", "ppo: unknown key 'learning_rat'. Did you mean 'learning_rate'"),
        ("step=5", "Did you mean 'steps'"),
        ("steps=0", "steps: should be greater than or equal to 1"),
        ("steps=1.5", "steps: should be a valid integer"),
        ("steps=true", "steps: needs a number"),
        ("steps=1,000", "can be read two ways"),
        ("ppo.learning_rate=nan", "ppo.learning_rate: should be a finite number"),
        ("ppo.gae_lambda=2", "ppo.gae_lambda"),
        ("rules.players=9", "players must be a whole number from 2 to 8"),
        ("trainer=selfpla", "Did you mean 'selfplay'"),
        ("device=gpu", "'cpu', 'cuda' or 'auto'"),
        ("version=2", "Upgrade mexitrain"),
        ("network.without=['hury']", "Did you mean 'hurry'"),
        ("opponents={current=0}", "every weight is 0"),
        ("opponents.bots.strategst=1", "Did you mean 'strategist'"),
        ("evaluation.against=nobody", "evaluation.against: unknown bot"),
        ("sb3.games=3", "unknown key 'sb3'"),
        ("opponents.bots.\udcff=1", "is not UTF-8"),
        ("init=\u0000", "init: unknown bot"),
        ("steps", "write it as key=value"),
        ("steps.inner=1", "has no keys under it"),
        ("selfplay.rounds_per_update=1e6", "memory"),
    ],
)
def test_a_bad_setting_is_refused_before_any_work(override, message, tmp_path, monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=2**33))
    result = train("selfplay", tmp_path / "run", override)
    assert result.exit_code == 1
    assert message in result.stderr
    assert not (tmp_path / "run").exists()


def test_a_key_given_twice_in_two_spellings_is_refused(tmp_path):
    with pytest.raises(MexitrainError, match=r"recette.*'steps' is given twice"):
        recipe_with(written(tmp_path, "STEPS = 5\n" + TYPED))


def test_deep_toml_is_refused_before_it_is_parsed(tmp_path, monkeypatch):
    deep, parse = ".".join("a" * 60_000) + " = 1", tomllib.loads
    monkeypatch.setattr(
        tomllib, "loads", lambda text, **more: pytest.fail("parsed") if deep in text else parse(text, **more)
    )
    assert "nests deeper" in train(written(tmp_path, deep), tmp_path / "run").stderr
    for setting in (deep, f"ppo={{{deep}}}", f"steps=1\n{deep}", "steps=" + "[" * 60_000):
        result = train("selfplay", tmp_path / "run", setting)
        assert result.exit_code == 1 and len(result.stderr) < 500


@pytest.mark.slow
def test_any_override_gives_a_clear_error_or_a_recipe_that_can_be_stored(tmp_path):
    rng = random.Random(0)
    keys = [
        "exploit",
        "opponents",
        "opponents.bots",
        "opponents.bots.a.b",
        "Evaluation",
        "evaluation.against",
    ]
    keys += [
        "rules",
        "ppo",
        "sb3",
        "trainer",
        "init",
        "threads",
        "selfplay.overlap",
        "network.whiten",
        "",
        ".",
    ]
    values = [
        "1",
        "0",
        "true",
        "sb3",
        "",
        "[]",
        "[[1]]",
        "{}",
        "{a=1}",
        "{a=0,b=[]}",
        "{bots={a=1}}",
        "1e400",
    ]
    values += ["1979-05-27", "{against={}}", "\udcff", "\x1b[2J", '"\\u0000"', "é", "{current=1}"]
    stored = 0
    for _ in range(1500):
        settings = [f"{rng.choice(keys)}={rng.choice(values)}" for _ in range(rng.randint(1, 2))]
        try:
            recipe = recipe_with(rng.choice(["exploiter", "quick"]), settings)
        except MexitrainError:
            continue
        assert recipe_with(written(tmp_path, recipe_as_toml(recipe))) == recipe, settings
        stored += 1
    assert stored > 50


@pytest.mark.slow
def test_a_name_with_control_codes_reaches_the_terminal_as_text(tmp_path):
    output = train("selfplay", tmp_path / "a\x1b[2Jb", "steps=1").output
    assert "\x1b" not in output and "[2Jb" in output


def test_an_unknown_recipe_names_the_nearest():
    with pytest.raises(MexitrainError, match="Did you mean 'quick'"):
        recipe_with("quik")


def test_varied_tables_are_those_that_the_shipped_rivals_trained_at():
    tables = tables_of(recipe_with("champion"))
    assert tables[-1] == Rules(
        players=5,
        max_pip=15,
        hand_size=None,
        rounds=None,
        double_blank_50=False,
        knock=False,
        opening_chain=False,
        strict_doubles=False,
    )


@pytest.fixture
def own_bot(tmp_path, monkeypatch):
    """A module that leaves a file when it is imported."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "own_bot.py").write_text(
        "open('imported', 'w').close()\n"
        "class First:\n    def choose(self, view):\n        return view.legal_moves()[0]\n"
    )
    yield "own_bot:First"
    sys.modules.pop("own_bot", None)


@pytest.mark.parametrize(
    ("recipe", "setting", "said"),
    [
        ("quick", "sb3.opponents={}", "--trust"),
        ("quick", "evaluation.against={}", "--trust"),
        ("selfplay", "opponents.bots.{}=1", "--trust"),
        ("selfplay", "init={}", "names code"),
    ],
)
def test_a_recipe_alone_runs_no_code(recipe, setting, said, own_bot, tmp_path):
    assert said in train(recipe, "run", setting.format(own_bot)).stderr
    assert not (tmp_path / "imported").exists() and not (tmp_path / "run").exists()


def test_with_trust_a_users_bot_plays_wherever_python_can(own_bot, tmp_path):
    refusal = train("selfplay", "run", f"opponents.bots.{own_bot}=1", "selfplay.varied_tables=0.5", "--trust")
    assert "Set selfplay.varied_tables = 0" in refusal.stderr and not (tmp_path / "run").exists()
    assert train("selfplay", "mixed", f"opponents.bots.{own_bot}=1", "steps=1", "--trust").exit_code == 0
    result = train(
        "quick", "run", f"sb3.opponents={own_bot}", f"evaluation.against={own_bot}", "steps=1", "--trust"
    )
    assert result.exit_code == 0 and f"against {own_bot}" in result.stderr


@pytest.mark.parametrize("recipe", ["selfplay", "quick"])
def test_a_preset_is_stored_as_its_rules_and_resumes_by_either_spelling(recipe, tmp_path):
    assert train(recipe, tmp_path, "rules.tabletop=true", "steps=1").exit_code == 0
    assert load_bot(tmp_path).recorded_rules == Rules.tabletop(rounds=2)
    assert train(tmp_path / "config.toml", tmp_path, "steps=1000", "--resume").exit_code == 0
    assert train(recipe, tmp_path, "rules.tabletop=true", "steps=1", "--resume").exit_code == 0
    assert "cannot resume: rules." in train(recipe, tmp_path, "--resume").stderr


@pytest.mark.parametrize("key", ["grandmaster:budget=500", '"grandmaster:budget=500"'])
def test_an_opponents_name_may_have_settings(key):
    assert recipe_with("exploiter", [f"opponents.bots.{key}=1"]).opponents.bots == {
        "grandmaster:budget=500": 1
    }


@pytest.mark.parametrize("recipe", ["selfplay", "finetune", ROOT / "configs" / "v1" / "exploiter.toml"])
def test_a_target_that_is_set_replaces_the_recipes_own_opponents(recipe):
    found = recipe_with(recipe, ["exploit=greedy"])
    assert (found.opponents.current, found.opponents.bots) == (0, {"greedy": 1})
    assert found.evaluation.against == "greedy"


def test_a_dot_that_may_separate_thousands_is_refused_only_in_a_whole_number(tmp_path):
    (path := tmp_path / "mine.toml").write_text('trainer = "selfplay"\nsteps = 100.000')
    for arguments in [(path,), ("selfplay", ["steps=100.000"])]:
        with pytest.raises(MexitrainError, match="can be read two ways"):
            recipe_with(*arguments)
    assert recipe_with("selfplay", ["ppo.max_grad_norm=1.500"]).ppo.max_grad_norm == 1.5
