import shutil

import pytest

from mexitrain_env import MexitrainError, Policy, Rules, load_bot
from mexitrain_env.bots.loading import BUILT_IN
from mexitrain_env.bots.model_file import write_model
from mexitrain_env.bots.run_folder import checkpoint_path
from mexitrain_env.evaluation import evaluate, learning_curve, tournament
from tests.support import DATA, untrained_model

from .players import SHORT, FirstMove, counting_policy

MODULE = """
class First:
    made = 0

    def __init__(self):
        First.made += 1

    def choose(self, view):
        return str(view.legal_moves()[0])

instance = First()

def factory():
    return First()

def needs_an_argument(depth):
    return First()

def makes_nothing():
    pass

number = 7
"""


def measure(bot, against="greedy", **settings):
    return evaluate(bot, against, **{"rules": SHORT, "matches": 8} | settings)


@pytest.mark.parametrize("name", ["mine:instance", "mine:First", "mine:factory", "bots/theirs.py:First"])
def test_a_users_module_is_found_from_the_current_folder(name, folder):
    (folder / "bots").mkdir()
    for path in ("mine.py", "bots/theirs.py"):
        (folder / path).write_text(MODULE)
    result = measure(name)
    assert result.bot.name == name
    assert result.overall == measure(FirstMove()).overall


def test_a_class_makes_one_player_for_each_seat():
    seen = set()

    class Counted(FirstMove):
        def choose(self, view):
            seen.add((self, view.seat))
            return super().choose(view)

    assert [one.name for one in measure("greedy", Counted).against] == ["Counted"] * 3
    assert len({player for player, _ in seen}) >= 3


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("nowhere:Bot", "cannot be imported: ModuleNotFoundError: No module named 'nowhere'"),
        ("mine:Frist", "has no attribute 'Frist'"),
        ("mine:number", r"no choose\(view\) method"),
        ("mine:makes_nothing", r"no choose\(view\) method"),
        ("mine:needs_an_argument", "calling it with no arguments raised TypeError"),
        ("broken:Bot", r"ZeroDivisionError: division by zero \(.*broken.py, line 1\)"),
    ],
)
def test_a_users_module_that_cannot_play_is_named(name, said, folder):
    (folder / "mine.py").write_text(MODULE)
    (folder / "broken.py").write_text("1 / 0")
    with pytest.raises(MexitrainError, match=f"^{name}.*{said}"):
        measure(name)


def test_a_run_folder_a_checkpoint_a_file_and_a_bot_are_the_same_rival(run_folder, folder):
    write_model("with:colon", untrained_model(seed=2000))
    forms = [
        run_folder,
        folder / "run/checkpoints/step-000000002000.safetensors",
        "with:colon",
        load_bot("run"),
    ]
    results = [measure(form) for form in forms]
    assert {result.bot.checksum for result in results} == {untrained_model(seed=2000).checksum}
    assert all(result.overall == results[0].overall for result in results)


def test_a_learning_curve_is_each_checkpoint_on_the_same_deals(run_folder):
    curve = learning_curve(run_folder, "greedy", baseline="random", rules=SHORT, matches=8)
    assert list(curve.checkpoints) == [1000, 2000, 30000]
    for steps, result in curve.checkpoints.items():
        assert result == measure(f"run/checkpoints/step-{steps:012d}.safetensors", baseline="random")
    rated = tournament(["greedy", run_folder], all_checkpoints=True, rules=SHORT, matches=8)
    assert rated.curves == (learning_curve(run_folder, "greedy", rules=SHORT, matches=8),)


@pytest.mark.parametrize("place", ["bot", "against", "baseline"])
def test_a_network_for_another_table_is_refused_in_any_place(place):
    write_model("three.safetensors", untrained_model(0, "basic", Rules(players=3, max_pip=9)))
    said = (
        "three.safetensors: .* 3 players with a double-9 set, but this table has 4 players with a double-12"
    )
    with pytest.raises(MexitrainError, match=said):
        measure(**{"bot": "greedy", place: "three.safetensors"})


def test_a_move_scorer_plays_at_another_table_and_the_result_says_so(run_folder):
    note = "Trained for another number of players or another set: run."
    assert note in measure(run_folder, rules=Rules(players=2, rounds=1)).conditions.notes
    assert note not in measure(run_folder).conditions.notes


