// The mover's observation, for a flat MLP. Mirrors encoding/{actions,observations,layout}.py.

import { FEATURE_LIMIT, valuesOf } from "./features.js";
import { writePlannerFeatures } from "./hand_features.js";
import { planAfter, planNow } from "./lookahead.js";
import {
  MOVES_THAT_ARE_NOT_PLAYS,
  PHASES,
  engineOf,
  has,
  isPlay,
  mayHold,
  range,
  rivalsOf,
  setSize,
  trainsBySlot,
} from "./table.js";

const TILES_PER_TOTAL = 50;

const playCount = (table) => (table.players + 1) * (table.maxPip + 1);
const oneHot = (count, hot) => range(count).map((index) => index === hot);

export function actionOf(table, move) {
  if (!isPlay(move)) return playCount(table) + MOVES_THAT_ARE_NOT_PLAYS.indexOf(move);
  return trainsBySlot(table).indexOf(move.train) * (table.maxPip + 1) + move.far;
}

/** One flag for each tile of the set, in the order 0-0, 1-0, 1-1, 2-0, ... */
const tileFlags = (tiles) => tiles.flatMap((mask, high) => range(high + 1).map((low) => has(mask, low)));

/** The slices of the basic observation, by name. */
export function observeBasic(table, hand) {
  const numbers = table.maxPip + 1;
  const trains = trainsBySlot(table);
  const seats = trains.slice(0, -1);
  const perTile = FEATURE_LIMIT / setSize(table);
  const perPip = 1 / (TILES_PER_TOTAL * table.maxPip);
  const lacks = (rival, number) => 1 - mayHold(table, rival, number) / table.handSizes[rival];
  return {
    hand: tileFlags(hand),
    table: tileFlags(table.played),
    ends: trains.flatMap((train) => oneHot(numbers, table.ends[train])),
    pending: trains.map((train) => train === table.pending),
    markers: seats.map((seat) => has(table.markers, seat)),
    to_move: oneHot(table.players, 0),
    hand_sizes: seats.map((seat) => table.handSizes[seat] * perTile),
    totals: seats.map((seat) => Math.min(table.totals[seat] * perPip, FEATURE_LIMIT)),
    lacks: rivalsOf(table).flatMap((rival) => range(numbers).map((number) => lacks(rival, number))),
    engine: oneHot(numbers, engineOf(table)),
    phase: oneHot(PHASES.length, PHASES.indexOf(table.phase)),
    boneyard: [table.boneyard * perTile],
    rounds_left: [table.roundsLeft / table.maxPip],
    first_turn: [table.turn < table.players],
  };
}

/** The basic slices, and a row of `features` for each action. An illegal action's row is zeros. */
export function observePlanner(table, hand, moves, features) {
  const now = planNow(table, hand);
  const rows = range(playCount(table) + MOVES_THAT_ARE_NOT_PLAYS.length).map(() => ({}));
  for (const move of moves) {
    writePlannerFeatures(table, now, planAfter(table, now, move), move, rows[actionOf(table, move)]);
  }
  return { ...observeBasic(table, hand), moves: rows.flatMap((row) => valuesOf(row, features)) };
}
