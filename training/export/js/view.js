// Reads a view into a table and a hand, and checks that it could be real.
// Mirrors game/view_parsing.py, but accepts only the view of the seat to move.

import { placesFor, unseenWith } from "./beliefs.js";
import { demand, documentReader } from "./schema.js";
import {
  DOUBLE_BLANK_PENALTY,
  MEXICAN,
  NO_TRAIN,
  addTile,
  allNumbers,
  bitsOf,
  countBits,
  deckSize,
  engineOf,
  has,
  isPlay,
  legalMoves,
  needsCover,
  owesACover,
  range,
  setSize,
  sum,
  tilesIn,
  trainName,
} from "./table.js";

/** Return `{ table, hand }`, or throw an Error that names the field at fault. */
export function readView(data, ruleBook) {
  const view = documentReader(ruleBook)(data, "");
  const table = newTable(view.rules, ruleBook);
  checkSeats(view, table);
  demand(view.phase !== "over", "phase", "the game is over, so there is no move to choose");
  const mover = view.to_move ?? view.seat;
  demand(mover === view.seat, "to_move", `it is seat ${mover}'s turn. Pass that seat's view`);
  table.seat = view.seat;
  table.phase = view.phase;
  setRound(view, table);
  const hand = layTrains(view, table);
  setCounts(view, table);
  setPending(view, table);
  setEvidence(view.evidence, table);
  table.turn = view.turn ?? guessTurn(table);
  checkCouldBeReal(view.evidence, table, hand);
  return { table, hand };
}

function newTable(rules, ruleBook) {
  const { players, max_pip: maxPip } = rules;
  const usualSizes = maxPip < 6 ? [] : ({ 6: [5], 9: [10, 7, 5] }[maxPip] ?? [15, 12, 10]);
  const table = {
    players,
    maxPip,
    handSize: rules.hand_size ?? usualSizes[Math.max(players - 3, 0) >> 1],
    rounds: rules.rounds ?? maxPip + 1,
    rules: switchesOf(rules, ruleBook),
  };
  const least = table.rules.dealt_engine ? 2 : 1;
  const most = Math.floor((setSize(table) - 1) / players);
  demand(least <= most, "rules", `a double-${maxPip} set has too few tiles for ${players} players`);
  demand(
    least <= table.handSize && table.handSize <= most,
    "rules",
    `give a hand_size from ${least} to ${most} for ${players} players with this set`,
  );
  demand(table.rounds <= maxPip + 1, "rules", `a double-${maxPip} set has at most ${maxPip + 1} rounds`);
  return table;
}

/** Whether each optional rule is on. A preset turns on those of its own that are not given. */
function switchesOf(rules, { switches, presets }) {
  const preset = Object.entries(presets).flatMap(([name, its]) => (rules[name] ? its : []));
  const names = Object.keys(switches);
  const on = Object.fromEntries(names.map((name) => [name, rules[name] ?? preset.includes(name)]));
  for (const [name, conflicts] of Object.entries(switches)) {
    for (const other of conflicts) {
      const cause = `${name} and ${other} contradict each other. Turn one of them off`;
      demand(!(on[name] && on[other]), "rules", cause);
    }
  }
  return on;
}

function checkSeats(view, { players }) {
  const lists = { trains: view.trains, hand_sizes: view.hand_sizes, totals: view.totals };
  for (const [name, values] of Object.entries(view.evidence)) lists[`evidence.${name}`] = values;
  for (const [name, values] of Object.entries(lists)) {
    demand(
      values === null || values.length === players,
      name,
      `has ${values?.length} entries for ${players} players`,
    );
  }
  const pending = view.pending_double === MEXICAN ? null : view.pending_double;
  const seats = {
    seat: [view.seat],
    to_move: [view.to_move],
    open_trains: view.open_trains,
    pending_double: [pending],
  };
  for (const [name, values] of Object.entries(seats)) {
    for (const seat of values) {
      demand(
        seat === null || seat < players,
        name,
        `there is no seat ${seat}: seats run from 0 to ${players - 1}`,
      );
    }
  }
  demand(new Set(view.open_trains).size === view.open_trains.length, "open_trains", "lists a seat twice");
}

