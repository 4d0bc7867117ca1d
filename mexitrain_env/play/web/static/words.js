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
  return [" played ", show(event.tile), ` on ${trainName(frame, event.train, event.seat)}`];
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

/** A headline, and what to do about it. */
export function prompt({ frame, picked, refusal, reviewing }) {
  const last = frame.log.at(-1);
  const news = last ? `${sentence(frame, last)}.` : engineLaid(frame);
  if (reviewing) return [`Step ${frame.step} of ${frame.latest}`, news || "The deal."];
  if (refusal) return refusal;
  if (frame.replaced_by) return ["This match has ended", "A new match took its place."];
  if (frame.over) return [matchResult(frame), ""];
  if (frame.waiting_for === "seating") return ["A seat has no rival", ""];
  if (frame.waiting_for === "deal") return [roundResult(frame), ""];
  if (frame.waiting_for === "rival") return [`${frame.names[frame.to_move]} to play`, news];
  if (picked) return [`Play the ${picked}`, "Choose a lit train."];
  if (frame.phase === "knock")
    return ["One tile left", frame.boneyard ? "Knock, or take a penalty tile." : "Knock, or stay silent."];
  const kind = frame.legal.some((move) => move.tile) ? "play" : frame.legal[0].kind;
  if (frame.phase === "chain")
    return ["Your opening chain", kind === "play" ? "Go on, or end your turn." : "Nothing more fits."];
  const drawn = frame.phase === "drawn";
  const advice = {
    play: drawn ? "The new tile fits, so play it." : "Choose a tile, then a train.",
    draw: "You cannot play, so draw a tile.",
    pass: drawn ? "The new tile cannot be played." : "You cannot play, and the boneyard is empty.",
  }[kind];
  if (frame.pending_double !== null) return [`Cover the double ${frame.ends[frame.pending_double]}`, advice];
  if (last?.seat === frame.person && last.tile && isDouble(last.tile))
    return ["Play again", `That double needs no cover. ${advice}`];
  return ["Your turn", last ? advice : `${news} ${advice}`.trim()];
}
