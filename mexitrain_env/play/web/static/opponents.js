// Choosing opponents: the lists of bots, how strong each is, and the dialog that changes them during a match.

import * as api from "./api.js";
import { $, $$, el, openDialog } from "./dom.js";
import { send, showProblem } from "./forms.js";
import { badge } from "./seats.js";
import { state } from "./state.js";
import { whyVacant } from "./words.js";

const dialog = $("#rivals");

export const botOptions = (chosen) =>
  state.options.rivals.map(
    ({ name, title, level }) => new Option(`${title} · ${level}`, name, false, name === chosen),
  );

/** Ask again what is on offer, which a restart may have changed. It says whether it has. */
export async function refreshOptions() {
  const before = JSON.stringify(state.options);
  state.options = await api.options();
  if (JSON.stringify(state.options) === before) return false;
  for (const ladder of $$(".ladder")) {
    const rows = state.options.rivals.flatMap(({ title, level, about }) => [
      el("dt", el("bdi", title), el("small", level)),
      el("dd", about),
    ]);
    ladder.replaceChildren(el("p.aside", state.options.strength_basis), el("dl", rows));
  }
  document.dispatchEvent(new Event("offerchanged"));
  return true;
}

export function openOpponents() {
  drawSeats();
  showProblem(dialog);
  openDialog(dialog);
  refreshOptions().then(
    (changed) => changed && drawSeats(),
    () => {},
  );
}

function drawSeats() {
  const { names, rivals, vacancies } = state.frame;
  const rows = [...names.keys()]
    .filter((seat) => rivals[seat] !== null)
    .map((seat) => {
      const choices = vacancies[seat]
        ? [new Option("Choose…", ""), ...botOptions()]
        : botOptions(rivals[seat]);
      const attributes = { "data-seat": seat, "aria-label": `Who plays seat ${seat + 1}`, required: "" };
      return el("label.seat", badge(seat), el("select", attributes, choices));
    });
  $(".seats", dialog).replaceChildren(...rows);
  const reasons = whyVacant(state.frame);
  $(".vacancies", dialog).textContent =
    reasons &&
    `${reasons} Choose who plays instead, or restart the server with that --rival. The match is kept.`;
}

/** `changed(frame)` is called with the match under its new opponents. */
export function prepareOpponents(changed) {
  $("form", dialog).addEventListener("submit", (event) => {
    event.preventDefault();
    const { frame } = state;
    const rivals = frame.rivals.map((rival, seat) => {
      const chosen = $(`select[data-seat="${seat}"]`, dialog)?.value ?? null;
      return chosen === rival && !frame.vacancies[seat] ? null : chosen;
    });
    send(dialog, () => api.changeOpponents(frame, rivals), changed);
  });
}
