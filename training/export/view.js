// From a view to a table and a hand. Mirrors game/view_document.py, for the seat to move alone.

function readView(data) {
  const view = readDocument(data, "");
  const table = newTable(view.rules);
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

function newTable(rules) {
  const { players, max_pip: maxPip } = rules;
  const usualSizes = { 6: [5], 9: [10, 7, 5] }[maxPip] ?? [15, 12, 10];
  const table = {
    players,
    maxPip,
    handSize: rules.hand_size ?? usualSizes[Math.max(players - 3, 0) >> 1],
    rounds: rules.rounds ?? maxPip + 1,
    rules: switchesOf(rules),
  };
  const least = table.rules.dealt_engine ? 2 : 1;
  const most = Math.floor((setSize(table) - 1) / players);
  demand(
    least <= table.handSize && table.handSize <= most,
    "rules",
    `give a hand_size from ${least} to ${most} for ${players} players with this set`,
  );
  demand(table.rounds <= maxPip + 1, "rules", `a double-${maxPip} set has at most ${maxPip + 1} rounds`);
  return table;
}

/** Whether each optional rule is on. A preset turns on those of its own that are not given. */
function switchesOf(rules) {
  const preset = Object.entries(PRESETS).flatMap(([name, switches]) => (rules[name] ? switches : []));
  const names = Object.keys(SWITCHES);
  const on = Object.fromEntries(names.map((name) => [name, rules[name] ?? preset.includes(name)]));
  for (const [name, conflicts] of Object.entries(SWITCHES)) {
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
  // A marker shows a draw, as far as there were tiles to draw.
  const drew = bitsOf(table.markers).slice(0, Math.max(tilesTaken(table), 0));
  table.draws = evidence.draws ?? seats.map((seat) => Number(drew.includes(seat)));
}

/** A later lap of the table, unless nothing shows that the mover's first turn is behind it. */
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
