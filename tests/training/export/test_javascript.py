import copy
import json
import random
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from scipy.special import softmax

from mexitrain_env import Game, MexitrainError, Rules, View, load_bot
from mexitrain_env.bots.compiled import CompiledBot
from mexitrain_env.bots.loading import load_model
from mexitrain_env.encoding.feature_names import FEATURES
from mexitrain_env.game.view_parsing import ViewSchema
from mexitrain_training.export import network_inputs
from mexitrain_training.export.javascript import javascript_module
from tests.support import DATA, ROOT, TABLES, TABLETOP_TABLES, require, untrained_model
from tests.training.export.support import RIVALS, views_for, views_of

# Python adds in float32 and JavaScript in float64.
TIE = 1e-4
OPTIONAL = {name for name, field in ViewSchema.model_fields.items() if not field.is_required()}
OPTIONAL -= {"history"}
TINY_TABLES = [
    Rules(2, 2, 2),
    Rules(2, 3, 3, knock=True),
    Rules.tabletop(players=3, max_pip=4, hand_size=3),
    Rules(8, 5, 2, double_blank_50=True),
]
SOURCES = ROOT / "training" / "export" / "js"


def unbundled(rival):
    """The export with an import of the source modules in place of their bundle."""
    _, start, data = javascript_module(rival).partition(b"export const RIVAL")
    return f'import {{ createPlayer }} from "{(SOURCES / "player.js").as_uri()}";\n'.encode() + start + data


