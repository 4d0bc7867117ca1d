"""Actions, masks and observations, against the documented encoding written out afresh."""

import numpy as np
import pytest

import mexitrain_env
from mexitrain_env import MexitrainError, Move, Rules, Tile, describe_action, describe_observation
from mexitrain_env.encoding.feature_names import PLANNER_FEATURES
from mexitrain_env.encoding.layout import Layout
from mexitrain_env.encoding.observations import OBSERVERS
from mexitrain_env.envs.config import EnvConfig
from mexitrain_env.game.notation import full_set
from tests.support import ROOT, TABLES

from .support import aec_steps, gym_steps, make


def decode(action, view):
    players, numbers = view.rules.players, view.rules.max_pip + 1
    slot, far = divmod(int(action), numbers)
    if slot > players:
        return Move(("draw", "pass", "knock")[far])
    train = "m" if slot == players else (view.seat + slot) % players
    return Move("play", Tile(view.ends[train], far), train)


def tiles_marked(flags, max_pip):
    return {tile for tile, flag in zip(full_set(max_pip), flags, strict=True) if flag}


def rebuild_mask(observation, layout):
    part = {name: observation[layout.slices[name]].reshape(shape) for name, shape in layout.shapes.items()}
    hand, phase = tiles_marked(part["hand"], layout.max_pip), part["phase"].argmax()
    plays = np.zeros(part["ends"].shape, np.int8)
    if phase == 4 or not part["to_move"][0]:
        return [*plays.flat, 0, phase == 4, 0]
    if phase == 3:
        return [*plays.flat, 0, 1, 1]
    usable = part["pending"] if part["pending"].any() else [1, *part["markers"][1:], 1]
    for slot in [0] if phase == 2 else np.flatnonzero(usable):
        near = part["ends"][slot].argmax()
        plays[slot] = [Tile(near, far).high_first() in hand for far in range(layout.max_pip + 1)]
    draws = phase == 0 and not plays.any() and part["boneyard"][0] > 0
    return [*plays.flat, draws, phase == 2 or not (plays.any() or draws), 0]


@pytest.mark.parametrize("rules", TABLES)
def test_every_legal_action_does_what_it_decodes_to(rules):
    env, trial = (mexitrain_env.env(rules, episode="round", observation="basic") for _ in range(2))
    env.reset(seed=3)
    trial.reset(seed=3)
    for _, (seen, _, over, *_), _ in aec_steps(env):
        if over:
            break
        view, legal = env.game.view(env.game.seat), np.flatnonzero(seen["action_mask"])
        assert [decode(action, view) for action in legal] == view.legal_moves()
        for action in legal:
            trial.reset(seed=3)
            trial._game = env.game.clone()
            trial.step(action)
            assert trial.game.history[0][-1] == (view.seat, decode(action, view))


@pytest.mark.parametrize("rules", TABLES)
def test_the_mask_can_be_rebuilt_from_the_observation(rules):
    env = mexitrain_env.env(rules, episode="round")
    env.reset(seed=4)
    for _ in aec_steps(env):
        for agent in env.possible_agents:
            seen = env.observe(agent)
            assert seen["action_mask"].tolist() == rebuild_mask(seen["observation"], env.layout)
            assert env.observation_space(agent).contains(seen)
            rows = seen["observation"][env.layout.slices["moves"]].reshape(env.layout.shapes["moves"])
            assert env.game.over or (rows.any(axis=1) == seen["action_mask"]).all()


@pytest.mark.parametrize("rules", TABLES)
def test_the_learner_has_one_mask_and_is_asked_only_when_it_has_a_choice(rules):
    env = make(rules=rules, episode="match", rounds=2)
    env.reset(seed=0)
    for observation, _, over, _, info in gym_steps(env):
        mask = rebuild_mask(observation, env.layout)
        assert info["action_mask"].tolist() == env.action_masks().tolist() == mask
        assert (sum(mask) == 1) == over


def test_state_is_seat_0s_basic_observation_and_the_other_hands():
    env = mexitrain_env.env(players=3, observation="basic", episode="round")
    env.reset(seed=0)
    for _ in aec_steps(env):
        assert env.state_space.contains(env.state())
        own, *hands = np.split(env.state(), [env.layout.size, env.layout.size + 91])
        assert (own == env.observe("player_0")["observation"]).all()
        assert [tiles_marked(hand, 12) for hand in hands] == [set(env.game.hand(seat)) for seat in (1, 2)]


def test_actions_in_words():
    env = mexitrain_env.env()
    env.reset(seed=0)
    assert [describe_action(env.layout, action) for action in (5, 13, 64, 65, 66, 67)] == [
        "play on my train, leaving 5 open",
        "play on seat +1's train, leaving 0 open",
        "play on the Mexican train, leaving 12 open",
        "draw",
        "pass",
        "knock",
    ]
    assert describe_action(env.layout, np.int64(5), env.last()[0]) == "play 12-5 on my train"


@pytest.mark.parametrize("rules", TABLES)
def test_observations_in_words_say_what_the_view_says(rules):
    env = mexitrain_env.env(rules, rounds=2, skip_forced=True)
    env.reset(seed=0)
    for agent, (seen, *_), _ in aec_steps(env):
        seat = env.possible_agents.index(agent)
        view, text = env.game.view(seat), describe_observation(env.layout, seen)
        lines = dict(line.partition(":")[::2] for line in text.splitlines() if not line.startswith(" "))
        assert list(lines) == list(env.layout.slices)
        assert set(lines["hand"].split()) == (set(map(str, view.hand)) or {"none"})
        for name in ("phase", "engine", "boneyard", "rounds_left"):
            assert lines[name] == f" {getattr(view, name)}"
        ends = [view.ends[other] for other in range(rules.players)]
        for name, values in {"hand_sizes": view.hand_sizes, "totals": view.totals, "ends": ends}.items():
            numbers = [int(entry.split()[-1]) for entry in lines[name].split(",")]
            assert numbers[: rules.players] == values[seat:] + values[:seat]
        assert all(f": play {move.tile} on" in text for move in view.legal_moves() if move.tile)


def test_words_refuse_what_is_not_one_observation_of_this_env():
    env = mexitrain_env.env()
    for observation in (None, {}, np.zeros(5), np.zeros((2, env.layout.size))):
        with pytest.raises(MexitrainError, match="give one observation of 1688 floats"):
            describe_observation(env.layout, observation)
    with pytest.raises(MexitrainError, match=r"env\.unwrapped\.layout"):
        describe_action(env, 0)
    with pytest.raises(MexitrainError, match="from 0 to 67, not 68"):
        describe_action(env.layout, 68)


def test_the_docs_give_the_forfeits_and_every_slice_and_planner_feature_in_order():
    page = (ROOT / "docs" / "environments.md").read_text(encoding="utf-8")
    for episode in ("round", "match"):
        assert f"\N{MINUS SIGN}{-EnvConfig(Rules(), episode=episode).forfeit_reward():.2f} for a" in " ".join(
            page.split()
        )
    for name, part in Layout("basic", 4, 12).slices.items():
        assert f"| `{name}` | {part.start} |" in page
    assert ", ".join(f"`{name}`" for name in PLANNER_FEATURES) in " ".join(page.split())
    for kind in OBSERVERS:
        assert f'| `"{kind}"` | {Layout(kind, 4, 12).size:,} |' in page
