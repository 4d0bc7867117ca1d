// What the mover can estimate about the tiles that it cannot see. Mirrors encoding/beliefs.py.

import { allNumbers, bitsOf, countBits, has, mayHold, rivalsOf, sum } from "./table.js";

const SPARES_A_DECLINED_NUMBER = 0.15;
const SPARES_A_NUMBER = 0.5;

/** One bit for the other end of each unseen tile that shows this number. */
export const unseenWith = (table, hand, number) => allNumbers(table) & ~(table.played[number] | hand[number]);

/** The mover's rival with the fewest tiles; of several, the one that plays soonest. */
export const leadingRival = (table) =>
  rivalsOf(table).reduce((leader, rival) =>
    table.handSizes[rival] < table.handSizes[leader] ? rival : leader,
  );

/** In how many places, in rivals' hands and the boneyard, a tile with this number could lie. */
export const placesFor = (table, number) =>
  table.boneyard + sum(rivalsOf(table).map((rival) => mayHold(table, rival, number)));

/** The chance that none of some tiles, spread evenly over `places`, lies in certain of them. */
function chanceOfNone(unseen, places, ofThese) {
  if (unseen > places - ofThese) return ofThese ? 0 : 1;
  let misses = 1;
  let ways = 1;
  for (let placed = 0; placed < unseen; placed++) {
    misses *= places - ofThese - placed;
    ways *= places - placed;
  }
  return misses / ways;
}

export function formBeliefs(table, hand) {
  const unseen = hand.map((_, number) => countBits(unseenWith(table, hand, number)));
  const places = hand.map((_, number) => placesFor(table, number));
  const holds = [];
  for (const rival of rivalsOf(table)) {
    holds[rival] = unseen.map(
      (count, number) => 1 - chanceOfNone(count, places[number], mayHold(table, rival, number)),
    );
  }
  return { holds, unseen };
}

/** The chance that a rival holds any of these numbers, taken as independent. */
export function holdsOneOf(beliefs, rival, numbers) {
  let lacks = 1;
  for (const number of bitsOf(numbers)) lacks *= 1 - beliefs.holds[rival][number];
  return 1 - lacks;
}

/** A rough chance that a rival would gladly play on any of these numbers. */
export function sparesOneOf(table, beliefs, rival, numbers) {
  let lacks = 1;
  for (const number of bitsOf(numbers)) {
    const willing = has(table.declined[rival], number) ? SPARES_A_DECLINED_NUMBER : SPARES_A_NUMBER;
    lacks *= 1 - willing * beliefs.holds[rival][number];
  }
  return 1 - lacks;
}
