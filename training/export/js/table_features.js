// Move features about the rivals and the state of the table. Mirrors part of encoding/features.py.

import { holdsOneOf, leadingRival, placesFor, sparesOneOf, unseenWith } from "./beliefs.js";
import { handUnit, sharedTrains, tileUnit } from "./hand_features.js";
import {
  MEXICAN,
  NO_TRAIN,
  bitsOf,
  countBits,
  handScore,
  has,
  inOpeningChain,
  isDeadDouble,
  openNumbers,
  rivalsOf,
  seatAfter,
  setSize,
  sum,
  trainsInTurn,
} from "./table.js";

const NO_SUCH_RIVAL = 16;

/** The features that are the same for every move. */
export function writeSituationFeatures(table, hand, beliefs, row) {
  const { seat } = table;
  const rivals = rivalsOf(table);
  const leader = leadingRival(table);
  const following = seatAfter(table, 1);
  const fewestTiles = (counts) =>
    Math.min(NO_SUCH_RIVAL, ...rivals.filter(counts).map((rival) => table.handSizes[rival]));
  const tiles = sum(rivals.map((rival) => table.handSizes[rival]));
  const unseen = tiles + table.boneyard;
  const unseenPips = handScore(
    table,
    hand.map((_, number) => unseenWith(table, hand, number)),
  );

  row.hand_tiles = table.handSizes[seat] / 8;
  row.hand_pips = (handScore(table, hand) * handUnit(table)) / 2;
  row.own_open = has(table.markers, seat);
  row.must_cover = table.pending !== NO_TRAIN;
  row.opening_turn = inOpeningChain(table);
  row.asked_to_knock = table.phase === "knock";
  row.boneyard = table.boneyard / unseen;
  row.boneyard_low = 3 / (3 + table.boneyard);
  row.table_share = 1 - (unseen + table.handSizes[seat]) / setSize(table);
  row.unseen_pips = (unseenPips / unseen) * tileUnit(table);
  row.per_rival = 1 / rivals.length;
  row.set_size = table.maxPip / 12;
  row.knock_rule = table.rules.knock;
  row.strict_rule = table.rules.strict_doubles;
  row.leader_urgency = 1 / table.handSizes[leader];
  row.leader_distance = (rivals.indexOf(leader) + 1) / table.players;
  row.leader_open = has(table.markers, leader);
  row.leader_streak = table.ownStreak[leader] / 4;
  row.leader_draws = table.draws[leader] / 3;
  row.leader_train = table.lengths[leader] / 8;
  row.runner_up_tiles = fewestTiles((rival) => rival !== leader) / 8;
  row.closed_leader_tiles = fewestTiles((rival) => !has(table.markers, rival)) / 8;
  row.unbroken_leader_tiles = fewestTiles((rival) => !table.draws[rival]) / 8;
  row.next_tiles = table.handSizes[following] / 8;
  row.next_open = has(table.markers, following);
  row.rivals_tiles = tiles / rivals.length / 8;
  row.rivals_open = countBits(table.markers & ~(1 << seat)) / rivals.length;
  row.rivals_streak = sum(rivals.map((rival) => table.ownStreak[rival])) / rivals.length / 4;
}

/** The features about the end that a play covers and the one that it leaves. */
export function writeEndFeatures(table, beliefs, now, plan, play, row) {
  const { train, near } = play;
  const far = plan.ends[train];
  const leader = leadingRival(table);
  const elsewhere = openNumbers(plan.ends, (plan.markers | (1 << MEXICAN)) & ~(1 << train));
  row.far_double_unseen = has(unseenWith(table, now.hand, far), far);
  row.far_spares = countBits(plan.spares[far]) / 2;
  row.far_chain_tiles = countBits(plan.hand[far] & ~plan.spares[far]) / 2;
  row.far_repeated = has(elsewhere, far);
  row.near_repeated = has(elsewhere, near);
  row.near_unseen = (beliefs.unseen[near] * 2) / table.maxPip;
  row.next_holds_far = beliefs.holds[seatAfter(table, 1)][far];
  row.leader_holds_far = beliefs.holds[leader][far];
  row.dead_double = near === play.far && isDeadDouble(table, near);
  if (train !== table.seat && train !== MEXICAN) {
    row.owner_tiles = table.handSizes[train] / 8;
    row.owner_is_leader = train === leader;
    row.owner_holds_far = beliefs.holds[train][far];
    row.owner_holds_near = beliefs.holds[train][near];
  }

  const uncovered = plan.pending !== NO_TRAIN;
  if (uncovered && table.boneyard) row.draw_covers = beliefs.unseen[far] / Math.max(placesFor(table, far), 1);
  let [holders, nobody, farLeft, nearLeft, stalled] = [0, 1, 1, 1, 0];
  for (const rival of rivalsOf(table)) {
    holders += beliefs.holds[rival][far];
    nobody *= 1 - beliefs.holds[rival][far];
    farLeft *= 1 - sparesOneOf(table, beliefs, rival, 1 << far);
    nearLeft *= 1 - sparesOneOf(table, beliefs, rival, 1 << near);
    if (uncovered) {
      stalled += nobody;
      if (rival === leader) row.leader_stalled = nobody;
    }
  }
  row.rivals_hold_far = holders / (table.players - 1);
  row.nobody_holds_far = nobody;
  row.rivals_spare_far = 1 - farLeft;
  row.rivals_spare_near = 1 - nearLeft;
  row.rivals_stalled = stalled / (table.players - 1);
}

/** The features about what the rivals can do next. */
export function writeReplyFeatures(table, beliefs, plan, row) {
  const leader = leadingRival(table);
  let [canPlay, canShed] = [0, 0];
  for (const [index, rival] of rivalsOf(table).entries()) {
    const trains = trainsInTurn(table, index + 1, plan.markers, plan.pending);
    const plays = holdsOneOf(beliefs, rival, openNumbers(plan.ends, trains));
    const sheds = sparesOneOf(table, beliefs, rival, openNumbers(plan.ends, trains & ~(1 << rival)));
    canPlay += plays;
    canShed += sheds;
    if (rival === seatAfter(table, 1)) {
      row.next_can_play = plays;
      row.next_can_shed = sheds;
    }
    if (rival === leader) {
      row.leader_can_play = plays;
      row.leader_can_shed = sheds;
    }
  }
  row.rivals_can_play = canPlay / (table.players - 1);
  row.rivals_can_shed = canShed / (table.players - 1);

  let allSpoiled = 1;
  for (const train of bitsOf(sharedTrains(table, plan))) {
    const end = plan.ends[train];
    if (plan.spares[end]) {
      let leftAlone = 1;
      for (const rival of rivalsOf(table)) {
        leftAlone *=
          1 - (rival === train ? beliefs.holds[rival][end] : sparesOneOf(table, beliefs, rival, 1 << end));
      }
      allSpoiled *= 1 - leftAlone;
    }
  }
  row.fit_survives = 1 - allSpoiled;
}
