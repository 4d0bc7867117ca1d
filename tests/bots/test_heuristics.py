import pickle
import random
from collections import Counter

import pytest
from scipy import stats

from mexitrain_env import Game, Rules, load_bot
from tests.core.position import after, position
from tests.core.strategies import played
from tests.game.probes import refused
from tests.support import TABLES, positions

SIX_MOVES = position("12-1 12-2 12-3", "1-1").view(0)


def choices(bot, count=50):
    return [bot.choose(SIX_MOVES) for _ in range(count)]


def choice(name, game):
    return str(load_bot(name).choose(game.view(game.seat)))


def test_random_is_uniform_and_forgets_its_last_move():
    made = choices(load_bot("random", seed=0), 7200)
    pairs = Counter(zip(made[::2], made[1::2], strict=True))
    assert len(pairs) == 36
    assert stats.chisquare(list(pairs.values())).pvalue > 0.01


def test_random_follows_its_own_seed_and_nothing_else():
    bot, other = load_bot("random", seed=1), load_bot("random", seed=2)
    first = choices(bot)
    assert first != choices(other) and choices(load_bot("random")) != choices(load_bot("random"))
    random.seed(5)
    bot.reseed(1)
    assert choices(bot) == first
    twin = pickle.loads(pickle.dumps(bot))
    assert choices(twin) == choices(bot)


@pytest.mark.parametrize("rules", TABLES, ids=range(len(TABLES)))
def test_greedy_plays_the_heaviest_tile_whenever_it_can_play(rules):
    def weight(move):
        return 50 if rules.double_blank_50 and move.tile == (0, 0) else move.tile.pips if move.tile else -1

    bot = load_bot("greedy")
    for game in positions(rules, seed=1):
        assert weight(bot.choose(game.view(game.seat))) == max(map(weight, game.legal_moves()))


@pytest.mark.parametrize("name", ["greedy", "strategist"])
class TestBoth:
    def test_it_knocks(self, name):
        assert choice(name, after(position("12-5 5-4", "1-1", knock=True), "12-5@0")) == "knock"

    def test_it_goes_on_with_an_opening_chain(self, name):
        game = position("12-0 0-0 9-9", "1-1", opening_chain=True, first_turn=True)
        assert choice(name, after(game, "12-0@0")) == "0-0@0"

    def test_it_sheds_a_double_blank_that_scores_50(self, name):
        game = position("0-0 9-0 3-3", "1-1", trains={"m": "12-0"}, double_blank_50=True)
        assert choice(name, game) == "0-0@m"


class TestTheStrategistFollowsTheAdvice:
    def test_it_starts_its_longest_chain_rather_than_its_heaviest_tile(self):
        game = position("12-11 12-1 1-2 2-3 3-4", "5-5", trains={"m": "12-9"})
        assert choice("strategist", game) == "12-1@0"

    def test_it_keeps_chain_tiles_off_other_trains(self):
        assert (
            choice("strategist", position("12-1 1-11 11-10 10-9", "5-5", trains={"m": "12-11"})) == "12-1@0"
        )

    def test_it_puts_a_spare_tile_on_the_mexican_train_before_using_its_chain(self):
        assert choice("strategist", position("12-11 11-10 3-0", "5-5", trains={"m": "12-3"})) == "3-0@m"

    def test_it_puts_a_spare_tile_on_an_open_train(self):
        game = position("12-11 11-10 3-0", "5-5", trains={"m": "12-7", 1: "12-3"}, markers=[1])
        assert choice("strategist", game) == "3-0@1"

    def test_it_sheds_the_heaviest_spare_first(self):
        assert choice("strategist", position("3-0 9-3 4-3", "5-5", trains={"m": "12-3"})) == "3-9@m"

    def test_it_plays_a_double_that_it_can_cover(self):
        assert choice("strategist", position("3-3 9-3 1-0", "5-5", trains={"m": "12-3"})) == "3-3@m"

    def test_it_plays_a_double_that_it_cannot_cover_only_if_the_rival_looks_unable_to(self):
        rivals = "0-0 1-0 2-0 4-0 5-0 6-0 7-0 8-0 10-0 11-0 2-1 4-1 5-1 6-1 7-1 8-1 10-1 11-1 4-2 5-2"
        trains = {"m": "12-3", 1: "12-9"}
        unknown = position("3-3 9-2", rivals, trains=trains, markers=[1])
        shown = position("3-3 9-2 12-7", rivals, trains=trains, boneyard="8-8 ...")
        assert choice("strategist", unknown) == "9-2@1"
        assert choice("strategist", after(shown, "12-7@0 draw pass")) == "3-3@m"

    def test_it_closes_its_open_train_before_shedding_a_spare(self):
        game = position("12-1 1-0 11-10", "5-5", trains={"m": "12-11"}, markers=[0])
        assert choice("strategist", game) == "12-1@0"

    def test_when_it_must_break_its_chain_it_gives_up_the_end_of_it(self):
        game = position("11-10 10-1 1-2 2-3 3-4 4-5 5-1 1-0", "1-1 9-9", trains={0: "12-11", "m": "12-1"})
        game.state.tables["seat"] = 1
        assert choice("strategist", after(game, "1-1@m draw pass")) == "1-0@m"


@pytest.mark.parametrize("name", ["greedy", "strategist"])
@pytest.mark.parametrize("rules", [*TABLES, Rules(3, 18, hand_size=60)], ids=range(len(TABLES) + 1))
def test_the_choice_heads_the_ranking_of_every_legal_move(name, rules):
    bot = load_bot(name)
    for game in positions(rules, seed=2):
        view = game.view(game.seat)
        moves, scores = zip(*bot.rank(view), strict=True)
        assert moves[0] == bot.choose(view) and set(moves) == set(view.legal_moves())
        assert list(scores) == sorted(scores, reverse=True)


@pytest.mark.parametrize("method", ["choose", "rank"])
def test_a_bot_with_no_move_says_why(method):
    ask, game = getattr(load_bot("strategist"), method), Game(seed=0)
    with refused("seat 1 has no move to choose: it is seat 0's turn"):
        ask(game.view(1))
    with refused("the game is over"):
        over = played(Rules(rounds=1))
        ask(over.view(over.seat))
    with refused("a bot needs a View"):
        ask(game.view(0).to_dict())


def test_the_strategist_does_not_waste_its_opening_chain_on_a_spare_tile():
    bot, spares = load_bot("strategist"), 0
    for seed in range(40):
        plain, chained = (bot.choose(Game(Rules(opening_chain=rule), seed).view(0)) for rule in (False, True))
        spares += plain.train == "m"
        assert chained.train != "m"
    assert spares > 3
