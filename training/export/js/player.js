// A rival's network, and the functions that an export offers.

import { describeMoves, valuesOf } from "./features.js";
import { actionOf, observeBasic, observePlanner } from "./observation.js";
import { demand, shown } from "./schema.js";
import { legalMoves, moveName, range, sum } from "./table.js";
import { readView } from "./view.js";

/** Decode little-endian float32 numbers from base64. */
function decodeFloats(text) {
  const bytes = new DataView(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer);
  return Float32Array.from(range(bytes.byteLength / 4), (index) => bytes.getFloat32(4 * index, true));
}

/** Run an MLP. Each layer is its weights, in row-major (outputs, inputs) order, and its biases. */
function runNetwork(network, activate, inputs) {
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

/** Scale some inputs as VecNormalize does, if there are statistics. Theirs begin at index `start`. */
function normalized(statistics, values, start) {
  const inputs = Float32Array.from(values);
  if (!statistics) return inputs;
  const [means, spreads, [clip]] = statistics;
  const scale = (value, at) => Math.min(Math.max((value - means[at]) / spreads[at], -clip), clip);
  return inputs.map((value, index) => scale(value, start + index));
}

/** Pick one of the ranked moves: the best at temperature 0, or else from softmax(score / temperature). */
function pickMove(ranked, { temperature = 0, random = Math.random, ...others }) {
  const [unknown] = Object.keys(others);
  if (unknown) throw new Error(`unknown option ${shown(unknown)}. Choose from: temperature, random`);
  if (!Number.isFinite(temperature) || temperature < 0)
    throw new Error(`temperature: should be a finite number, 0 or more, not ${shown(temperature)}`);
  if (typeof random !== "function")
    throw new Error(`random: should be a function such as Math.random, not ${shown(random)}`);
  if (temperature === 0) return ranked[0].move;

  const draw = random();
  if (typeof draw !== "number" || !(0 <= draw && draw < 1))
    throw new Error(`random: should return a number that is at least 0 and below 1, not ${shown(draw)}`);
  const weights = ranked.map(({ score }) => Math.exp((score - ranked[0].score) / temperature));
  let left = draw * sum(weights);
  const index = weights.findIndex((weight) => (left -= weight) < 0);
  return ranked[Math.max(index, 0)].move; // Rounding can leave nothing found.
}

/** Build a player from the data that javascript.py writes into an export. */
export function createPlayer({ rival, layers, normalizer, plannerFeatures, ruleBook }) {
  const network = layers.map((layer) => layer.map(decodeFloats));
  const statistics = normalizer?.map(decodeFloats);
  const activate = rival.activation === "tanh" ? Math.tanh : (total) => Math.max(total, 0);
  const isScorer = rival.architecture === "move_scorer";

  function readPosition(view) {
    const { table, hand } = readView(view, ruleBook);
    const moves = legalMoves(table, hand);
    const { players, max_pip: maxPip } = rival.rules;
    demand(
      (isScorer && !statistics) || (table.players === players && table.maxPip === maxPip),
      "rules",
      `this rival plays only with ${players} players and a double-${maxPip} set`,
    );
    if (isScorer) {
      const inputs = describeMoves(table, hand, moves).map((row, index) => {
        const start = actionOf(table, moves[index]) * rival.features.length;
        return normalized(statistics, valuesOf(row, rival.features), start);
      });
      return { table, moves, inputs };
    }
    const slices =
      rival.observation === "planner"
        ? observePlanner(table, hand, moves, plannerFeatures)
        : observeBasic(table, hand);
    const observation = rival.features.flatMap((name) => slices[name]);
    return { table, moves, inputs: [normalized(statistics, observation, 0)] };
  }

  /** Return every legal move as `{ move, score }`, best first. The scores are logits. */
  function rankMoves(view) {
    const { table, moves, inputs } = readPosition(view);
    const outputs = inputs.map((row) => runNetwork(network, activate, row));
    const scoreOf = (move, index) => (isScorer ? outputs[index][0] : outputs[0][actionOf(table, move)]);
    return moves
      .map((move, index) => ({ move: moveName(move), score: scoreOf(move, index) }))
      .sort((a, b) => b.score - a.score);
  }

  /** Return a move, such as "12-5@0" or "draw". The options are `temperature` and `random`. */
  const chooseMove = (view, options) => pickMove(rankMoves(view), options ?? {});

  /** Return the rows that the network reads: one for each legal move, or a flat MLP's one observation. */
  const networkInputs = (view) => readPosition(view).inputs;

  return { chooseMove, rankMoves, networkInputs };
}
