// What surrounds the hand: the prompt, the buttons and the stepper.

import { $, commandButton, el, replaceIfChanged } from "./dom.js";
import { actionLabel, prompt } from "./words.js";

export function drawRack(state) {
  const { frame, reviewing, refusal } = state;
  const [headline, advice] = prompt(state);
  $("#prompt").replaceChildren(el("b", headline), " ", el("span", advice));
  $("#rack").dataset.waitingFor = reviewing ? "review" : frame.waiting_for;
  $("#rack").dataset.step = frame.step;
  $("#rack").classList.toggle("urgent", frame.pending_double !== null || refusal !== null);
  replaceIfChanged($("#actions"), reviewing ? [] : actions(frame));

  $("#stepper").hidden = !reviewing;
  $("#stepper .primary").textContent = frame.waiting_for === "nobody" ? "Done" : "Play on";
  Object.assign($("#stepper input"), { max: frame.latest, value: frame.step });
}

function actions(frame) {
  if (frame.waiting_for === "seating") return [commandButton("rivals", "Choose rivals", "primary")];
  if (frame.waiting_for === "deal")
    return [commandButton("summary", "Summary"), commandButton("deal", "Next round", "primary")];
  if (frame.over)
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
