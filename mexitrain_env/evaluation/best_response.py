"""Exact exploitability on tiny tables, by computing a best response over the whole game tree.

The tree is expanded one move at a time for all deals together, so that a batched policy is called once for
each depth. Values are then backed up over the responder's information states.
"""

from __future__ import annotations

import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from ..bots.bot import Bot
from ..bots.chooser import Chooser
from ..bots.decisions import Views
from ..bots.loading import BotLike, resolve
from ..bots.policy import Policy
from ..core.jit import kernel
from ..core.match import deal
from ..core.table import OVER, Array
from ..core.turn import apply_move
from ..encoding.actions import action_count, move_of, write_mask
from ..errors import MexitrainError
from ..game.game import View
from ..game.notation import encode_tile, full_set
from ..game.rules import Rules, copy_of, new_arrays, rules_with
from ..game.state import InfoState

MAX_PIP, MAX_DEALS = 3, 100_000

_DEALS_AT_ONCE, _BATCH = 12_000, 4096


def exploitability(bot: BotLike, rules: Rules, *, trust: bool = False, normalizer: Any = None) -> float:
    """Compute exactly how much a best response wins against a bot, at a tiny table.

    The best response sees only what its seat may know, and has perfect recall. The bot plays its true
    probabilities, so `random` and any bot with a temperature count as mixed strategies. A bot with memory
    is shown its seat's earlier decisions, as in play.

    Args:
        bot: Anything that `evaluate` takes.
        rules: Two players, one round, a double-2 or double-3 set, and at most 100,000 distinct deals, such
            as `Rules(players=2, max_pip=3, hand_size=3, rounds=1)`. `knock` needs a double-2 set.
        trust: Whether a zip may run the code inside it.
        normalizer: The observation statistics that the bot's zip was trained with, as for `load_bot`.

    Returns:
        The best response's expected margin in pips, averaged over the two seats. This is half of NashConv,
        and is 0 for a Nash equilibrium.

    Raises:
        MexitrainError: If the table is too large, or the bot cannot play at it. Also if the bot draws random
            numbers of its own, because its probabilities are then unknown.
    """
    rules = rules_with(rules)
    if reason := why_not_exact(rules):
        raise MexitrainError(
            f"{reason}. Try Rules(players=2, max_pip=3, hand_size=3, rounds=1), "
            "or get a lower bound at any table from `mexitrain exploit`"
        )
    player = resolve(bot, trust, normalizer)
    player.check_table(rules)
    player, deals = player.for_a_seat(), _deal_all(rules)
    # The responder's starting hands are separate problems, so solving a few at a time bounds the memory.
    parts, total = math.ceil(len(deals.reach) / _DEALS_AT_ONCE), 0.0
    for responder, part in itertools.product(range(2), range(parts)):
        roots = deals.take(np.flatnonzero(deals.infostates[:, responder] % parts == part))
        total += _best_response_value(player, rules, responder, roots)
    return max(0.0, total / 2)  # Rounding can leave an equilibrium just below 0.


def why_not_exact(rules: Rules) -> str | None:
    """Return the reason why `exploitability` refuses these rules, or None if it accepts them."""
    if rules.players != 2 or rules.round_count != 1:
        return "exact exploitability needs two players and one round"
    if rules.max_pip > MAX_PIP:
        return (
            f"exact exploitability needs a double-2 or double-3 set, and double-{rules.max_pip} is too large"
        )
    if rules.knock and rules.max_pip > 2:
        return "exact exploitability needs a double-2 set under the knock rule, which multiplies the tree"
    if (deals := deal_count(rules)) > MAX_DEALS:
        return f"exact exploitability allows {MAX_DEALS:,} deals, and hands this small give {deals:,}"
    return None


def deal_count(rules: Rules) -> int:
    """Count the distinct deals. The order of the boneyard matters, and the order within a hand does not."""
    return math.factorial(rules.deck_size) // math.factorial(rules.tiles_each) ** rules.players