def test_bots_with_one_name_are_told_apart():
    anchor = FirstMove()
    result = tournament([FirstMove(), anchor], anchor=anchor, rules=SHORT, matches=4)
    assert (list(result.ratings), result.anchor) == (["FirstMove", "FirstMove (2)"], "FirstMove (2)")


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"bot": "gredy"}, f"Did you mean 'greedy'. Choose from: {', '.join(BUILT_IN)}"),
        ({"bot": None}, "None cannot take a seat"),
        ({"against": ["greedy", "random"]}, "names 2 bots, but a table of 4 has 3 other seats"),
        ({"against": []}, "names 0 bots"),
        ({"matches": 0}, "matches must be a whole number"),
        ({"matches": 2.5}, "matches must be a whole number"),
        ({"seed": -1}, "seed must be"),
        ({"threads": 0}, "threads must be"),
        ({"trust": "no"}, "trust must be True or False"),
        ({"rules": {"players": 3}}, "rules must be a Rules object"),
        ({"temperature": -1}, "random-v1.*temperature"),
        ({"temperature": {"gredy": 1}}, "temperature: unknown bot 'gredy'. Did you mean 'greedy'"),
        ({"keep_games": "yes"}, "keep_games must be True or False"),
        ({"progress": True}, "progress must be a function"),
        ({"precision": 1}, "only one of the two"),
        ({"matches": None, "precision": 0}, "precision must be a number of pips above 0"),
        ({"matches": None, "precision": float("nan")}, "precision must be"),
        ({"matches": None, "precision": 1e-300}, "would take over 1,000,000,000 matches"),
    ],
)
def test_bad_arguments(settings, said):
    with pytest.raises(MexitrainError, match=said):
        measure(**{"bot": "random"} | settings)


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda: tournament(["greedy"]), "at least two bots"),
        (lambda: tournament("greedy"), "a list of at least two bots"),
        (
            lambda: tournament(["greedy", "random"], anchor="easy"),
            "anchor must be one of.*greedy-v1, random-v1",
        ),
        (
            lambda: tournament(["greedy", "random"], all_checkpoints=True),
            "none of these bots has checkpoints",
        ),
        (lambda: learning_curve("greedy"), "greedy: has no checkpoints"),
    ],
)
def test_bad_tournaments_and_curves(call, said):
    with pytest.raises(MexitrainError, match=said):
        call()


def test_a_run_is_evaluated_under_the_rules_that_it_records(folder, caplog):
    rules = Rules(players=3, rounds=1, knock=True)
    for path in (checkpoint_path(folder, 5), "knock.safetensors"):
        write_model(path, untrained_model(rules=rules))
    results = [
        evaluate("knock.safetensors", "champion", matches=3),
        evaluate("greedy", "knock.safetensors", matches=3),
        evaluate("greedy", baseline="knock.safetensors", matches=3),
        tournament(["easy", "knock.safetensors"], matches=3),
        learning_curve(folder, matches=3),
    ]
    assert [result.conditions.rules for result in results] == [rules] * 5
    assert caplog.messages == [result.conditions.notes[0] for result in results]
    assert measure("knock.safetensors").conditions.rules == SHORT


def test_different_players_with_one_name_are_told_apart_and_the_same_player_is_not():
    first, second = (
        Policy(lambda _, masks: masks, observation, "net") for observation in ("basic", "planner")
    )
    result = measure(first, [second, first, second], baseline=Policy(lambda _, masks: masks, "basic", "net"))
    assert (result.bot.name, result.baseline.bot.name) == ("net", "net (2)")
    assert [(one.name, one.observation) for one in result.against] == [
        ("net (3)", "planner"),
        ("net", "basic"),
        ("net (3)", "planner"),
    ]
    assert "- net (3): planner observation" in result.to_markdown()
    assert {one.name for one in measure("greedy", ["greedy-v1", load_bot("greedy"), "greedy"]).against} == {
        "greedy-v1"
    }


def test_a_temperature_is_for_the_measured_bot_and_is_recorded():
    result = measure("easy", "easy", temperature=2)
    assert (result.bot.temperature, result.against[0].temperature, result.against[0].name) == (
        2,
        0,
        "easy (2)",
    )
    assert result == measure(load_bot("easy", temperature=2), "easy", threads=2)
    assert result.overall != measure("easy", "easy").overall
    assert measure("greedy", "easy", temperature={"easy": 0.5}).to_dict()["against"][0]["temperature"] == 0.5


def test_checkpoints_take_their_folders_temperature(run_folder):
    curve = learning_curve(run_folder, rules=SHORT, matches=4, temperature={run_folder: 3})
    assert {one.bot.temperature for one in curve.checkpoints.values()} == {3}
    assert learning_curve("run:temperature=3", rules=SHORT, matches=4).checkpoints == curve.checkpoints


@pytest.mark.slow
def test_a_folder_of_sb3_checkpoints_has_a_learning_curve(folder):
    pytest.importorskip("sb3_contrib")
    for steps in (64, 1000):
        shutil.copyfile(DATA / "formats/sb3-v2-scorer.zip", f"rl_model_{steps}_steps.zip")
    curve = learning_curve(folder, matches=4)
    assert list(curve.checkpoints) == [64, 1000]
    assert curve.last.overall == evaluate("rl_model_1000_steps.zip", matches=4).overall


@pytest.mark.slow
def test_a_result_records_the_grandmasters_budget():
    result = evaluate("grandmaster:budget=64", rules=Rules(players=2, max_pip=6, rounds=1), matches=2)
    assert result.to_dict()["bot"]["settings"] == {"budget": 64}
    assert "budget 64" in result.to_markdown() and '""budget"": 64' in result.to_csv()


def test_a_recurrent_policy_plays_in_every_seat_of_a_tournament():
    policy = counting_policy()
    rated = tournament([policy, "greedy"], rules=SHORT, matches=8)
    assert rated.cross_table["rotate", "greedy-v1"] == measure(policy)
    assert rated.cross_table["rotate", "rotate"].margin == 0
    assert measure(counting_policy(reset_state="match")).overall != measure(policy).overall


def test_one_object_never_sees_two_hands_of_a_match():
    seats_seen = []

    class Remembers(FirstMove):
        def reseed(self, _seed):
            self.seats = set()

        def choose(self, view):
            self.seats.add(view.seat)
            seats_seen.append(len(self.seats))
            return super().choose(view)

    player = Remembers()
    measure(player, player)
    measure("greedy", [player, "random", player])
    tournament([player, player], rules=SHORT, matches=4)
    assert set(seats_seen) == {1}
