import tracemalloc

import numpy as np
import pytest

from mexitrain_env import Game, Rules, load_bot
from mexitrain_env.bots.compiled import CompiledBot
from mexitrain_env.bots.loading import resolve
from mexitrain_env.evaluation import BotFailed, Interrupted, evaluate, runner
from mexitrain_env.evaluation.arena import Arena, deal_seed
from mexitrain_env.game.rules import rules_with
from mexitrain_env.simulation.kernels import BLOCKED
from tests.support import TABLES, untrained_model

from .players import SHORT, FirstMove, Wrapped


def arena_of(bots, rules=SHORT, seed=3, threads=1):
    return Arena([resolve(bot) for bot in bots], rules, seed, threads)


def same(one, other):
    return all(np.array_equal(a, b) for a, b in zip(one, other, strict=True))


@pytest.mark.parametrize("table", TABLES, ids=lambda rules: f"{rules.players}-{rules.max_pip}")
def test_the_batched_path_and_the_choose_path_play_the_same_games(table):
    rules = rules_with(table, rounds=3)

    def bots():
        kinds = [
            CompiledBot("scorer", untrained_model()),
            load_bot("random"),
            load_bot("strategist"),
            load_bot("random"),
        ]
        kinds += [CompiledBot(name, untrained_model(1, name, rules)) for name in ("planner", "basic")]
        return [*kinds, load_bot("greedy"), load_bot("random")][: rules.players]

    batched, chosen = arena_of(bots(), rules, threads=2), arena_of(map(Wrapped, bots()), rules)
    assert batched.is_compiled and not chosen.is_compiled
    played = batched.play(range(5, 7))
    assert same(played, chosen.play(range(5, 7)))
    assert played.steps.min() > 0 and played.scores.max() > 0


def test_one_users_bot_changes_nothing_for_the_built_in_ones():
    compiled = evaluate("greedy", "random", rules=SHORT, matches=12)
    mixed = evaluate(Wrapped(load_bot("greedy")), "random", rules=SHORT, matches=12)
    assert (compiled.overall, compiled.by_seat) == (mixed.overall, mixed.by_seat)


def test_the_arena_agrees_with_a_plain_game_loop():
    rules = Rules(players=3, max_pip=6)
    lineup = [load_bot("greedy"), load_bot("strategist"), CompiledBot("scorer", untrained_model())]
    played = arena_of(lineup, rules).play(range(4))
    for row in range(12):
        deal, first_seat = divmod(row, 3)
        game = Game(rules, deal_seed(3, deal))
        while not game.over:
            game.play(lineup[(game.seat - first_seat) % 3].choose(game.view(game.seat)))
        assert played.scores[row].tolist() == game.scores
        assert played.steps[row] == sum(map(len, game.history))
        sizes = [game.finished_round(index).view(0).hand_sizes for index in range(7)]
        assert played.went_out[row].tolist() == [held.index(0) if 0 in held else BLOCKED for held in sizes]
    assert {BLOCKED, 0, 1, 2} == set(played.went_out.ravel())


def test_every_deal_is_played_from_every_seat_with_the_same_neighbours():
    class Spy(FirstMove):
        def __init__(self):
            self.seats, self.openings = [], []

        def reseed(self, _seed):
            self.fresh = True

        def choose(self, view):
            if self.fresh:
                self.seats.append(view.seat)
                self.openings.append(view.hand)
            self.fresh = False
            return super().choose(view)

    bot, *rivals = spies = [Spy() for _ in range(4)]
    evaluate(bot, rivals, rules=SHORT, matches=8, seed=9)
    for places, spy in enumerate(spies):
        assert spy.seats == [(seat + places) % 4 for seat in range(4)] * 2
    deals = [Game(SHORT, deal_seed(9, deal)) for deal in range(2)]
    assert bot.openings == [game.hand(seat) for game in deals for seat in range(4)]