@pytest.fixture
def ask(tmp_path):
    node = require(shutil.which("node"), "Node")

    def run(rival, views, *functions):
        module = tmp_path / "rival.mjs"
        module.write_bytes(rival if isinstance(rival, bytes) else javascript_module(rival))
        command = [node, Path(__file__).with_name("ask.mjs"), module, *functions]
        done = subprocess.run(command, input=json.dumps(views), capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


def assert_same_inputs(bot, view, answer):
    assert "error" not in answer, (answer, view.to_dict())
    ours, theirs = network_inputs(bot, view), np.array(answer["networkInputs"])
    assert ours.shape == theirs.shape
    columns = np.flatnonzero((abs(ours - theirs) > 1e-6).any(axis=0))
    names = [bot.model.features[column] if bot.model.observation is None else column for column in columns]
    assert not names, view.to_dict()


@pytest.mark.slow
def test_the_champion_makes_the_same_moves_in_node(ask):
    rival = load_model("champion")
    bot = CompiledBot("champion", rival)
    tables = [*TABLES, *TABLETOP_TABLES]
    views = [view for rules in tables for view in views_of(rules, 1000, with_a_choice=True)]
    answers = ask(rival, [view.to_dict() for view in views], "chooseMove")
    assert len(views) >= 10_000
    assert {view.phase for view in views} == {"turn", "drawn", "chain", "knock"}
    ties = 0
    for view, answer in zip(views, answers, strict=True):
        if answer != {"chooseMove": str(bot.choose(view))}:
            scores = {str(move): score for move, score in bot.rank(view)}
            assert max(scores.values()) - scores[answer["chooseMove"]] < TIE, view.to_dict()
            ties += 1
    assert ties < len(views) / 100


@pytest.mark.parametrize("kind", RIVALS)
@pytest.mark.slow
def test_inputs_and_scores_match(ask, kind):
    bot = CompiledBot(kind, RIVALS[kind])
    views = views_for(RIVALS[kind], 3000 if kind == "move_scorer" else 300)
    answers = ask(unbundled(RIVALS[kind]), [view.to_dict() for view in views], "networkInputs", "rankMoves")
    for view, answer in zip(views, answers, strict=True):
        assert_same_inputs(bot, view, answer)
        scores = {entry["move"]: entry["score"] for entry in answer["rankMoves"]}
        assert scores == pytest.approx({str(move): score for move, score in bot.rank(view)}, abs=TIE)
        assert list(scores.values()) == sorted(scores.values(), reverse=True)


@pytest.mark.slow
def test_those_positions_exercise_every_feature():
    rival = RIVALS["move_scorer"]
    bot = CompiledBot("all", rival)
    rows = np.concatenate([network_inputs(bot, view) for view in views_for(rival, 3000)])
    assert any(not view.hand for view in views_for(rival, 3000))
    assert [name for name, column in zip(FEATURES, rows.T, strict=True) if not column.any()] == []


def features_set_in(source):
    return set(re.findall(r"^ +(?:if \(.*\) )?row\.(\w+) =\s", source, re.MULTILINE))


def test_javascript_sets_every_feature_of_the_catalogue():
    """This needs no Node, so a feature added in Python alone fails on every machine."""
    source = javascript_module(RIVALS["move_scorer"]).decode()
    assert features_set_in(source) == set(FEATURES)
    for not_a_write in ("const x = row.legal;", "row.legal === 1;", "// row.legal = 1;"):
        assert features_set_in(source.replace("row.legal = 1;", not_a_write)) == set(FEATURES) - {"legal"}


def test_the_export_is_one_file_with_only_the_documented_exports():
    source = javascript_module(RIVALS["move_scorer"]).decode()
    assert not re.search(r"^import\b|\b(import|require)\(", source, re.MULTILINE)
    exported = re.findall(r"^export \w+ (\w+|{.*?})", source, re.MULTILINE)
    assert exported == ["RIVAL", "{ chooseMove, rankMoves, networkInputs }"]


@pytest.mark.slow
def test_each_source_loads_by_itself():
    command = [require(shutil.which("node"), "Node")]
    sources = sorted(SOURCES.glob("*.js"))
    assert len(sources) > 5
    for source in sources:
        subprocess.run([*command, source], check=True, timeout=120)


@pytest.mark.parametrize("observation", [None, "planner"])
@pytest.mark.slow
def test_tiny_sets(ask, observation):
    for rules in TINY_TABLES:
        bot = CompiledBot("tiny", untrained_model(observation=observation, rules=rules))
        views = views_of(rules, 150)
        answers = ask(bot.model, [view.to_dict() for view in views], "networkInputs")
        for view, answer in zip(views, answers, strict=True):
            assert_same_inputs(bot, view, answer)
    data = views[0].to_dict()
    documents = [data | {"rules": {"max_pip": 3}}, data | {"rules": {"max_pip": 2, "players": 6}}]
    no_size, crowded = ask(bot.model, documents, "chooseMove")
    assert "give a hand_size from 1 to 2" in no_size["error"] and "too few tiles" in crowded["error"]


def choices(ask, view, options):
    """Call chooseMove with each of these options, which are JavaScript expressions."""
    module = javascript_module(load_model("champion"))
    module += b"export const withOptions = ([view, code]) => chooseMove(view, eval(`(${code})`));"
    answers = ask(module, [[view.to_dict(), code] for code in options], "withOptions")
    return [answer.get("withOptions") or answer["error"] for answer in answers]


@pytest.mark.parametrize("temperature", [1e-300, 0.5, 4])
@pytest.mark.slow
def test_a_temperature_samples_from_the_softmax(ask, temperature):
    view, draws = Game(seed=3).view(0), (np.arange(200) + 0.5) / 200
    options = [f"{{ temperature: {temperature}, random: () => {draw} }}" for draw in draws]
    made = Counter(choices(ask, view, options))
    moves, scores = zip(*load_bot("champion").rank(view), strict=True)
    expected = softmax((np.array(scores) - scores[0]) / temperature)
    assert [made[str(move)] / len(draws) for move in moves] == pytest.approx(expected, abs=0.006)


@pytest.mark.slow
def test_the_options_have_defaults_and_are_checked(ask):
    view = Game(seed=3).view(0)
    best = str(load_bot("champion").choose(view))
    cases = {
        "{}": best,
        "7": best,  # As in views.map(chooseMove).
        "{ random: () => NaN }": best,
        "{ temperature: 1 }": "12-",
        "{ temperature: -1 }": "temperature: should be a finite number, 0 or more, not -1",
        "{ temperature: Infinity }": "temperature: should be",
        "{ temperature: '1' }": "temperature: should be",
        "{ temprature: 1 }": 'unknown option "temprature"',
        "{ random: 0.5 }": "random: should be a function",
        "{ temperature: 1, random: () => 1 }": "random: should return a number",
        "{ temperature: 1, random: () => null }": "random: should return a number",
    }
    for start, answer in zip(cases.values(), choices(ask, view, cases), strict=True):
        assert answer.startswith(start)


def leave_out_some(view, rng):
    data = view.to_dict()
    share = rng.choice([0.3, 1])
    data["evidence"] = {name: value for name, value in data["evidence"].items() if rng.random() >= share}
    defaults = {"phase": "turn", "mexican": [], "open_trains": [], "rules": Rules().to_dict()}
    for name in sorted(OPTIONAL):
        if data[name] == defaults.get(name, data[name]) and rng.random() < share:
            del data[name]
    return data


@pytest.mark.parametrize("kind", ["move_scorer", "basic", "planner"])
@pytest.mark.slow
def test_optional_fields_have_the_same_defaults(ask, kind):
    rng, bot = random.Random(0), CompiledBot(kind, RIVALS[kind])
    documents = [leave_out_some(view, rng) for view in views_for(RIVALS[kind], 300)]
    for document, answer in zip(documents, ask(RIVALS[kind], documents, "networkInputs"), strict=True):
        assert_same_inputs(bot, View.from_dict(document), answer)


def places_in(value):
    """Every (container, key) within a document."""
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places_in(value[key])


def spoil(data, rng):
    """Change one thing in one field."""
    data = copy.deepcopy(data)
    name = rng.choice(list(data))
    within = list(places_in(data[name])) if isinstance(data[name], dict | list) else []
    container, key = rng.choice([(data, name), *within])
    value = container[key]
    if rng.random() < 0.1:
        del container[key]
    elif rng.random() < 0.1:
        container[key] = rng.choice([None, -1, 2.5, "x", [], {}, [[3]], 10**9])
    elif key == "phase":
        container[key] = rng.choice(["turn", " Drawn", "chain", "knock", "over"])
    elif isinstance(value, bool):
        container[key] = not value
    elif isinstance(value, int):
        container[key] = rng.choice([0, value - 1, value + 1, value + 4, value + 5000])
    elif isinstance(value, str):
        a, b = rng.randrange(20), rng.randrange(13)
        container[key] = rng.choice(
            [f"{a}-{b}", f" {a} | {b}", f"{a}:{b}", [a, b], "-".join(value.split("-")[::-1])]
        )
    elif isinstance(value, list):
        container[key] = value + rng.choice([value[-1:], [0], [1]])
    else:
        container[key] = rng.choice([0, 1, "m", {"unknown": 1}])
    return data


def field_in(message):
    return re.match(r"view: (\w+)", message)[1]


@pytest.mark.slow
def test_javascript_refuses_the_same_views_as_python(ask):
    rng, rival = random.Random(1), RIVALS["move_scorer"]
    bot = CompiledBot("any", rival)
    real = [form for view in views_for(rival, 600) for form in (view.to_dict(), leave_out_some(view, rng))]
    documents = [spoil(data, rng) for data in real for _ in range(3)]
    faults = set()
    for document, answer in zip(documents, ask(unbundled(rival), documents, "networkInputs"), strict=True):
        seat = document.get("seat")
        if document.get("phase") == "over" or document.get("to_move") not in (None, seat):
            assert answer["error"].startswith("view: ")
            continue
        try:
            view = View.from_dict(document)
        except MexitrainError as error:
            assert field_in(answer.get("error", "view: nothing")) == field_in(str(error)), (error, document)
            faults.add(field_in(str(error)))
        else:
            assert_same_inputs(bot, view, answer)
    assert faults >= set(ViewSchema.model_fields) - {"to_move", "history"}


@pytest.mark.slow
def test_errors_name_the_field_and_the_cause(ask):
    game = Game(Rules(), seed=0)
    data = game.view(0).to_dict()
    first = data["hand"][0]
    cases = {
        f"view: hand: {first} appears twice": data | {"hand": [first, *data["hand"][:-1]]},
        "view: hand: 13-1 is not in a double-12 set": data | {"hand": ["13-1", *data["hand"][1:]]},
        "view: boneyard: the other counts leave 30 tiles, not 29": data | {"boneyard": 29},
        "view: to_move: it is seat 0's turn": game.view(1).to_dict(),
        "view: version: this rival reads views up to version 1": data | {"version": 2},
        'view: unknown key "hands"': data | {"hands": []},
        "view: should be an object, not null": None,
        "view: rules: this rival plays only with 2 players and a double-6 set": data,
    }
    for start, answer in zip(cases, ask(RIVALS["basic"], list(cases.values()), "chooseMove"), strict=True):
        assert answer["error"].startswith(start)


@pytest.mark.slow
def test_a_preset_and_a_history_are_accepted_and_a_contradiction_is_not(ask):
    view = views_of(Rules.tabletop(), 40)[-1]
    data = view.to_dict()
    documents = [data, view.to_dict(history=True), data | {"rules": {"tabletop": True}}]
    clash = data | {"rules": {"free_doubles": True, "strict_doubles": True}}
    *answers, refusal = ask(RIVALS["move_scorer"], [*documents, clash], "networkInputs")
    for answer in answers:
        assert_same_inputs(CompiledBot("any", RIVALS["move_scorer"]), view, answer)
    assert refusal["error"].startswith("view: rules: free_doubles and strict_doubles contradict")


@pytest.mark.slow
def test_a_stored_export_plays_from_todays_views(ask):
    bot, module = load_bot("medium"), (DATA / "formats" / "export-v1-medium.mjs").read_bytes()
    views = [view for rules in TABLES for view in views_of(rules, 20, with_a_choice=True)]
    for view, answer in zip(views, ask(module, [view.to_dict() for view in views], "rankMoves"), strict=True):
        scores = {entry["move"]: entry["score"] for entry in answer["rankMoves"]}
        assert scores == pytest.approx({str(move): score for move, score in bot.rank(view)}, abs=TIE)


@pytest.mark.slow
def test_the_example_in_the_manual_runs(tmp_path):
    example = re.search(r"```js\n(.*?)```", (ROOT / "docs" / "javascript.md").read_text(), re.DOTALL)[1]
    (tmp_path / "example.mjs").write_text(example)
    (tmp_path / "champion.mjs").write_bytes(javascript_module(load_model("champion")))
    command = [require(shutil.which("node"), "Node"), tmp_path / "example.mjs"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    assert printed.splitlines()[0] in ("4-2@0", "4-4@0", "3-1@m")
