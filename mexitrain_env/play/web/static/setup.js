// The form that starts a match or loads a record.

import * as api from "./api.js";
import { $, $$, el } from "./dom.js";
import { recall, remember } from "./saved.js";
import { badge } from "./seats.js";

const dialog = $("#setup");
const form = $("form", dialog);
const fields = form.elements;
const problem = $("#setup-error");
const filePicker = $("#record-file");

/** `begin(frame, loaded)` is called with the match that the form has started. */
export function prepareSetup(options, begin) {
  fields.person.maxLength = options.max_name_length;
  fields.max_pip.append(...options.sets.map((set) => new Option(`Double-${set}`, set, false, set === 12)));
  for (let seat = 1; seat < options.max_players; seat++) {
    fields.players.append(new Option(seat + 1, seat + 1, false, seat + 1 === 4));
    const suggested = options.suggested[(seat - 1) % options.suggested.length];
    const choices = options.rivals.map((name) => new Option(name, name, false, name === suggested));
    $("#seats").append(
      el("label.seat", badge(seat), el("select", { "aria-label": `Rival in seat ${seat + 1}` }, choices)),
    );
  }
  $("#quick-rounds").textContent = `${options.quick_rounds} rounds`;
  fields.person.value = recall("name", "");
  form.addEventListener("input", refresh);
  refresh();

  let starting = false;
  async function start(request, loaded) {
    if (starting) return;
    starting = true;
    try {
      const frame = await request();
      remember("name", fields.person.value);
      dialog.close();
      begin(frame, loaded);
    } catch (error) {
      if (!(error instanceof api.Refusal)) throw error;
      showProblem(error.message);
    } finally {
      starting = false;
    }
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    start(() => api.newGame(seating(), rules(options)), false);
  });
  $("#pick-record").addEventListener("click", () => filePicker.click());
  filePicker.addEventListener("change", async () => {
    await start(() => api.loadRecord(seating(), filePicker.files[0]), true);
    filePicker.value = "";
  });
}

export function openSetup(reason = "") {
  $("#replacing").hidden = !recall("game", "");
  if (!dialog.open) dialog.showModal();
  showProblem(reason);
}

function showProblem(reason) {
  problem.textContent = reason;
  problem.hidden = !reason;
  if (reason) problem.scrollIntoView({ block: "nearest" });
}

function refresh() {
  $("#full-rounds").textContent = `${Number(fields.max_pip.value) + 1} rounds, one for each double`;
  $$("#seats .seat").forEach((label, index) => (label.hidden = index + 1 >= Number(fields.players.value)));
}

function seating() {
  const rivals = $$("#seats .seat:not([hidden]) select").map((select) => select.value);
  return { name: fields.person.value, rivals, replaces: recall("game", "") };
}

function rules(options) {
  return {
    players: Number(fields.players.value),
    max_pip: Number(fields.max_pip.value),
    hand_size: fields.hand_size.value ? Number(fields.hand_size.value) : null,
    rounds: fields.span.value === "quick" ? options.quick_rounds : null,
    ...Object.fromEntries($$("#house-rules input").map((box) => [box.name, box.checked])),
  };
}