def test_threads_and_batch_sizes_change_no_number(monkeypatch):
    def measure(threads):
        return evaluate(
            "random",
            ["greedy", "random", "strategist"],
            baseline="greedy",
            rules=SHORT,
            matches=200,
            threads=threads,
        )

    whole = measure(1)
    assert measure(3) == whole
    monkeypatch.setattr(runner, "_MAX_DEALS_A_BATCH", 3)
    assert measure(5) == whole


def test_nearby_seeds_share_no_deals():
    assert len({deal_seed(seed, deal) for seed in range(20) for deal in range(200)}) == 4000
    assert (
        len({evaluate("greedy", "random", rules=SHORT, matches=40, seed=seed).margin for seed in range(3)})
        == 3
    )


def test_random_bots_do_not_repeat_one_game_from_every_seat():
    scores = arena_of(["random"] * 4).play(range(1)).scores
    assert len({match.tobytes() for match in scores}) == 4


def test_memory_stays_flat_at_ten_times_the_matches(monkeypatch):
    monkeypatch.setattr(runner, "_MAX_DEALS_A_BATCH", 64)

    def peak(matches):
        tracemalloc.start()
        evaluate("greedy", "random", rules=Rules(max_pip=6, rounds=1), matches=matches, threads=1)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(4)
    assert peak(20_000) < 1.5 * peak(2_000)


def test_a_subclass_of_bot_is_asked_for_its_moves():
    class Stubborn(CompiledBot):
        choose = FirstMove.choose

    asked = evaluate(Stubborn("greedy-v1"), "greedy", rules=SHORT, matches=4)
    assert asked.overall == evaluate(FirstMove, "greedy", rules=SHORT, matches=4).overall


def test_ctrl_c_keeps_the_deals_that_every_line_up_finished():
    def stop_part_way(played, total):
        assert total == 2 * 100_000
        if played > 200:
            raise KeyboardInterrupt

    settings = {"against": "random", "baseline": "random", "rules": SHORT}
    with pytest.raises(KeyboardInterrupt) as caught:
        evaluate("greedy", matches=100_000, progress=stop_part_way, **settings)
    assert isinstance(caught.value, Interrupted)
    partial = caught.value.result
    whole = evaluate("greedy", matches=partial.matches, **settings)
    assert 0 < partial.matches <= 100 and partial.conditions.interrupted
    assert (partial.overall, partial.difference) == (whole.overall, whole.difference)


def raises(_view):
    raise RuntimeError("out of ideas")


def exits(_view):
    raise SystemExit(3)


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        (raises, r"raised RuntimeError: out of ideas \(.*test_arena.py, line \d+\)"),
        (exits, "raised SystemExit: 3"),
        (lambda _: "knock", "returned 'knock': "),
        (lambda _: None, "returned 'None': None is not a move"),
        (lambda _: 17, "returned '17': 17 is not a move"),
    ],
)
def test_a_failing_bot_stops_the_run_with_its_name_its_move_and_the_game(fault, said, folder):
    class Faulty(FirstMove):
        name = "shaky"

        def choose(self, view):
            self.last_view = view
            return fault(view) if view.round == 1 and view.seat == 3 else super().choose(view)

    faulty = Faulty()
    with pytest.raises(
        BotFailed, match=f"the bot shaky, in seat 3 at move \\d+ of round 1, {said}"
    ) as caught:
        evaluate("greedy", ["random", faulty, "greedy"], rules=SHORT, matches=40)
    record = caught.value.record
    assert record.parent == folder and str(record) in str(caught.value)
    assert Game.load(record).view(3) == faulty.last_view


def test_kept_games_replay_to_the_scores_of_their_matches():
    rules = Rules.tabletop(players=3, max_pip=6, knock=True)
    lineup = [load_bot(name) for name in ("random", "greedy", "strategist")]
    matches = Arena(lineup, rules, 0, 1, keep_games=True).play(range(2, 6))
    assert [game.scores for game in matches.games] == matches.scores.tolist()
    assert all(game.over for game in matches.games[-2:])
    assert Arena(lineup, rules, 0, 1).play(range(1)).games is None
