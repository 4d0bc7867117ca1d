import click
import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given

from mexitrain_env import Batch, Game, Rules, env
from mexitrain_env.bots.recorded_rules import choose_rules
from mexitrain_env.cli.options import rule_flags
from mexitrain_env.game.rules import SWITCHES, rules_with
from mexitrain_env.game.rules_schema import RulesSchema
from tests.core.strategies import any_rules, examples
from tests.game.probes import refused


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"players": 1}, "players must be a whole number from 2 to 8, not 1"),
        ({"players": 9}, "from 2 to 8, not 9"),
        ({"players": 2.5}, "not 2.5"),
        ({"players": "4"}, "not '4'"),
        ({"players": None}, "not None"),
        ({"players": 10**5000}, "not a huge number"),
        ({"max_pip": 10}, "max_pip must be one of 2, 3, 4, 5, 6, 9, 12, 15, 18, not 10"),
        ({"max_pip": 12.0}, "not 12.0"),
        ({"hand_size": 0}, "hand_size, for 4 players with a double-12 set, ... from 1 to 22, not 0"),
        ({"hand_size": 23}, "from 1 to 22, not 23"),
        ({"hand_size": True}, "not True"),
        ({"players": 5, "max_pip": 6}, "no usual hand size ... Give a hand_size from 1 to 5"),
        ({"max_pip": 1, "hand_size": 1}, "max_pip must be one of 2, 3"),
        ({"players": 2, "max_pip": 3}, "no usual hand size ... Give a hand_size from 1 to 4"),
        ({"players": 2, "max_pip": 2, "hand_size": 3}, "from 1 to 2, not 3"),
        ({"players": 6, "max_pip": 2, "hand_size": 1}, "too few tiles ... Seat at most 5 players"),
        ({"players": 3, "max_pip": 2, "dealt_engine": True}, "too few tiles ... Seat at most 2 players"),
        ({"rounds": 0}, "from 1 to 13, not 0"),
        ({"rounds": 8, "max_pip": 6}, "rounds, with a double-6 set, ... from 1 to 7, not 8"),
        ({"knock": "no"}, "knock must be True or False, not 'no'"),
        ({"strict_doubles": 1}, "strict_doubles must be True or False"),
        ({"free_doubles": True, "strict_doubles": True}, "free_doubles and strict_doubles contradict"),
        ({"free_doubles": True, "cover_last_double": True}, "free_doubles and cover_last_double contradict"),
        ({"dealt_engine": True, "hand_size": 1}, "and dealt_engine, must be a whole number from 2 to 22"),
    ],
)
def test_impossible_rules_say_why(settings, reason):
    with refused(reason):
        Rules(**settings)


def test_numpy_values_become_plain_ones():
    rules = Rules(np.int8(8), np.int8(18), np.uint8(3), np.int64(2), knock=np.True_)
    assert repr(rules) == repr(Rules(8, 18, 3, 2, knock=True))


@examples(30)
@given(any_rules())
def test_rules_round_trip(rules):
    assert Rules.from_dict(rules.to_dict()) == rules


def test_rules_as_people_type_them():
    typed = {" Players ": " 3", "Max-Pip": 9.0, "hand size": "1e1", "ROUNDS": "0_4", "knock": " Yes "}
    assert Rules.from_dict(typed) == Rules(3, 9, 10, 4, knock=True)


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        ({"player": 3}, "rules: unknown key 'player'. Did you mean 'players'?"),
        ({10**5000: 3}, "unknown key a huge number"),
        ({"players": 3, "Players": 4}, "the key 'players' is given twice"),
        ({"players": True}, "players: needs a number, not true"),
        ({"players": 3.5}, "players: should be a valid integer"),
        ({"players": "2.55e1"}, "players: should be a valid integer"),
        ({"players": "._e1"}, "players: should be a valid integer"),
        ({"rounds": "1.000"}, "rounds: '1.000' can be read two ways"),
        ({"knock": "maybe"}, "knock: should be a valid boolean"),
        ({"players": 9}, "rules: players must be a whole number from 2 to 8"),
        ({"tabletop": "maybe"}, "tabletop: should be a valid boolean"),
        ({"tabletop": True, "hand_size": 1}, "rules: hand_size, ... from 2 to 22"),
        ([3], "should be a table of keys and values"),
    ],
)
def test_unclear_rules_name_the_key(data, reason):
    with refused(reason):
        Rules.from_dict(data)
    with refused(reason):
        RulesSchema.read(data, "rules")


def test_rules_by_keyword():
    assert rules_with(Rules(3), knock=True) == Rules(3, knock=True)
    with refused("unknown rule 'knocks'. Did you mean 'knock'?"):
        rules_with(None, knocks=True)
    with refused("rules must be a Rules object"):
        Game({"players": 3})


def rules_from_flags(*flags):
    command = click.command()(rule_flags(lambda rules: print(choose_rules(rules, []).rules)))
    return CliRunner().invoke(command, flags, catch_exceptions=False).output.strip()


@pytest.mark.parametrize("name", [*SWITCHES, "tabletop"])
def test_each_switch_and_preset_is_a_keyword_a_key_and_a_flag(name):
    on = ["opening_chain", "dealt_engine", "own_train_first"] if name == "tabletop" else [name]
    rules, setting = Rules(**dict.fromkeys(on, True)), {name: True}
    assert rules.switches == on
    assert Rules.from_dict(setting) == Batch(**setting).rules == env(**setting).rules == rules
    assert RulesSchema.read(setting, "rules").model_dump() == rules.to_dict()
    assert rules_from_flags("--" + name.replace("_", "-")) == str(rules)


def test_a_switch_that_is_given_outweighs_the_preset():
    expected = Rules(3, dealt_engine=True, own_train_first=True)
    assert Rules.tabletop(players=3, opening_chain=False) == expected
    typed = {"opening chain": "no", "Tabletop": "yes", "players": 3}
    assert Rules.from_dict(typed) == RulesSchema.read(typed, "rules").to_rules() == expected
    assert Rules.from_dict({"tabletop": "no"}) == Rules()


def test_the_published_rules_keep_their_order_and_are_always_written():
    settings = {"players": 3, "max_pip": 9, "hand_size": 4, "rounds": 2}
    settings |= {"double_blank_50": True, "knock": False, "opening_chain": True, "strict_doubles": False}
    assert list(Rules(*settings.values()).to_dict().items()) == list(settings.items())
