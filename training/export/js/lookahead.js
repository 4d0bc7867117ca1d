// The mover's hand and chain after a move and the cover it commits to. Mirrors encoding/lookahead.py.

import { PATIENT, TILE_WORTH, chainWorth, findChain, findSpares } from "./chain.js";
import {
  NO_TRAIN,
  addTile,
  bitsOf,
  has,
  highestBit,
  isPlay,
  needsCover,
  removeTile,
  tileScore,
} from "./table.js";

function startFrom(table, hand) {
  const { markers, pending } = table;
  return {
    hand: hand.slice(),
    ends: table.ends.slice(),
    markers,
    pending,
    tilesShed: 0,
    pipsShed: 0,
    loss: 0,
  };
}

export function planNow(table, hand) {
  const plan = startFrom(table, hand);
  plan.chain = findChain(table, hand, plan.ends[table.seat], TILE_WORTH, PATIENT);
  plan.spares = findSpares(hand, plan.chain);
  return plan;
}

export function planAfter(table, now, move) {
  const plan = startFrom(table, now.hand);
  plan.chain = now.chain;
  if (isPlay(move)) {
    const { train, near, far } = move;
    let chainStands = lay(table, now, train, near, far, plan);
    if (needsCover(table, near, far)) {
      if (plan.hand[far]) {
        const cover = bestCover(table, now, train, far, plan.hand);
        chainStands = lay(table, now, train, far, cover, plan) && chainStands;
      } else {
        plan.pending = train;
      }
    }
    if (!chainStands) plan.chain = findChain(table, plan.hand, plan.ends[table.seat], TILE_WORTH, PATIENT);
    const laidAtHome = train === table.seat ? TILE_WORTH * plan.tilesShed + plan.pipsShed : 0;
    plan.loss = chainWorth(now.chain) - chainWorth(plan.chain) - laidAtHome;
  }
  plan.spares = findSpares(plan.hand, plan.chain);
  return plan;
}

/** Take a tile out of the plan, and say whether the old chain is untouched. */
function lay(table, now, train, near, far, plan) {
  removeTile(plan.hand, near, far);
  plan.ends[train] = far;
  plan.pending = NO_TRAIN;
  plan.tilesShed += 1;
  plan.pipsShed += tileScore(table, near, far);
  if (train === table.seat) plan.markers &= ~(1 << train);
  return train !== table.seat && has(now.spares[near], far);
}

/** The far end of the cover that leaves the best chain: elsewhere, the heaviest spare tile will do. */
function bestCover(table, now, train, number, hand) {
  const atHome = train === table.seat;
  const spareCovers = now.spares[number] & hand[number];
  if (spareCovers && !atHome) return highestBit(spareCovers);
  if (atHome && now.chain.tiles > 1) return now.chain.numbers[2];
  let best = 0;
  let bestWorth = -1;
  for (const far of bitsOf(hand[number]).reverse()) {
    removeTile(hand, number, far);
    const worth = chainWorth(findChain(table, hand, now.ends[table.seat], TILE_WORTH, PATIENT));
    addTile(hand, number, far);
    if (worth > bestWorth) [best, bestWorth] = [far, worth];
  }
  return best;
}
