import pytest

from mexitrain_env import MexitrainError, Rules, load_bot
from mexitrain_env.bots.recorded_rules import RuleFlags, choose_rules

KNOCK = Rules(knock=True)


def players(*records):
    bots = [load_bot("greedy").named(f"run-{index}") for index in range(len(records))]
    for bot, rules in zip(bots, records, strict=True):
        bot.recorded_rules = rules
    return bots


@pytest.mark.parametrize(
    ("given", "records", "chosen", "said"),
    [
        (None, [None], Rules(), None),
        (None, [Rules()], Rules(), None),
        (None, [None, KNOCK, KNOCK], KNOCK, "run-1 was trained under: knock=True."),
        (None, [Rules(), Rules(hand_size=15, rounds=13)], Rules(), None),
        (Rules(), [KNOCK], Rules(), None),
        (Rules(players=3), [KNOCK, Rules()], Rules(players=3), None),
        (RuleFlags(rounds=2), [None], Rules(rounds=2), None),
        (RuleFlags(rounds=2), [Rules(rounds=4, knock=True)], Rules(rounds=2, knock=True), ": knock=True."),
        (RuleFlags(rounds=2), [Rules(rounds=4), Rules()], Rules(rounds=2), None),
        (RuleFlags(knock=True), [KNOCK, Rules()], KNOCK, None),
        (RuleFlags(players=3), [KNOCK, Rules()], Rules(players=3), None),
        (RuleFlags(free_doubles=True), [Rules(strict_doubles=True)], Rules(free_doubles=True), None),
        (RuleFlags(rounds=16), [Rules(max_pip=18)], Rules(max_pip=18, rounds=16), ": max_pip=18."),
    ],
)
def test_given_rules_win_and_records_fill_in_the_rest(given, records, chosen, said, caplog):
    rules, note = choose_rules(given, players(*records))
    assert rules == chosen
    assert caplog.messages == ([note] if said else [])
    assert note.endswith(said) if said else note is None


@pytest.mark.parametrize("given", [None, RuleFlags(), RuleFlags(rounds=1)])
def test_records_that_disagree_are_refused(given):
    said = "run-0 and run-2 were trained under different rules: knock=True against knock=False"
    with pytest.raises(MexitrainError, match=said):
        choose_rules(given, players(KNOCK, None, Rules()))


def test_the_shipped_rivals_record_no_rules():
    assert choose_rules(None, [load_bot("champion"), *players(KNOCK)]).rules == KNOCK