function setRound(view, table) {
  const last = table.rounds - 1;
  demand(view.round <= last, "round", `rounds run from 0 to ${last} under these rules`);
  table.round = view.round;
  table.roundsLeft = view.rounds_left ?? last - view.round;
  demand(
    table.round + table.roundsLeft <= last,
    "rounds_left",
    `at most ${last - view.round} rounds can follow`,
  );
  table.totals = view.totals ?? Array(table.players).fill(0);
}

const trainsOf = (view) => [
  ...view.trains.map((tiles, train) => ({ train, tiles, name: `trains[${train}]` })),
  { train: MEXICAN, tiles: view.mexican, name: "mexican" },
];

/** Lay the trains on the table, and return the hand. */
function layTrains(view, table) {
  const engine = engineOf(table);
  const hand = Array(table.maxPip + 1).fill(0);
  table.played = hand.slice();
  addTile(table.played, engine, engine);
  const places = new Map([[`${engine}-${engine}`, "the hub"]]);
  for (const { name, tiles } of [...trainsOf(view), { name: "hand", tiles: view.hand }]) {
    for (const [a, b] of tiles) {
      const same = `${Math.max(a, b)}-${Math.min(a, b)}`;
      demand(Math.max(a, b) <= table.maxPip, name, `${a}-${b} is not in a double-${table.maxPip} set`);
      demand(!places.has(same), name, `${a}-${b} appears twice: it is also in ${places.get(same)}`);
      places.set(same, name);
      addTile(name === "hand" ? hand : table.played, a, b);
    }
  }
  table.ends = Array(MEXICAN + 1).fill(engine);
  table.lengths = Array(MEXICAN + 1).fill(0);
  table.endInDoubles = [];
  for (const { train, name, tiles } of trainsOf(view)) {
    for (const [a, b] of tiles) {
      const end = table.ends[train];
      demand(a === end || b === end, name, `${a}-${b} does not match the open end, which is ${end} there`);
      table.ends[train] = a + b - end;
    }
    table.lengths[train] = tiles.length;
    if (tiles.slice(-1).some(([a, b]) => a === b)) table.endInDoubles.push(train);
  }
  table.markers = sum(view.open_trains.map((seat) => 1 << seat));
  return hand;
}

function setCounts(view, table) {
  const sizes = view.hand_sizes;
  const held = view.hand.length;
  demand(
    sizes[view.seat] === held,
    "hand_sizes",
    `gives seat ${view.seat} ${sizes[view.seat]} tiles, but hand lists ${held}`,
  );
  const rest = setSize(table) - 1 - sum(table.lengths) - sum(sizes);
  demand(rest >= 0, "hand_sizes", `the hands and the table have ${-rest} more tiles than the set`);
  demand(
    (view.boneyard ?? rest) === rest,
    "boneyard",
    `the other counts leave ${rest} tiles, not ${view.boneyard}`,
  );
  table.handSizes = sizes;
  table.boneyard = rest;
}

function setPending(view, table) {
  const live = table.endInDoubles.filter((train) => needsCover(table, table.ends[train], table.ends[train]));
  const names = live.map(trainName).join(" and ");
  demand(live.length < 2, "trains", `trains ${names} each end in an uncovered double, and only one can`);
  table.pending = live[0] ?? NO_TRAIN;
  const actual = live.length ? `the uncovered double is on train ${names}` : "no train ends in a live double";
  demand((view.pending_double ?? table.pending) === table.pending, "pending_double", actual);
}

