// What surrounds the hand: the prompt, the buttons, the hint and the stepper.

import { $, el } from "./dom.js";
import { badge } from "./seats.js";
import { tileChip } from "./tiles.js";
import { actionLabel, prompt, trainName } from "./words.js";

export const commandButton = (command, label, style = "plain") =>
  el(`button.${style}`, { "data-do": command }, label);

export function drawRack(state) {
  const { frame, hints, reviewing } = state;
  const [headline, advice] = prompt(state);
  $("#prompt").replaceChildren(el("b", headline), " ", el("span", advice));
  $("#rack").dataset.waitingFor = reviewing ? "review" : frame.waiting_for;
  $("#rack").dataset.step = frame.step;
  $("#rack").classList.toggle("urgent", frame.pending_double !== null);
  replaceIfChanged($("#actions"), actions(state));

  $("#hints").hidden = !hints;
  replaceIfChanged($("#hints"), hints?.map((hint) => hintItem(frame, hint)) ?? []);

  $("#stepper").hidden = !reviewing;
  Object.assign($("#stepper input"), { max: frame.latest, value: frame.step });
}

function actions({ frame, reviewing }) {
  if (reviewing)
    return [commandButton("review", frame.waiting_for === "nobody" ? "Done" : "Play on", "primary")];
  if (frame.waiting_for === "deal")
    return [commandButton("summary", "Summary"), commandButton("deal", "Next round", "primary")];
  if (frame.waiting_for === "nobody")
    return [commandButton("summary", "Summary"), commandButton("setup", "New match", "primary")];
  const hint = commandButton("hint", "Hint");
  hint.disabled = frame.waiting_for !== "person";
  const spoken = frame.legal
    .filter((move) => !move.tile)
    .map(({ kind, move }) => {
      const style = frame.legal.length === 1 || kind === "knock" ? "primary" : "plain";
      return el(`button.${style}`, { "data-move": move }, actionLabel(frame, kind));
    });
  return [...spoken, hint];
}

function hintItem(frame, { move, kind, tile, train, share }) {
  const what = tile
    ? [tileChip(tile), badge(train), el("span.where", trainName(frame, train).replace(/^the /, ""))]
    : [actionLabel(frame, kind)];
  const percent = Math.round(share * 100);
  const button = el(
    "button",
    { "data-move": move, title: "Make this move" },
    what,
    el("b", percent ? `${percent}%` : "<1%"),
  );
  button.style.setProperty("--share", `${percent}%`);
  return el("li", button);
}

/** A button that stays the same keeps the focus. */
function replaceIfChanged(parent, children) {
  const same =
    children.length === parent.children.length &&
    children.every((child, place) => child.isEqualNode(parent.children[place]));
  if (!same) parent.replaceChildren(...children);
}