class _Nodes(NamedTuple):
    """Nodes at one depth of the game tree. Each field has a row for each node."""

    tables: Array
    hands: Array
    decks: Array
    reach: Array  # the probability that chance and the bot lead here
    infostates: Array  # (nodes, 2): a number for each seat's information state
    movers: Array  # (nodes, depth)
    moves: Array  # (nodes, depth)
    shown: Array  # a tuple of the views that the bot has been shown

    def take(self, rows: Array) -> _Nodes:
        return _Nodes(*(field.take(rows, axis=0) for field in self))

    def view(self, row: int, rules: Rules, seat: int) -> View:
        seen = copy_of(self.tables[row : row + 1]), self.hands[row, seat].copy()
        return View(rules, seat, InfoState(*seen, self.moves[row].tolist(), self.movers[row].tolist()))


class _Layer(NamedTuple):
    """The responder's information states after one more move. Each field has a row for each of them."""

    parents: Array  # its information state before that move
    choices: Array  # the responder's action, or 0 where the bot moved
    payoffs: Array  # the reach-weighted margin of its nodes at which the round has ended


def _best_response_value(bot: Bot, rules: Rules, responder: int, nodes: _Nodes) -> float:
    """Return the reach-weighted margin that a best response gets from some roots of the tree."""
    layers = []
    while len(nodes.reach):
        chances = _legal_actions(nodes, rules).astype(np.float64)
        _ask_bot(bot, rules, 1 - responder, nodes, chances)
        rows, actions = chances.nonzero()
        children = _after(nodes.take(rows), actions, chances[rows, actions])

        over, scores = children.tables["phase"] == OVER, children.tables["scores"]
        margins = np.where(over, scores[:, 1 - responder] - scores[:, responder], 0)
        states = children.infostates[:, responder]
        first = np.unique(states, return_index=True)[1]
        choices = np.where(children.movers[first, -1] == responder, actions[first], 0)
        payoffs = np.bincount(states, children.reach * margins)
        layers.append(_Layer(nodes.infostates[rows[first], responder], choices, payoffs))
        nodes = children.take(np.flatnonzero(~over))

    # A choice is worth the sum over all that the responder may see next, and it makes the best choice.
    parents, values = np.zeros(0, np.int64), np.zeros(0)
    for layer in reversed(layers):
        totals = layer.payoffs + np.bincount(parents, values, len(layer.payoffs))
        pairs, pair_of = np.unique(np.c_[layer.parents, layer.choices], axis=0, return_inverse=True)
        parents, starts = np.unique(pairs[:, 0], return_index=True)
        values = np.maximum.reduceat(np.bincount(pair_of.ravel(), totals), starts)
    return float(values.sum())


def _deal_all(rules: Rules) -> _Nodes:
    """Return a node for each distinct deal of the first round."""
    tiles = {encode_tile(tile) for tile in full_set(rules.max_pip)[: rules.deck_size]}  # The engine is last.
    orders = [
        (*first, *second, *boneyard)
        for first in itertools.combinations(sorted(tiles), rules.tiles_each)
        for second in itertools.combinations(sorted(tiles - {*first}), rules.tiles_each)
        for boneyard in itertools.permutations(sorted(tiles - {*first, *second}))
    ]
    count = len(orders)
    tables, hands, decks = new_arrays(rules, count)
    decks[:] = orders
    _deal_each(tables, hands, decks)
    public = tables["seat"], *tables["hand_sizes"].T[:2]  # Under `dealt_engine`, these depend on the deal.
    infostates = np.stack([_numbered(*public, *hands[:, seat].T) for seat in range(2)], axis=1)
    history, shown = np.zeros((count, 0), np.int16), np.empty(count, object)
    shown.fill(())
    return _Nodes(tables, hands, decks, np.full(count, 1 / count), infostates, history, history, shown)


def _legal_actions(nodes: _Nodes, rules: Rules) -> Array:
    masks = np.empty((len(nodes.reach), action_count(rules.players, rules.max_pip)), np.int8)
    _write_masks(nodes.tables, nodes.hands, masks)
    return masks