function setEvidence(evidence, table) {
  const seats = range(table.players);
  const numbers = table.maxPip + 1;
  table.mayHold = evidence.may_hold ?? table.handSizes.map((held) => Array(numbers).fill(held));
  table.declined = seats.map((seat) =>
    (evidence.declined?.[seat] ?? []).reduce((mask, n) => mask | (1 << n), 0),
  );
  for (const seat of seats) {
    demand(
      table.mayHold[seat].length === numbers,
      `evidence.may_hold[${seat}]`,
      `needs ${numbers} entries, one for each number`,
    );
    demand(
      table.declined[seat] <= allNumbers(table),
      `evidence.declined[${seat}]`,
      "has a number beyond the set",
    );
  }
  table.ownStreak = evidence.own_streak ?? seats.map(() => 0);
  // Each marker implies a draw, as long as there were tiles to draw.
  const drew = bitsOf(table.markers).slice(0, Math.max(tilesTaken(table), 0));
  table.draws = evidence.draws ?? seats.map((seat) => Number(drew.includes(seat)));
}

/** Assume the mover's first turn, unless the table shows that it has already had one. */
function guessTurn(table) {
  const { seat, players, rules } = table;
  const farthest = Math.max(0, ...seatsThatMoved(table).map((other) => placesAfter(table, other, seat)));
  const place = rules.dealt_engine ? farthest : placesAfter(table, table.round, seat);
  const laterLap =
    table.lengths[seat] > 0 ||
    has(table.markers, seat) ||
    farthest > place ||
    (rules.own_train_first && table.lengths[MEXICAN] > 0);
  return place + (laterLap && table.phase !== "chain" ? players : 0);
}

/** How many places round the table it is from one seat to another. Either may count past the last seat. */
const placesAfter = ({ players }, from, to) => (((to - from) % players) + players) % players;

/** How many tiles have left the boneyard. */
const tilesTaken = (table) => deckSize(table) - table.players * table.handSize - table.boneyard;

/** The seats that have visibly had a turn in this round. */
function seatsThatMoved(table) {
  const changed = (held) => (table.rules.dealt_engine ? held < table.handSize - 1 : held !== table.handSize);
  return range(table.players).filter(
    (seat) => table.lengths[seat] > 0 || has(table.markers, seat) || changed(table.handSizes[seat]),
  );
}

function checkCouldBeReal(evidence, table, hand) {
  checkNobodyIsOut(table);
  checkCounts(table);
  checkPhase(table, hand);
  checkTurn(table);
  if (evidence.may_hold) checkMayHold(table, hand);
  if (evidence.own_streak) checkStreaks(table);
  if (evidence.draws) checkDraws(table);
}

function checkNobodyIsOut(table) {
  const moverStays = table.phase === "turn" && owesACover(table, table.pending);
  const inPlay = (held, seat) => held > 0 || (moverStays && seat === table.seat);
  demand(table.handSizes.every(inPlay), "hand_sizes", "a seat with no tiles has ended the round");
}

function checkCounts(table) {
  const taken = tilesTaken(table);
  const dealt = `each seat was dealt ${table.handSize} tiles`;
  const fix = "Check the counts and the trains, or set hand_size in the rules";
  demand(
    taken >= 0,
    "hand_sizes",
    `${dealt}, but the hands and the trains have ${-taken} fewer in all. ${fix}`,
  );
  const gained = sum(table.handSizes.map((held) => Math.max(held - table.handSize, 0)));
  demand(
    gained <= taken,
    "hand_sizes",
    `${dealt}, so these hands need ${gained} from the boneyard, which has lost ${taken}. ${fix}`,
  );
  demand(
    countBits(table.markers) <= taken || !table.boneyard,
    "open_trains",
    `a train opens only after a draw, and the boneyard has lost ${taken} tiles. ${fix}`,
  );
  const pips = setSize(table) * table.maxPip + (table.rules.double_blank_50 ? DOUBLE_BLANK_PENALTY : 0);
  demand(
    sum(table.totals) <= table.round * pips,
    "totals",
    `${table.round} finished rounds cannot score so much`,
  );
}

