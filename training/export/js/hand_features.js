// Move features about the mover's own hand and chain. Mirrors part of encoding/features.py.

import { leadingRival, unseenWith } from "./beliefs.js";
import { PATIENT, TILE_WORTH, chainTiles, findChain } from "./chain.js";
import {
  MEXICAN,
  NO_TRAIN,
  bitsOf,
  countBits,
  handScore,
  has,
  holdsAny,
  isPlay,
  openNumbers,
  owesACover,
  sum,
  tileScore,
  tilesIn,
  trainsFor,
} from "./table.js";

const HURRIED_TILE_WORTH = 2;
const TURNS_OF_GRACE = 3;

export const tileUnit = (table) => 1 / table.maxPip;
export const handUnit = (table) => 0.2 / table.maxPip;

/** One bit for each train, other than its own, that the mover may use when no double is pending. */
export const sharedTrains = (table, plan) =>
  trainsFor(table.seat, plan.markers, NO_TRAIN) & ~(1 << table.seat);

export function writePlannerFeatures(table, now, plan, move, row) {
  const { seat } = table;
  const { chain } = plan;
  row.legal = 1;
  row.knocks = move === "knock";
  if (isPlay(move)) {
    const { train } = move;
    row.on_own = train === seat;
    row.on_mexican = train === MEXICAN;
    row.on_rival = train !== seat && train !== MEXICAN;
    row.closes_train = train === seat && has(table.markers, seat);
    row.is_double = move.near === move.far;
    row.uncovered_double = plan.pending !== NO_TRAIN;
    row.far_unseen = (countBits(unseenWith(table, now.hand, plan.ends[train])) * 2) / table.maxPip;
  }
  row.pips_shed = plan.pipsShed * tileUnit(table);
  row.keeps_chain = plan.loss <= 0;
  row.chain_loss = plan.loss / 64;
  row.chain_tiles = chain.tiles / 5;
  row.chain_pips = chain.pips * handUnit(table);
  row.chain_turns = chain.turns / 5;
  row.spare_tiles = (table.handSizes[seat] - plan.tilesShed - chain.tiles) / 4;
  row.spare_pips = handScore(table, plan.spares) * handUnit(table);
  row.leader_tiles = table.handSizes[leadingRival(table)] / 8;

  const offered = openNumbers(plan.ends, sharedTrains(table, plan));
  row.spares_that_fit =
    tilesIn(plan.spares).filter(([a, b]) => has(offered, a) || has(offered, b)).length / 2;
  row.stranded_doubles = plan.spares.filter((spares, number) => spares === 1 << number).length;
}

export function writeChainFeatures(table, now, plan, row) {
  const { seat } = table;
  const { chain } = plan;
  const left = table.handSizes[seat] - plan.tilesShed;
  row.goes_out = left === 0 && !owesACover(table, plan.pending);
  row.all_in_chain = left === chain.tiles;
  row.turns_to_go_out = (chain.turns + left - chain.tiles) / 8;

  const offered = openNumbers(plan.ends, sharedTrains(table, plan));
  const turnsInTime = table.handSizes[leadingRival(table)] - 1;
  let [turn, first, firstThree, inTime, alsoFit] = [0, 0, 0, 0, 0];
  for (const [near, far] of chainTiles(chain)) {
    const score = tileScore(table, near, far);
    first += turn < 1 ? score : 0;
    firstThree += turn < 3 ? score : 0;
    inTime += turn < turnsInTime ? score : 0;
    alsoFit += has(offered, near) || has(offered, far);
    turn += near !== far;
    row.chain_ends_in_double = near === far;
  }
  row.chain_pips_1 = first * tileUnit(table);
  row.chain_pips_3 = firstThree * handUnit(table);
  row.chain_pips_in_time = inTime * handUnit(table);
  row.chain_fits_shared = alsoFit / 3;

  const held = plan.hand.reduce((numbers, mask) => numbers | mask);
  const spareNumbers = plan.spares.reduce((numbers, mask) => numbers | mask);
  const ownEnd = plan.ends[seat];
  const atTail = unseenWith(table, now.hand, chain.numbers[chain.tiles]);
  const atOwnEnd = unseenWith(table, now.hand, ownEnd);
  row.tail_unseen = (countBits(atTail) * 2) / table.maxPip;
  row.tail_bridges = countBits(atTail & spareNumbers) / 3;
  row.own_end_tiles = countBits(plan.hand[ownEnd]) / 2;
  row.own_end_recovery = countBits(atOwnEnd & held) / Math.max(countBits(atOwnEnd), 1);
  row.can_play_next = holdsAny(plan.hand, offered | (1 << ownEnd));
  row.numbers_held = countBits(held) / (table.maxPip + 1);
  row.spare_numbers = countBits(spareNumbers) / (table.maxPip + 1);
}

export function writeSpareFeatures(table, beliefs, plan, row) {
  const offered = openNumbers(plan.ends, sharedTrains(table, plan));
  let [doubles, heaviest, heaviestFitting, wait, waitPips, worstWait] = [0, 0, 0, 0, 0, 0];
  for (const [high, low] of tilesIn(plan.spares)) {
    const score = tileScore(table, high, low);
    doubles += high === low;
    heaviest = Math.max(heaviest, score);
    if (has(offered, high) || has(offered, low)) {
      heaviestFitting = Math.max(heaviestFitting, score);
    } else {
      const outlets = beliefs.unseen[high] + (low !== high ? beliefs.unseen[low] : 0);
      const rarity = 4 / (4 + outlets);
      wait += rarity;
      waitPips += rarity * score;
      worstWait = Math.max(worstWait, rarity);
    }
  }
  row.spare_links = sum(plan.spares.map((spares) => Math.max(countBits(spares) - 1, 0))) / 3;
  row.spare_doubles = doubles;
  row.heaviest_spare = heaviest * tileUnit(table);
  row.heaviest_fitting_spare = heaviestFitting * tileUnit(table);
  row.spare_wait = wait;
  row.spare_wait_pips = waitPips * tileUnit(table);
  row.worst_spare_wait = worstWait;

  let best = 0;
  for (const number of bitsOf(offered)) {
    const run = findChain(table, plan.spares, number, TILE_WORTH, PATIENT);
    if (run.value > best) {
      best = run.value;
      row.spare_run_tiles = run.tiles / 3;
      row.spare_run_pips = run.pips * handUnit(table);
    }
  }
}

/** Write all but `hurried_gain`, and return this move's part of it. */
export function writeHurryFeatures(table, plan, row) {
  const horizon = table.handSizes[leadingRival(table)] + TURNS_OF_GRACE;
  const chain = findChain(table, plan.hand, plan.ends[table.seat], HURRIED_TILE_WORTH, horizon - 1);
  const weighted = chain.value / horizon;
  row.hurried_pips = weighted * handUnit(table);
  row.hurried_tiles = chain.tiles / 5;
  row.hurried_risk = (handScore(table, plan.hand) - weighted) * handUnit(table);
  return (weighted + plan.pipsShed + HURRIED_TILE_WORTH * plan.tilesShed) * tileUnit(table);
}