def _after(nodes: _Nodes, actions: Array, chances: Array) -> _Nodes:
    """Take one action at each node. This changes the arrays of `nodes`."""
    movers, moves = nodes.tables["seat"].astype(np.int16), np.empty(len(actions), np.int16)
    _apply_each(nodes.tables, nodes.hands, nodes.decks, actions, moves)
    # A seat sees the move, and its own new hand, which shows any tile that it drew.
    seen = [_numbered(nodes.infostates[:, seat], actions, *nodes.hands[:, seat].T) for seat in range(2)]
    return nodes._replace(
        reach=nodes.reach * chances,
        infostates=np.stack(seen, axis=1),
        movers=np.c_[nodes.movers, movers],
        moves=np.c_[nodes.moves, moves],
    )


def _numbered(*columns: Array) -> Array:
    """Number the distinct rows of some integer columns, counting from 0."""
    keys = np.ravel_multi_index(columns, [int(column.max()) + 1 for column in columns])
    return np.unique(keys, return_inverse=True)[1]


def _ask_bot(bot: Bot, rules: Rules, seat: int, nodes: _Nodes, chances: Array) -> None:
    """Replace the masks in `chances` with the bot's probabilities where it moves, and update `shown`."""
    has_choice = chances.sum(axis=1) > 1
    is_shown = has_choice | isinstance(bot, Chooser)  # A `choose(view)` object sees forced moves too.
    rows = np.flatnonzero((nodes.tables["seat"] == seat) & is_shown)
    _, first, state_of = np.unique(nodes.infostates[rows, seat], return_index=True, return_inverse=True)
    shown, found = nodes.shown[rows[first]], chances[rows[first]]
    has_memory = bot.is_recurrent or isinstance(bot, Chooser)
    for state, row in enumerate(rows[first]):
        shown[state] = (*(shown[state] if has_memory else ()), nodes.view(row, rules, seat))

    lengths = np.array([len(views) for views in shown], np.int64) * has_choice[rows[first]]
    for length in np.unique(lengths[lengths > 0]):
        states = np.flatnonzero(lengths == length)
        for batch in np.array_split(states, math.ceil(len(states) / _BATCH)):
            found[batch] = _probabilities(bot, shown[batch], seed=0)
            # Only a user's code can draw random numbers of its own, which a second answer gives away.
            if isinstance(bot, Policy | Chooser) and not np.allclose(
                found[batch], _probabilities(bot, shown[batch], seed=1), atol=1e-4
            ):
                raise MexitrainError(
                    f"{bot.name} answered the same decision in two ways, so its probabilities are unknown. "
                    "For a mixed strategy, give a Policy that returns log-probabilities, with temperature=1"
                )
    nodes.shown[rows], chances[rows] = shown[state_of], found[state_of]


def _probabilities(bot: Bot, shown: Array, seed: int) -> Array:
    """Show the bot each tuple of views in order, and return its probabilities at the last view of each."""
    if isinstance(bot, Chooser):
        found, order = [], slice(None, None, -1 if seed else 1)  # Earlier games must not affect it either.
        for views in shown[order]:
            bot.reseed(seed)
            found.append([bot.probabilities(Views([view]))[0] for view in views][-1])
        return np.array(found[order])
    memory = bot.new_memory(len(shown), 2, False)
    steps = [Views(views, None, memory, (0, 0, step)) for step, views in enumerate(zip(*shown, strict=True))]
    return [bot.probabilities(decisions) for decisions in steps][-1]


@kernel
def _deal_each(tables: Array, hands: Array, decks: Array) -> None:
    for row in range(len(tables)):
        deal(tables[row], hands[row], decks[row])


@kernel
def _write_masks(tables: Array, hands: Array, masks: Array) -> None:
    for row in range(len(tables)):
        write_mask(tables[row], hands[row, tables[row].seat], tables[row].seat, masks[row])


@kernel
def _apply_each(tables: Array, hands: Array, decks: Array, actions: Array, moves: Array) -> None:
    for row in range(len(tables)):
        moves[row] = move = move_of(tables[row], actions[row])
        apply_move(tables[row], hands[row], decks[row], move)
