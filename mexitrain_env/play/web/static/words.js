// Everything that the table says about a frame.

import { isDouble } from "./tiles.js";

export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);
export const listed = (names) => new Intl.ListFormat("en-GB").format(names);

export function trainName(frame, train, mover = frame.person) {
  if (train === "m") return "the Mexican train";
  if (train === frame.person) return "your train";
  return train === mover ? "its train" : `${frame.names[train]}’s train`;
}

export const roundName = (frame) =>
  `Round ${frame.engines.indexOf(frame.engine) + 1} of ${frame.engines.length}`;

const DEEDS = {
  draw: "drew a tile",
  pass: "passed",
  knock: "knocked",
  silence: "did not knock",
  stop: "ended the chain",
};

/** What follows the mover's name, with `show` deciding how the tile appears. */
export function deed(frame, event, show = (tile) => tile.join("-")) {
  if (event.kind !== "play") return [` ${DEEDS[event.kind]}`];
  const note = event.dead && !frame.rules.free_doubles ? ", a dead double that nobody can cover" : "";
  return [" played ", show(event.tile), ` on ${trainName(frame, event.train, event.seat)}${note}`];
}

export const sentence = (frame, event) => [frame.names[event.seat], ...deed(frame, event)].join("");

/** What a seat calls out as it moves. */
export function call(event) {
  if (event.kind === "play") return isDouble(event.tile) ? "Double!" : null;
  return { draw: "Draw", pass: "Pass", knock: "Knock, knock!", silence: "No knock", stop: "Done" }[
    event.kind
  ];
}

export function actionLabel(frame, kind) {
  if (kind !== "pass") return { draw: "Draw", knock: "Knock" }[kind];
  return { chain: "End turn", knock: "Stay silent" }[frame.phase] ?? "Pass";
}

export function roundResult(frame) {
  const out = frame.hand_sizes.indexOf(0);
  return out < 0 ? "The table is blocked" : `${frame.names[out]} went out`;
}

export function matchResult(frame) {
  const names = listed(frame.winners.map((seat) => frame.names[seat]));
  return `${names} ${frame.winners.length > 1 ? "shared the win" : "won the match"}`;
}

export const engineLaid = (frame) =>
  frame.engine_layer === null ? "" : `${frame.names[frame.engine_layer]} laid the engine.`;

/** Whether the table waits on a dead double, as it does only under strict doubles. */
export const cannotBeCovered = ({ pending_double, log }) =>
  pending_double !== null && log.findLast(({ tile }) => tile).dead;

/** Why the hands are larger than was dealt, or "" if they are not. The log has each seat's share. */
function engineDraw({ engine_draws, person }) {
  if (!engine_draws.some(Boolean)) return "";
  const own = engine_draws[person] ? count(engine_draws[person], "tile") : "none";
  return `Nobody was dealt the engine, so the players drew for it: you drew ${own}.`;
}

const joined = (...sentences) => sentences.filter(Boolean).join(" ");

/** A headline, and what to do about it. */
export function prompt({ frame, picked, refusal, reviewing }) {
  const last = frame.log.at(-1);
  const news = last ? `${sentence(frame, last)}.` : engineLaid(frame);
  const draw = frame.log.some(({ seat }) => seat === frame.person) ? "" : engineDraw(frame);
  if (reviewing)
    return [`Step ${frame.step} of ${frame.latest}`, joined(!last && draw, news) || "The deal."];
  if (refusal) return refusal;
  if (frame.over) return [matchResult(frame), ""];
  if (frame.waiting_for === "seating") return ["A seat has no rival", whyVacant(frame)];
  if (frame.waiting_for === "deal") return [roundResult(frame), whyBlocked(frame)];
  if (frame.waiting_for === "rival") return [`${frame.names[frame.to_move]} to play`, joined(draw, news)];
  if (picked) return [`Play the ${picked}`, "Choose a lit train."];
  const [headline, advice] = turnPrompt(frame, last);
  return [headline, joined(draw, !last && news, advice)];
}

export const whyVacant = ({ vacancies }) =>
  joined(...new Set(vacancies.map((reason) => reason && `${capitalised(reason)}.`)));

export const whyBlocked = (frame) =>
  frame.hand_sizes.includes(0) ? "" : "The boneyard is empty, and nobody can play.";

function turnPrompt(frame, last) {
  if (frame.phase === "knock")
    return ["One tile left", frame.boneyard ? "Knock, or take a penalty tile." : "Knock, or stay silent."];
  const kind = frame.legal.some((move) => move.tile) ? "play" : frame.legal[0].kind;
  if (frame.phase === "chain") {
    const advice = kind === "play" ? "Go on, or end your turn." : "Nothing more fits there.";
    return ["Your opening chain", `Only your own train counts. ${advice}`];
  }
  const drawn = frame.phase === "drawn";
  const advice = {
    play: drawn ? "The new tile fits, so play it." : "Choose a tile, then a train.",
    draw: "You cannot play, so draw a tile.",
    pass: drawn ? "The new tile cannot be played." : "You cannot play, and the boneyard is empty.",
  }[kind];
  const number = frame.ends[frame.pending_double];
  if (cannotBeCovered(frame)) {
    const why = `Every other ${number} is on the table, and under Strict doubles it blocks all play.`;
    return [`The double ${number} is dead`, `${why} ${kind === "draw" ? "Draw a tile." : "Pass."}`];
  }
  if (frame.pending_double !== null) return [`Cover the double ${number}`, advice];
  const limit =
    frame.rules.own_train_first && frame.first_turn && "In your first turn, only your own train counts.";
  if (last?.seat === frame.person && last.tile && isDouble(last.tile)) {
    const why = frame.rules.free_doubles ? "" : `Every other ${last.tile[0]} is on the table.`;
    return ["Play again", joined(why, "That double needs no cover.", limit, advice)];
  }
  return ["Your turn", joined(limit, advice)];
}

/** The base game as a heading and a text for each topic, as far as the match's rules leave it true. */
export function basicRules(rules) {
  const dead = "A double is dead if every other tile with its number is already on the table.";
  const doubles = rules.free_doubles
    ? "A double gives you another turn. In this match, it needs no cover."
    : "A double gives you another turn. Until a tile covers it, nobody may play anywhere else.";
  const deadDouble = rules.strict_doubles
    ? "Nobody can cover it, and in this match it still stops all play until the round is blocked."
    : "Nobody can cover it, so it needs no cover and stops nothing.";
  return {
    "Your turn":
      "Match a tile to the open end of your own train, the Mexican train, or a train with a marker. " +
      "If you can play, you must.",
    Drawing:
      "If you cannot play, draw one tile, and play it if it fits. Otherwise you pass, and your train gets " +
      "a marker, which opens it to everyone until you play on it.",
    Doubles: doubles,
    "Dead doubles": `${dead} ${deadDouble}`,
    "The end of a round":
      "A round ends when someone plays their last tile, or when it is blocked. Blocked means that the " +
      "boneyard is empty, every train is open, and nobody can play.",
    Scoring:
      "The pips left in your hand are your score for the round" +
      `${rules.double_blank_50 ? ", and the double blank counts 50" : ""}. The lowest total wins the match.`,
  };
}
