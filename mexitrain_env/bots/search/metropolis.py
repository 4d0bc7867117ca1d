"""A Metropolis sampler of the hidden tiles and the opponents' models, given the round's moves.

The prior is uniform over the deals that leave those moves legal. Each opponent's model is drawn from the
models' priors or, more often, copied from another opponent, because the players at a table tend to be
alike (a Chinese restaurant process). The likelihood is the probability that the models make those moves.
"""

from __future__ import annotations

import numpy as np

from ...core.intrinsics import lowest_bit, stack_array
from ...core.jit import kernel
from ...core.legal import legal_moves
from ...core.rng import fold_in, randint, uniform
from ...core.table import (
    MAX_MOVES,
    MAX_NUMBERS,
    MAX_PLAYERS,
    Array,
    Record,
    add_tile,
    far_of,
    has,
    is_play,
    near_of,
    remove_tile,
)
from ...game.game import Game
from .opponent_models import TOLERANT, WORK_OF_A_MOVE, OpponentModel, move_likelihood, pack_models, work_of
from .trace import NOBODY, NOTHING, Trace, fits, trace_of

# When a seat copies its model from another, the models' priors weigh as much as this many seats.
CONCENTRATION = 0.7

# Proposals between two samples, for each opponent. The small hands at the end of a round need as many as
# the large ones at its start, because more of their moves must be explained.
_THINNING = 26
_BURN_IN = 200  # proposals in each half of the burn-in, for each tile in an opponent's hand

_MODEL_SHARE = 0.03  # of the proposals; the others move tiles
_RENUMBERING_SHARE = 0.75  # Most renumberings need a tile that is not available, which is quick to see.
_LONGER_CYCLE_SHARE = 0.1  # With an empty boneyard, swaps alone cannot always reach every deal.
_MAX_MOVED = 2 * MAX_NUMBERS
_WORK_OF_A_PROPOSAL = 0.06
_STREAM = 1 << 40  # past the streams that determinization takes from the same seed

_STATE = np.dtype(
    [
        ("models", "i8", (MAX_PLAYERS,)),
        ("log_likelihoods", "f8", (MAX_PLAYERS,)),  # of each opponent's moves
        ("viewer", "i8"),
        ("boneyard", "i8"),
        ("seed", "i8"),
        ("keys_used", "i8"),
        ("work", "f8"),
    ],
    align=True,
)


class MetropolisSampler:
    """A Markov chain over the tiles that are hidden from one seat, and over its opponents' models.

    Args:
        start: A game whose deal is the first state. Every opponent starts with the first model.
        seat: The seat whose knowledge is kept fixed.
        models: The models that an opponent may follow.
        seed: The seed of the chain.
        max_work: The work that cuts short each call of `sample`, and each half of the burn-in.
    """

    def __init__(
        self, start: Game, seat: int, models: tuple[OpponentModel, ...], seed: int, max_work: float = np.inf
    ) -> None:
        view = start.view(seat)
        self.models, self.trace, self._max_work = models, trace_of(start, seat), max_work
        self._opponents = view.rules.players - 1
        self._hidden_tiles = sum(view.hand_sizes) - view.hand_sizes[seat] + 1
        self._state = np.zeros(1, _STATE)
        self._state["viewer"], self._state["boneyard"] = seat, view.boneyard
        self._state["seed"] = fold_in(seed, _STREAM)

    def burn_in(self) -> float:
        """Run the chain away from its start, and return the work.

        Random play explains a random deal best, and the chain would stay there. So in the first half every
        opponent keeps the tolerant model.
        """
        halves = self.models[: TOLERANT + 1], self.models
        return sum(self._run(models, 1, _BURN_IN * self._hidden_tiles)[2] for models in halves)

    def sample(self, count: int, thinning: int = _THINNING) -> tuple[Array, Array, float]:
        """Return up to `count` samples of every seat's hand and model index, and the work."""
        return self._run(self.models, count, thinning * self._opponents)

    def _run(
        self, models: tuple[OpponentModel, ...], count: int, proposals: int
    ) -> tuple[Array, Array, float]:
        hands = np.empty((count, *self.trace.hands.shape), np.int32)
        seat_models = np.empty(hands.shape[:2], np.int8)
        count = _run_chain(
            self._state, self.trace, *pack_models(models), proposals, self._max_work, hands, seat_models
        )
        return hands[:count], seat_models[:count], self._state["work"].item()


