import threading

import gymnasium
import pytest

from mexitrain_env import Batch, Game, MexitrainError, Rules, load_bot
from mexitrain_env.bots.seat import SeatedBot
from mexitrain_env.evaluation import evaluate

ID = "mexitrain_env:MexicanTrain-v0"
RULES = Rules(players=3, max_pip=6, rounds=1)
PAIR = Rules(players=2, max_pip=6, rounds=1)


class Watchful:
    """Fails if it is shown another seat or another game without being reset."""

    def __init__(self):
        self.seeds, self.last, self.choices = [], None, 0

    def reseed(self, seed):
        self.seeds.append(seed)
        self.last = None

    def choose(self, view):
        assert self.seeds, "it was never reset"
        if self.last is not None:
            assert view.seat == self.last.seat
            assert view.history[: len(self.last.history)] == self.last.history
        self.last, self.choices = view, self.choices + 1
        return view.legal_moves()[0]


class Locked(Watchful):
    def __init__(self):
        super().__init__()
        self.lock = threading.Lock()


def step(env, steps=40):
    info = env.reset(seed=0)[1]
    for _ in range(steps):
        info = env.step(info["action_mask"].argmax(axis=1))[-1]


def always(bot):
    return lambda: bot


@pytest.mark.parametrize("source", [Watchful, Watchful(), always(Watchful()), Locked], ids=type)
def test_every_seat_of_every_game_has_its_own_player(source):
    assert evaluate(source, against=source, rules=RULES, matches=12).margin == pytest.approx(0)
    step(gymnasium.make_vec(ID, 3, rules=RULES, opponents=source))
    step(gymnasium.make_vec(ID, 3, rules=PAIR, opponent_pool=[source, "greedy", source]))
    step(gymnasium.make_vec(ID, 3, "sync", rules=PAIR, opponents=source))
    batch = Batch(RULES, 3, seed=0)
    batch.reset()
    for _ in range(40):
        batch.step(batch.scores(source).argmax(axis=1))


def test_an_object_that_fills_one_seat_stays_itself_and_is_reset_for_each_episode():
    bot = Locked()
    evaluate(bot, rules=RULES, matches=6)
    assert len(set(bot.seeds)) == 6 and bot.choices
    bot.seeds.clear()
    env = gymnasium.make(ID, rules=RULES, opponents=[bot, "greedy"]).unwrapped
    for seed in (0, 1, 0):
        env.reset(seed=seed)
        env.set_opponents([bot, "random"])
    assert bot.seeds[0] == bot.seeds[2] != bot.seeds[1]


def test_an_object_that_cannot_be_copied_is_refused_with_the_way_round():
    for seat_it in (
        lambda: evaluate("greedy", against=Locked(), rules=RULES, matches=3),
        lambda: gymnasium.make(ID, rules=RULES, opponents=Locked()),
        lambda: gymnasium.make_vec(ID, 2, rules=PAIR, opponents=Locked()).reset(),
    ):
        with pytest.raises(MexitrainError, match=r"Locked: each seat needs its own player.*Give its class"):
            seat_it()


def test_seated_bots_share_nothing():
    bot, game = Watchful(), Game(RULES, 0)
    seats = [SeatedBot(bot, 0), SeatedBot(bot, 1), SeatedBot(load_bot("greedy"), 2)]
    while not game.over:
        game.play(seats[game.seat].choose(game))
    assert bot.choices == 0
