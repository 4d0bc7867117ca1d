// The search for the best chain that a hand can lay from one open end. Mirrors encoding/chain.py.
// A chain's tile `k` is `numbers[k]`-`numbers[k + 1]`.

import { addTile, has, highestBit, removeTile, sum, tileScore } from "./table.js";

export const TILE_WORTH = 20;
export const PATIENT = 400;
const SEARCH_BUDGET = 2000;

/** A double costs no turn and leaves the end as it was, so it is always laid at the first chance. */
const waysOn = (tiles, number) => (has(tiles[number], number) ? 1 << number : tiles[number]);

export function findChain(table, hand, start, perTile, horizon) {
  const tiles = hand.slice();
  const path = [start];
  let best = { value: 0, numbers: [start] };
  let budget = SEARCH_BUDGET;

  function extend(near, value, turn) {
    for (let untried = waysOn(tiles, near); untried && budget;) {
      const far = highestBit(untried);
      untried ^= 1 << far;
      removeTile(tiles, near, far);
      path.push(far);
      budget -= 1;
      const longer = value + (perTile + tileScore(table, near, far)) * Math.max(horizon - turn, 1);
      if (!tiles[far] && longer > best.value) best = { value: longer, numbers: path.slice() };
      extend(far, longer, turn + (near !== far));
      path.pop();
      addTile(tiles, near, far);
    }
  }

  extend(start, 0, 0);
  return measure(table, best);
}

export const chainTiles = (chain) => chain.numbers.slice(1).map((far, place) => [chain.numbers[place], far]);

function measure(table, chain) {
  const laid = chainTiles(chain);
  const pips = sum(laid.map(([near, far]) => tileScore(table, near, far)));
  const turns = laid.filter(([near, far], place) => near !== far || place === laid.length - 1).length;
  return { ...chain, tiles: laid.length, pips, turns };
}

export const chainWorth = (chain) => TILE_WORTH * chain.tiles + chain.pips;

export function findSpares(hand, chain) {
  const spares = hand.slice();
  for (const [near, far] of chainTiles(chain)) removeTile(spares, near, far);
  return spares;
}
