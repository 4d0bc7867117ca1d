// What every real view satisfies, beyond having well-formed trains. Mirrors game/view_checks.py.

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
