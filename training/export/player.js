// The rival's network, and what this module exports. Mirrors bots/{network,deciding}.py.

/** Little-endian float32 numbers, from base64. */
function decodeFloats(text) {
  const bytes = new DataView(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer);
  return Float32Array.from(range(bytes.byteLength / 4), (index) => bytes.getFloat32(4 * index, true));
}

const network = LAYERS.map((layer) => layer.map(decodeFloats));
const activate = RIVAL.activation === "tanh" ? Math.tanh : (total) => Math.max(total, 0);

function runNetwork(inputs) {
  return network.reduce((values, [weights, biases], layer) => {
    const sums = biases.map((bias, unit) => {
      let total = bias;
      for (let index = 0; index < values.length; index++)
        total += weights[unit * values.length + index] * values[index];
      return total;
    });
    return layer === network.length - 1 ? sums : sums.map(activate);
  }, inputs);
}

const statistics = NORMALIZER?.map(decodeFloats);

/** The network's inputs, as VecNormalize scales them. Their statistics begin at `start`. */
function normalized(values, start) {
  const inputs = Float32Array.from(values);
  if (!statistics) return inputs;
  const [means, spreads, [clip]] = statistics;
  const scale = (value, at) => Math.min(Math.max((value - means[at]) / spreads[at], -clip), clip);
  return inputs.map((value, index) => scale(value, start + index));
}

function readPosition(view) {
  const { table, hand } = readView(view);
  const moves = legalMoves(table, hand);
  const isScorer = RIVAL.architecture === "move_scorer";
  const { players, max_pip: maxPip } = RIVAL.rules;
  demand(
    (isScorer && !statistics) || (table.players === players && table.maxPip === maxPip),
    "rules",
    `this rival plays only with ${players} players and a double-${maxPip} set`,
  );
  if (isScorer) {
    const inputs = describeMoves(table, hand, moves).map((row, index) =>
      normalized(valuesOf(row, RIVAL.features), actionOf(table, moves[index]) * RIVAL.features.length),
    );
    return { table, moves, inputs };
  }
  const slices =
    RIVAL.observation === "planner" ? observePlanner(table, hand, moves) : observeBasic(table, hand);
  const observation = RIVAL.features.flatMap((name) => slices[name]);
  return { table, moves, inputs: [normalized(observation, 0)] };
}

/** Every legal move as `{ move, score }`, best first. The scores are logits. */
export function rankMoves(view) {
  const { table, moves, inputs } = readPosition(view);
  const outputs = inputs.map(runNetwork);
  const scoreOf = (move, index) =>
    RIVAL.architecture === "move_scorer" ? outputs[index][0] : outputs[0][actionOf(table, move)];
  return moves
    .map((move, index) => ({ move: moveName(move), score: scoreOf(move, index) }))
    .sort((a, b) => b.score - a.score);
}

/** The move to make, such as "12-5@0", "5-5@m", "draw", "pass" or "knock". */
export function chooseMove(view) {
  return rankMoves(view)[0].move;
}

/** The rows that the network reads: one for each legal move, or a flat MLP's one observation. */
export function networkInputs(view) {
  return readPosition(view).inputs;
}
