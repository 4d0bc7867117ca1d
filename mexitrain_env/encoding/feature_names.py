"""The catalogue of move features.

Rival files name the features that they read, so a feature is never changed, renamed or removed:
new ones go at the end. None depends on the number of seats. "After" means after the move and, for
a double, the cover that the mover then has to play. The "leader" is the opponent with the fewest tiles.
"""

from __future__ import annotations

import numpy as np

# One row of the planner observation.
PLANNER_FEATURES = {
    "legal": "1 for every legal move",
    "on_own": "a play on the mover's train",
    "on_mexican": "a play on the Mexican train",
    "on_rival": "a play on an opponent's train",
    "knocks": "the move is `knock`",
    "closes_train": "a play on the mover's train while it is open",
    "is_double": "the tile is a double",
    "uncovered_double": "a double that needs a cover, which the mover does not hold",
    "pips_shed": "the score of the tile and of any cover",
    "keeps_chain": "the best chain loses nothing",
    "chain_loss": "how much the best chain loses, at 20 a tile plus its pips",
    "chain_tiles": "tiles in the best chain after",
    "chain_pips": "pips in the best chain after",
    "chain_turns": "turns that it takes to lay; a double and its cover take one",
    "spare_tiles": "tiles outside that chain",
    "spare_pips": "pips outside that chain",
    "spares_that_fit": "spare tiles that fit a shared train after",
    "stranded_doubles": "spare doubles with no spare cover",
    "far_unseen": "unseen tiles that show the new open end",
    "leader_tiles": "tiles in the leader's hand",
}

HAND_FEATURES = {
    "goes_out": "no tile is left after",
    "all_in_chain": "no spare tile is left after",
    "turns_to_go_out": "the chain's turns and one for each spare tile",
    "chain_ends_in_double": "the chain's last tile is a double",
    "chain_pips_1": "pips that the chain sheds in its first turn",
    "chain_pips_3": "pips that the chain sheds in its first three turns",
    "chain_pips_in_time": "pips that it sheds in as many turns as the leader has tiles, less one",
    "tail_unseen": "unseen tiles that would extend the chain",
    "tail_bridges": "unseen tiles that would join a spare tile to the chain's end",
    "chain_fits_shared": "chain tiles that also fit a shared train",
    "own_end_tiles": "tiles in hand that fit the mover's train",
    "own_end_recovery": "the share of unseen tiles for that train which leave an end that the hand fits",
    "can_play_next": "some tile fits a train that the mover may use",
    "numbers_held": "the share of the numbers that the hand shows",
    "spare_numbers": "the share of the numbers that the spare tiles show",
    "spare_links": "how often spare tiles share a number",
    "spare_doubles": "spare doubles",
    "heaviest_spare": "the score of the heaviest spare tile",
    "heaviest_fitting_spare": "the score of the heaviest spare tile that fits a shared train",
    "spare_wait": "spare tiles that fit nowhere, weighted by how rare their numbers are",
    "spare_wait_pips": "the same, weighted by their score too",
    "worst_spare_wait": "the largest such weight of one tile",
    "spare_run_tiles": "the longest chain of spare tiles from any shared train",
    "spare_run_pips": "the pips in that chain",
}

HURRY_FEATURES = {
    "hurried_pips": "pips that the best short-term chain sheds, weighted by how soon",
    "hurried_gain": "that and the pips shed now, less the most that any legal move reaches",
    "hurried_tiles": "tiles in that chain",
    "hurried_risk": "the hand's score after, less those weighted pips",
}

RIVAL_FEATURES = {
    "far_double_unseen": "the double of the new open end is unseen",
    "far_spares": "spare tiles that show the new open end",
    "far_chain_tiles": "chain tiles that show the new open end",
    "far_repeated": "another shared train already ends in that number",
    "near_repeated": "another shared train still ends in the number just covered",
    "near_unseen": "unseen tiles that show the number just covered",
    "next_holds_far": "the chance that the next seat holds the new open end",
    "leader_holds_far": "the same for the leader",
    "rivals_hold_far": "the same, averaged over the opponents",
    "nobody_holds_far": "the chance that no opponent holds it",
    "rivals_spare_far": "a rough chance that some opponent would gladly play on it",
    "rivals_spare_near": "the same for the number just covered",
    "next_can_play": "the chance that the next seat has a play after",
    "leader_can_play": "the same for the leader",
    "rivals_can_play": "the same, averaged over the opponents",
    "next_can_shed": "a rough chance that the next seat can shed a spare tile after",
    "leader_can_shed": "the same for the leader",
    "rivals_can_shed": "the same, averaged over the opponents",
    "fit_survives": "a rough chance that a train which fits a spare tile is left alone for a turn",
    "owner_tiles": "tiles in the hand of the opponent whose train is played on",
    "owner_is_leader": "that opponent is the leader",
    "owner_holds_far": "the chance that it holds the new open end",
    "owner_holds_near": "the chance that it holds the number just covered",
    "dead_double": "a double that nobody can cover",
    "draw_covers": "the chance that the mover draws the cover that it lacks",
    "rivals_stalled": "the expected share of opponents that cannot cover the double before one can",
    "leader_stalled": "the chance that the double is still uncovered after the leader's turn",
}

SITUATION_FEATURES = {
    "hand_tiles": "tiles in the mover's hand",
    "hand_pips": "the hand's score",
    "own_open": "the mover's train is open",
    "must_cover": "a double is pending",
    "opening_turn": "the mover may lay an opening chain",
    "asked_to_knock": "the mover is asked whether it knocks",
    "boneyard": "the boneyard's share of the unseen tiles",
    "boneyard_low": "1 for an empty boneyard, falling as it grows",
    "table_share": "the share of the set that is on the table",
    "unseen_pips": "the mean score of an unseen tile",
    "per_rival": "1 divided by the number of opponents",
    "set_size": "the highest number of the set",
    "knock_rule": "the knock rule is on",
    "strict_rule": "the strict-doubles rule is on",
    "leader_urgency": "1 divided by the leader's tiles",
    "leader_distance": "how far round the table the leader sits",
    "leader_open": "the leader's train is open",
    "leader_streak": "the leader's plays in a row on its own train",
    "leader_draws": "how often the leader has had to draw",
    "leader_train": "tiles on the leader's train",
    "runner_up_tiles": "tiles of the opponent with the next fewest",
    "closed_leader_tiles": "the fewest tiles of an opponent whose train is closed",
    "unbroken_leader_tiles": "the fewest tiles of an opponent that has not had to draw",
    "next_tiles": "tiles in the next seat's hand",
    "next_open": "the next seat's train is open",
    "rivals_tiles": "the opponents' mean number of tiles",
    "rivals_open": "the share of opponents whose train is open",
    "rivals_streak": "the opponents' mean of plays in a row on their own train",
}

FEATURE_GROUPS = {
    "planner": PLANNER_FEATURES,
    "hand": HAND_FEATURES,
    "hurry": HURRY_FEATURES,
    "rivals": RIVAL_FEATURES,
    "situation": SITUATION_FEATURES,
}
FEATURE_MEANINGS = {name: meaning for group in FEATURE_GROUPS.values() for name, meaning in group.items()}
FEATURES = tuple(FEATURE_MEANINGS)
FEATURE_COUNT = len(FEATURES)
PLANNER_WIDTH = len(PLANNER_FEATURES)

# Kernels see a row of floats through this record, so that they can set each feature by name.
FEATURE_ROW = np.dtype([(name, "f4") for name in FEATURES])

# Counts are scaled to be near 1 at the default table, and then held within this distance of 0.
FEATURE_LIMIT = 4.0