function checkPhase(table, hand) {
  const { seat, pending, markers } = table;
  demand(
    [NO_TRAIN, MEXICAN, seat].includes(pending) || has(markers, pending),
    "open_trains",
    `seat ${pending} cannot leave an uncovered double on its train without a marker. Add it`,
  );
  if (table.phase === "drawn") {
    demand(tilesTaken(table) > 0, "phase", "'drawn' needs a tile to have left the boneyard");
    const fitting = new Set(
      legalMoves(table, hand)
        .filter(isPlay)
        .map(({ near, far }) => (1 << near) | (1 << far)),
    );
    demand(fitting.size < 2, "phase", "after a draw only the tile just drawn can fit, but several do");
  } else if (table.phase === "knock") {
    demand(
      table.rules.knock && table.handSizes[seat] === 1 && sum(table.lengths) > 0,
      "phase",
      "'knock' needs the knock rule, and a play that left one tile in the mover's hand",
    );
  } else if (table.phase === "chain") {
    const laid = table.lengths[seat] > 0 && !table.endInDoubles.includes(seat);
    demand(
      table.rules.opening_chain && laid && pending === NO_TRAIN && !has(markers, seat),
      "phase",
      "'chain' needs the opening_chain rule, and a non-double just laid on the mover's train",
    );
  }
}

function checkTurn(table) {
  const starter = table.rules.dealt_engine ? table.seat - table.turn : table.round;
  const due = (starter + table.turn) % table.players;
  demand(
    due === table.seat,
    "turn",
    `turn ${table.turn} of this round is seat ${due}'s, not ${table.seat}'s`,
  );
  demand(
    table.turn < table.players || table.phase !== "chain",
    "turn",
    "an opening chain comes only in a first turn",
  );
  for (const seat of seatsThatMoved(table)) {
    const firstTurn = placesAfter(table, starter, seat);
    demand(firstTurn <= table.turn, "turn", `seat ${seat} has moved before its first turn`);
  }
  demand(
    table.turn >= table.players || !(table.rules.own_train_first && table.lengths[MEXICAN] > 0),
    "turn",
    "under own_train_first, nobody plays on the Mexican train in a first turn",
  );
}

function checkDraws(table) {
  const total = sum(table.draws);
  const taken = tilesTaken(table);
  demand(
    total <= taken, // It may be less: a penalty tile is not a draw, and evidence may be partial.
    "evidence.draws",
    `they add up to ${total}, but the boneyard has lost ${taken} tiles`,
  );
}

function checkStreaks(table) {
  table.ownStreak.forEach((streak, seat) => {
    const laid = table.lengths[seat];
    demand(streak <= laid, `evidence.own_streak[${seat}]`, `that train has only ${laid} tiles`);
  });
}

function checkMayHold(table, hand) {
  table.mayHold[table.seat].forEach((bound, number) => {
    const count = countBits(hand[number]);
    demand(
      count <= bound,
      `evidence.may_hold[${table.seat}]`,
      `allows ${bound} tiles with a ${number}, but hand has ${count}`,
    );
  });
  const unseen = hand.map((_, number) => unseenWith(table, hand, number));
  for (const seat of range(table.players).filter((other) => other !== table.seat)) {
    const bounds = table.mayHold[seat];
    const held = table.handSizes[seat];
    const allowed = tilesIn(unseen).filter(([a, b]) => bounds[a] && bounds[b]).length;
    demand(
      held <= Math.min(allowed, sum(bounds)),
      `evidence.may_hold[${seat}]`,
      `leaves too few unseen tiles for a hand of ${held}`,
    );
  }
  unseen.map(countBits).forEach((count, number) => {
    const places = placesFor(table, number);
    demand(
      count <= places,
      "evidence.may_hold",
      `leaves ${places} places for the ${count} unseen tiles with a ${number}`,
    );
  });
}
