// Everything that the table says about a frame.

import { isDouble } from "./tiles.js";

export const PERSON = 0;

export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
export const listed = (names) => new Intl.ListFormat("en-GB").format(names);

export function trainName(frame, train, mover = PERSON) {
  if (train === "m") return "the Mexican train";
  if (train === PERSON) return "your train";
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

/** A headline, and what to do about it. */
export function prompt({ frame, picked, reviewing }) {
  const last = frame.log.at(-1);
  if (reviewing)
    return [`Step ${frame.step} of ${frame.latest}`, last ? `${sentence(frame, last)}.` : "The deal."];
  if (frame.waiting_for === "nobody") return [matchResult(frame), ""];
  if (frame.waiting_for === "deal") return [roundResult(frame), ""];
  if (frame.waiting_for === "rival")
    return [`${frame.names[frame.to_move]} to play`, last ? `${sentence(frame, last)}.` : ""];
  if (picked) return [`Play the ${picked}`, "Choose a lit train."];
  if (frame.phase === "knock")
    return ["One tile left", frame.boneyard ? "Knock, or take a penalty tile." : "Knock, or stay silent."];
  const kind = frame.legal.some((move) => move.tile) ? "play" : frame.legal[0].kind;
  if (frame.phase === "chain")
    return ["Your opening chain", kind === "play" ? "Go on, or end your turn." : "Nothing more fits."];
  const drawn = frame.phase === "drawn";
  const advice = {
    play: drawn ? "The new tile fits, so play it." : "Choose a tile, then a train.",
    draw: "Nothing fits, so draw a tile.",
    pass: drawn ? "The new tile does not fit." : "Nothing fits, and the boneyard is empty.",
  }[kind];
  if (frame.pending_double !== null) return [`Cover the double ${frame.ends[frame.pending_double]}`, advice];
  if (last?.seat === PERSON && last.tile && isDouble(last.tile))
    return ["Play again", `That double is dead, and needs no cover. ${advice}`];
  return ["Your turn", advice];
}