@kernel
def _run_chain(
    states: Array,
    trace: Trace,
    models: Array,
    weights: Array,
    proposals: int,
    max_work: float,
    hands: Array,
    seat_models: Array,
) -> int:
    """Write a sample after every so many `proposals`, and return how many: fewer if the work runs out."""
    state, players = states[0], len(trace.hands)
    sources, targets = stack_array(_MAX_MOVED, np.int64), stack_array(_MAX_MOVED, np.int64)
    state.work = 0
    for seat in range(players):
        if seat != state.viewer:
            state.log_likelihoods[seat] = _log_likelihood(
                state, trace, models[state.models[seat]], weights, seat, -np.inf
            )
    for world in range(len(hands)):
        for _ in range(proposals):
            if uniform(_next_key(state)) < _MODEL_SHARE:
                _try_another_model(state, trace, models, weights)
            else:
                count = _propose(trace, state.boneyard, _next_key(state), sources, targets)
                _try_moving_tiles(state, trace, models, weights, sources[:count], targets[:count])
            state.work += _WORK_OF_A_PROPOSAL
            if state.work > max_work:
                break
        for seat in range(players):
            seat_models[world, seat] = state.models[seat]
            for number in range(hands.shape[2]):
                hands[world, seat, number] = trace.hands[seat, number]
        if state.work > max_work:
            return world + 1
    return len(hands)


@kernel
def _next_key(state: Record) -> int:
    state.keys_used += 1
    return fold_in(state.seed, state.keys_used)


@kernel
def _log_likelihood(
    state: Record, trace: Trace, model: Record, weights: Array, seat: int, floor: float
) -> float:
    """Return the log likelihood of a seat's moves, stopping early once it is under `floor`.

    It undoes the moves from the last to the first, because small hands are the quickest to score.
    """
    hand, moves = stack_array(MAX_NUMBERS, np.int32), stack_array(MAX_MOVES, np.int64)
    for number in range(trace.hands.shape[1]):
        hand[number] = trace.hands[seat, number]
    log_p, time = 0.0, trace.last_steps[seat]
    while time != NOTHING and log_p >= floor:
        step = trace.steps[time]
        if step.took != NOTHING:
            code = trace.tiles[trace.places[step.took].tile].code
            remove_tile(hand, near_of(code), far_of(code))
        if is_play(step.move):
            add_tile(hand, near_of(step.move), far_of(step.move))
        count = 1 if step.lacked else legal_moves(step.table, hand, moves)
        state.work += WORK_OF_A_MOVE
        if count > 1:
            state.work += work_of(model, step.table, hand, count)
            log_p += np.log(move_likelihood(model, weights, step.table, hand, moves[:count], step.move))
        time = step.before
    return log_p


@kernel
def _try_another_model(state: Record, trace: Trace, models: Array, weights: Array) -> None:
    """Propose a model for one seat from its prior given the other seats, so only the likelihood decides."""
    players = len(trace.hands)
    opponents, first = players - 1, randint(_next_key(state), players - 1)
    seat = (state.viewer + 1 + first) % players
    mark = uniform(_next_key(state)) * (opponents - 1 + CONCENTRATION)
    if mark < opponents - 1:
        model = state.models[(state.viewer + 1 + (first + 1 + int(mark)) % opponents) % players]
    else:
        model, mark = 0, uniform(_next_key(state)) - models[0].prior
        while mark > 0 and models[model + 1].prior:
            model += 1
            mark -= models[model].prior
    if model != state.models[seat]:
        floor = state.log_likelihoods[seat] + np.log(1 - uniform(_next_key(state)))
        log_p = _log_likelihood(state, trace, models[model], weights, seat, floor)
        if log_p >= floor:
            state.models[seat], state.log_likelihoods[seat] = model, log_p


@kernel
def _try_moving_tiles(
    state: Record, trace: Trace, models: Array, weights: Array, sources: Array, targets: Array
) -> None:
    """Accept or reject one proposal. The threshold is drawn first, so that a rejection can come early."""
    seats, is_a_change = 0, False
    for index in range(len(sources)):
        source, target = trace.places[sources[index]], trace.places[targets[index]]
        if not fits(trace.tiles[source.tile], target):
            return
        is_a_change |= source.owner != target.owner or source.since != target.since
        seats |= 0 if target.owner == NOBODY else 1 << target.owner
    if not is_a_change:
        return
    floor, log_p = np.log(1 - uniform(_next_key(state))), stack_array(MAX_PLAYERS, np.float64)
    for seat in range(len(trace.hands)):
        log_p[seat] = state.log_likelihoods[seat]
        floor += log_p[seat] if seats >> seat & 1 else 0.0
    _move_tiles(trace, sources, targets)
    while seats:
        seat = lowest_bit(seats)
        seats &= seats - 1
        log_p[seat] = _log_likelihood(state, trace, models[state.models[seat]], weights, seat, floor)
        if log_p[seat] < floor:
            _move_tiles(trace, targets, sources)
            return
        floor -= log_p[seat]
    for seat in range(len(trace.hands)):
        state.log_likelihoods[seat] = log_p[seat]


