// The parts of the rules that the features need. Mirrors core/{table,legal,scoring,evidence}.py.
//
// A set of tiles is an array of bit masks: bit `b` of `tiles[a]` says that it has a-b.
// A move is "draw", "pass", "knock" or a play, `{ train, near, far }`.

export const MAX_PLAYERS = 8;
export const MAX_NUMBERS = 19;
export const MEXICAN = MAX_PLAYERS;
export const NO_TRAIN = -1;
export const DOUBLE_BLANK_PENALTY = 50;
export const PHASES = ["turn", "drawn", "chain", "knock", "over"];
export const MOVES_THAT_ARE_NOT_PLAYS = ["draw", "pass", "knock"];

export const range = (count) => Array.from({ length: count }, (_, index) => index);
export const sum = (values) => values.reduce((total, value) => total + value, 0);

export const has = (mask, bit) => ((mask >> bit) & 1) === 1;
export const highestBit = (mask) => 31 - Math.clz32(mask);
export const countBits = (mask) => bitsOf(mask).length;

/** The positions of a mask's set bits, lowest first. */
export function bitsOf(mask) {
  const bits = [];
  for (; mask; mask &= mask - 1) bits.push(highestBit(mask & -mask));
  return bits;
}

export function addTile(tiles, a, b) {
  tiles[a] |= 1 << b;
  tiles[b] |= 1 << a;
}

export function removeTile(tiles, a, b) {
  tiles[a] &= ~(1 << b);
  tiles[b] &= ~(1 << a);
}

/** Each tile of a set once, as `[high, low]`, lightest first. */
export const tilesIn = (tiles) =>
  tiles.flatMap((mask, high) => bitsOf(mask & ((2 << high) - 1)).map((low) => [high, low]));

export const isPlay = (move) => typeof move !== "string";
export const allNumbers = (table) => (2 << table.maxPip) - 1;
export const setSize = (table) => ((table.maxPip + 1) * (table.maxPip + 2)) / 2;
export const deckSize = (table) => setSize(table) - (table.rules.dealt_engine ? 0 : 1);
export const engineOf = (table) => table.maxPip - table.round;
export const seatAfter = (table, places) => (table.seat + places) % table.players;
export const inOpeningChain = (table) => table.rules.opening_chain && table.turn < table.players;
export const mayHold = (table, seat, number) => Math.min(table.mayHold[seat][number], table.handSizes[seat]);

/** The mover's rivals, in playing order. */
export const rivalsOf = (table) => range(table.players - 1).map((index) => seatAfter(table, index + 1));

/** The trains as the mover sees them: its own, each rival's, then the Mexican. */
export const trainsBySlot = (table) => [table.seat, ...rivalsOf(table), MEXICAN];

export const tileScore = (table, a, b) =>
  table.rules.double_blank_50 && a + b === 0 ? DOUBLE_BLANK_PENALTY : a + b;
export const handScore = (table, hand) => sum(tilesIn(hand).map(([a, b]) => tileScore(table, a, b)));

/** One bit for each train that a seat may play on in an ordinary turn. */
export const trainsFor = (seat, markers, pending) =>
  pending !== NO_TRAIN ? 1 << pending : (1 << seat) | (1 << MEXICAN) | markers;

/** One bit for each train that may be used in the turn `places` after this one, which may be a first turn. */
export function trainsInTurn(table, places, markers, pending) {
  const seat = seatAfter(table, places);
  const atHome = table.rules.own_train_first && table.turn + places < table.players && pending === NO_TRAIN;
  return atHome ? 1 << seat : trainsFor(seat, markers, pending);
}

function usableTrains(table) {
  if (table.phase === "knock") return 0;
  if (table.phase === "chain") return 1 << table.seat;
  return trainsInTurn(table, 0, table.markers, table.pending);
}

/** One bit for each number that is the open end of one of these trains. */
export const openNumbers = (ends, trains) =>
  bitsOf(trains).reduce((numbers, train) => numbers | (1 << ends[train]), 0);

export const holdsAny = (hand, numbers) => bitsOf(numbers).some((number) => hand[number] !== 0);
export const isDeadDouble = (table, number) => (table.played[number] | (1 << number)) === allNumbers(table);
export const needsCover = (table, near, far) =>
  near === far && !table.rules.free_doubles && (table.rules.strict_doubles || !isDeadDouble(table, near));

/** Does this uncovered double keep a mover that has no tile left in the round? */
export const owesACover = (table, pending) =>
  table.rules.cover_last_double && pending !== NO_TRAIN && table.boneyard > 0;

/** The mover's legal moves, in the order of their action numbers. */
export function legalMoves(table, hand) {
  const usable = usableTrains(table);
  const plays = trainsBySlot(table)
    .filter((train) => has(usable, train))
    .flatMap((train) =>
      bitsOf(hand[table.ends[train]]).map((far) => ({ train, near: table.ends[train], far })),
    );
  if (table.phase === "knock") return ["pass", "knock"];
  if (table.phase === "chain") return [...plays, "pass"];
  if (plays.length) return plays;
  return [table.phase === "turn" && table.boneyard ? "draw" : "pass"];
}

export const trainName = (train) => (train === MEXICAN ? "m" : train);
export const moveName = (move) => (isPlay(move) ? `${move.near}-${move.far}@${trainName(move.train)}` : move);
