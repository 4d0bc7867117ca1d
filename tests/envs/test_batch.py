import tracemalloc
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

import mexitrain_env
from mexitrain_env import Batch, IllegalMove, MexitrainError
from tests.support import TABLES

from .support import NO_CHOICE, TINY, batch_steps, make_vec, pick, returns_of, same


@pytest.mark.parametrize("rules", [*TABLES, NO_CHOICE, *TINY])
@pytest.mark.parametrize(
    "keywords",
    [
        {"observation": "planner", "episode": "round", "reward": "margin", "skip_forced": True},
        {"observation": "basic", "episode": "match", "reward": "pips", "skip_forced": False},
        {"observation": "full", "episode": "match", "reward": "win", "skip_forced": True},
    ],
)
def test_each_game_goes_as_a_game_does_in_the_aec_env(rules, keywords):
    seeds, rng = [4, 0], np.random.default_rng(0)
    batch = Batch(rules, 2, rounds=2, **keywords)
    envs = [mexitrain_env.env(rules, rounds=2, **keywords) for _ in seeds]
    step, paid, episodes = batch.reset(seeds), np.zeros((2, rules.players)), 0
    for env, seed in zip(envs, seeds, strict=True):
        env.reset(seed=seed)
    while episodes < 3:
        before, step = step, batch.step(actions := pick(step.action_mask, rng))
        paid += step.rewards
        for game, env in enumerate(envs):
            assert before.seat[game] == env.game.seat
            assert same([before.observation[game], before.action_mask[game]], list(env.last()[0].values()))
            env.step(actions[game])
            assert step.rewards[game].tolist() == list(env.rewards.values())
            assert step.done[game] == env.game.over
            if step.done[game]:
                assert paid[game] == pytest.approx(returns_of(env.game, keywords["reward"]), abs=1e-5)
                paid[game], episodes = 0, episodes + 1
                env.reset()


def test_shapes_and_types_and_games_that_all_differ():
    step = Batch(num_games=50, seed=0).reset()
    assert [(array.shape, array.dtype) for array in step] == [
        ((50, 1688), np.float32),
        ((50, 68), np.int8),
        ((50,), np.int64),
        ((50, 4), np.float32),
        ((50,), np.bool_),
    ]
    next_seeds = Batch(num_games=50, seed=1).reset()
    assert len(np.unique(np.concatenate([step.observation, next_seeds.observation]), axis=0)) == 100


def test_a_seed_starts_the_batch_again_and_a_games_deals_do_not_depend_on_the_batchs_size():
    batch = Batch(num_games=5, seed=9)
    first = batch_steps(batch, 10)[0]
    assert not same(batch.reset(), first)
    assert same(batch.reset(9), first)
    assert same(Batch(num_games=2, seed=9).reset().observation, first.observation[:2])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda actions: [*actions[:2], 67], r"game 2: action 67 \(knock\) is illegal for seat \d"),
        (lambda actions: [actions[0], 68, actions[2]], "game 1: action 68 is outside the range 0 to 67"),
        (lambda actions: [-1, *actions[1:]], "game 0: action -1 is outside the range"),
        (lambda actions: [*actions[:2], 2**62], f"game 2: action {2**62} is outside the range"),
        (lambda actions: [actions[0], 1.5, actions[2]], "game 1: action 1.5 is not an integer"),
        (lambda actions: [*actions[:2], None], "game 2: action None is not an integer"),
        (lambda actions: np.array(actions, float), "game 0: .* is not an integer .*float64"),
        (lambda actions: np.ones(3, bool), "game 0: action True is not an integer"),
        (lambda actions: ["draw"] * 3, "game 0: action 'draw' is not an integer"),
        (lambda actions: actions[:2], r"shape \(3,\), one for each game, not \(2,\)"),
        (lambda actions: np.array(actions)[:, None], r"not \(3, 1\)"),
        (lambda actions: None, r"not \(\)"),
        (lambda actions: [actions, 1, 2], "must be an array of integers"),
    ],
)
def test_a_bad_batch_names_the_game_and_the_action_and_advances_no_game(spoil, message):
    batch, twin = Batch(num_games=3, seed=0), Batch(num_games=3, seed=0)
    actions = batch.reset().action_mask.argmax(1)
    twin.reset()
    with pytest.raises(IllegalMove, match=message):
        batch.step(spoil(actions.tolist()))
    assert same(batch.step(actions), twin.step(actions))


def test_actions_may_be_any_array_of_integers():
    torch = pytest.importorskip("torch")
    batch = Batch(num_games=3)
    actions = batch.reset(0).action_mask.argmax(1)
    expected = batch.step(actions)
    read_only = np.broadcast_to(actions, (3,))
    for form in (
        actions.tolist(),
        actions.astype("u1"),
        actions.repeat(2)[::2],
        read_only,
        torch.tensor(actions),
    ):
        batch.reset(0)
        assert same(batch.step(form), expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Batch(num_games=2).step([0, 0]), r"call reset\(\) before the first step"),
        (lambda: Batch(num_games=0), "num_games must be a whole number of at least 1"),
        (lambda: Batch(num_games=2.5), "num_games must be a whole number"),
        (lambda: Batch(num_games=10**30), "do not fit in memory"),
        (lambda: Batch(threads=0), "threads must be a whole number from 1"),
        (lambda: Batch(observation="whole"), "Choose from: planner, basic"),
        (lambda: Batch(hand_size=40), "from 1 to 22, not 40"),
        (lambda: Batch(num_games=2).reset([1]), "1 seeds for 2 games"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(MexitrainError, match=message):
        call()


@pytest.mark.parametrize("build", [lambda games: Batch(num_games=games), make_vec])
def test_what_is_too_large_is_refused_unallocated_and_the_size_that_it_suggests_fits(build, monkeypatch):
    free = 40 * 2**20
    build(1).reset()
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=free))
    tracemalloc.start()
    try:
        with pytest.raises(MexitrainError, match="100000 games do not fit in memory") as refusal:
            build(100_000)
        assert tracemalloc.get_traced_memory()[1] < 2**20
        fitting = build(int(str(refusal.value).split()[-2].replace(",", "")))
        held = [fitting.reset(), fitting.reset()]
        assert sum(step[0].nbytes for step in held) < tracemalloc.get_traced_memory()[1] < 1.05 * free
    finally:
        tracemalloc.stop()


def test_a_game_holds_under_two_kilobytes():
    batch = Batch(num_games=100)
    held = [batch._core.masks, *vars(batch._core.simulator).values()]
    arrays = [value for value in held if isinstance(value, np.ndarray) and len(value) == 100]
    assert sum(array.nbytes for array in arrays) == 100 * batch.bytes_per_game < 100 * 2000
