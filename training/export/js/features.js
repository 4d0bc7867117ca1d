// A row of features for each legal move. Mirrors encoding/features.py.
// A row is an object with the features by name; one that was never set is 0.

import { formBeliefs } from "./beliefs.js";
import {
  writeChainFeatures,
  writeHurryFeatures,
  writePlannerFeatures,
  writeSpareFeatures,
} from "./hand_features.js";
import { planAfter, planNow } from "./lookahead.js";
import { isPlay } from "./table.js";
import { writeEndFeatures, writeReplyFeatures, writeSituationFeatures } from "./table_features.js";

export const FEATURE_LIMIT = 4;

export function describeMoves(table, hand, moves) {
  const now = planNow(table, hand);
  const beliefs = formBeliefs(table, hand);
  const situation = {};
  writeSituationFeatures(table, hand, beliefs, situation);

  const hurried = [];
  const rows = moves.map((move) => {
    const row = Object.create(situation);
    const plan = planAfter(table, now, move);
    writePlannerFeatures(table, now, plan, move, row);
    writeChainFeatures(table, now, plan, row);
    writeSpareFeatures(table, beliefs, plan, row);
    writeReplyFeatures(table, beliefs, plan, row);
    if (isPlay(move)) writeEndFeatures(table, beliefs, now, plan, move, row);
    hurried.push(writeHurryFeatures(table, plan, row));
    return row;
  });
  const mostHurried = Math.max(0, ...hurried);
  rows.forEach((row, index) => {
    row.hurried_gain = hurried[index] - mostHurried;
  });
  return rows;
}

/** The named features of a row as numbers, held within the limit. */
export const valuesOf = (row, names) =>
  names.map((name) => Math.min(Math.max(row[name] ?? 0, -FEATURE_LIMIT), FEATURE_LIMIT));