@kernel
def _move_tiles(trace: Trace, sources: Array, targets: Array) -> None:
    tiles = stack_array(_MAX_MOVED, np.int64)
    for index in range(len(sources)):
        tiles[index] = trace.places[sources[index]].tile
        _flip(trace, trace.places[sources[index]])
    for index in range(len(targets)):
        trace.places[targets[index]].tile = tiles[index]
        _flip(trace, trace.places[targets[index]])


@kernel
def _flip(trace: Trace, place: Record) -> None:
    """Put a place's tile in its owner's hand, or take it out."""
    tile = trace.tiles[place.tile]
    if place.owner != NOBODY and tile.played_by == NOBODY:
        near, far = near_of(tile.code), far_of(tile.code)
        trace.hands[place.owner, near] ^= 1 << far
        trace.hands[place.owner, far] ^= (near != far) << near


@kernel
def _propose(trace: Trace, boneyard: int, rng_key: int, sources: Array, targets: Array) -> int:
    """Write the places that tiles leave and those that they go to, and return how many, which may be 0.

    Each change is as likely to be proposed as the change that undoes it.
    """
    in_hands = len(trace.places) - boneyard
    if not in_hands:
        return 0
    first = randint(rng_key, in_hands)
    if uniform(fold_in(rng_key, 0)) < _RENUMBERING_SHARE:
        return _renumbering(trace, trace.places[first].owner, fold_in(rng_key, 1), sources, targets)
    return _cycle(len(trace.places), in_hands, first, fold_in(rng_key, 1), sources, targets)


@kernel
def _cycle(places: int, in_hands: int, first: int, rng_key: int, sources: Array, targets: Array) -> int:
    """Propose passing tiles round a cycle of places. Usually there are two, which is a swap."""
    sources[0], count = first, 1
    while count == 1 or (count < MAX_PLAYERS and uniform(fold_in(rng_key, 0)) < _LONGER_CYCLE_SHARE):
        rng_key = fold_in(rng_key, 1)
        # A swap with the boneyard changes one hand, so it costs half as much and is accepted more often.
        lowest = in_hands if in_hands < places and rng_key & 1 else 0
        place = lowest + randint(rng_key, places - lowest)
        for earlier in range(count):
            if sources[earlier] == place:
                return 0
        sources[count] = targets[count - 1] = place
        count += 1
    targets[count - 1] = first
    return count


@kernel
def _renumbering(trace: Trace, seat: int, rng_key: int, sources: Array, targets: Array) -> int:
    """Propose exchanging two numbers all through a hand, so that 3-5 5-8 becomes 3-6 6-8.

    The boneyard must have those tiles. This keeps the hand's chain whole, where any single swap would break
    it and be rejected.
    """
    hand = trace.hands[seat]
    a, b = randint(rng_key, len(hand)), randint(fold_in(rng_key, 0), len(hand))
    both = 1 << a | 1 << b
    changing = (hand[a] ^ hand[b]) & ~both | (has(hand[a], a) != has(hand[b], b)) << a
    held = 0
    for other in range(len(trace.hands)):
        held |= (trace.hands[other, a] | trace.hands[other, b]) & ~both if other != seat else 0
    if not changing or changing & held:
        return 0
    with_a, with_b = stack_array(MAX_NUMBERS, np.int64), stack_array(MAX_NUMBERS, np.int64)
    for number in range(MAX_NUMBERS):
        with_a[number] = with_b[number] = NOTHING
    for index in range(len(trace.places)):
        place = trace.places[index]
        tile = trace.tiles[place.tile]
        if tile.played_by == NOBODY and (place.owner == seat or place.owner == NOBODY):
            rest = tile.numbers & ~both
            number = lowest_bit(rest) if rest else a  # The doubles are filed under `a`.
            if tile.numbers & both == 1 << a:
                with_a[number] = index
            elif tile.numbers & both == 1 << b:
                with_b[number] = index
    count = 0
    while changing:
        one, other = with_a[lowest_bit(changing)], with_b[lowest_bit(changing)]
        if one == NOTHING or other == NOTHING:
            return 0
        sources[count], targets[count], sources[count + 1], targets[count + 1] = one, other, other, one
        changing, count = changing & changing - 1, count + 2
    return count
