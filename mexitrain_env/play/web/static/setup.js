// The form that starts a match or loads a record.

import * as api from "./api.js";
import { $, $$, el, openDialog } from "./dom.js";
import { send, showProblem } from "./forms.js";
import { refreshOptions, rivalOptions } from "./rivals.js";
import { recall, remember } from "./saved.js";
import { badge } from "./seats.js";
import { rivalNamed, state } from "./state.js";

const dialog = $("#setup");
const form = $("form", dialog);
const fields = form.elements;
const filePicker = $("#record-file");

const boxes = () => $$("#house-rules input");

/** `begin(frame, loaded)` is called with the match that the form has started. */
export function prepareSetup(begin) {
  const { options } = state;
  fields.person.maxLength = options.max_name_length;
  fields.person.value = recall("name", "");
  fields.max_pip.append(...options.sets.map((set) => new Option(`Double-${set}`, set, false, set === 12)));
  for (let players = 2; players <= options.max_players; players++)
    fields.players.append(new Option(players, players, false, players === 4));
  $("#quick-rounds").textContent = `${options.quick_rounds} rounds`;
  $("#house-rules").append(...options.rules.map(ruleBox));
  $("#presets").append(...options.presets.map(presetButton));
  drawSeats();
  document.addEventListener("offerchanged", drawSeats);
  document.addEventListener("frameshown", drawReplacing);
  form.addEventListener("input", drawChoices);

  const start = (request, loaded) =>
    send(dialog, request, (frame) => {
      remember("name", fields.person.value);
      begin(frame, loaded);
    });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    start(() => api.newGame(seating(), rules()), false);
  });
  $("#pick-record").addEventListener("click", () => filePicker.click());
  filePicker.addEventListener("change", async () => {
    await start(() => api.loadRecord(seating(), filePicker.files[0]), true);
    filePicker.value = "";
  });
}

export function openSetup(reason = "") {
  drawReplacing();
  showProblem(dialog, reason);
  openDialog(dialog);
  refreshOptions().catch(() => {}); // Deal will say if the server is silent.
}

function ruleBox({ name, title, help }) {
  return el("label", el("input", { type: "checkbox", name }), el("b", title), el("small", help));
}

function presetButton({ title, rules }) {
  const button = el("button", { type: "button" }, title);
  button.addEventListener("click", () => {
    for (const box of boxes()) box.checked = rules.includes(box.name);
    drawChoices();
  });
  return button;
}

function drawSeats() {
  const { max_players, suggested } = state.options;
  const before = $$("#seats select").map((select) => select.value);
  const seats = Array.from({ length: max_players - 1 }, (_, place) => {
    const chosen = rivalNamed(before[place]) ? before[place] : suggested[place % suggested.length];
    const select = el("select", { "aria-label": `Rival in seat ${place + 2}` }, rivalOptions(chosen));
    return el("label.seat", badge(place + 1), select);
  });
  $("#seats").replaceChildren(...seats);
  drawChoices();
}

function drawChoices() {
  $("#full-rounds").textContent = `${Number(fields.max_pip.value) + 1} rounds, one for each double`;
  $$("#seats .seat").forEach((label, index) => (label.hidden = index + 1 >= Number(fields.players.value)));
  $$("#presets button").forEach((button, place) => {
    const { rules } = state.options.presets[place];
    button.ariaPressed = boxes().every((box) => box.checked === rules.includes(box.name));
  });
}

function drawReplacing() {
  const { frame } = state;
  $("#replacing").hidden = !frame;
  $("#replacing span").textContent =
    frame?.waiting_for === "nobody" ? "The match in this tab has ended." : "This ends the match in this tab.";
}

function seating() {
  const rivals = $$("#seats .seat:not([hidden]) select").map((select) => select.value);
  return { name: fields.person.value, rivals, replaces: state.frame?.game ?? "" };
}

function rules() {
  return {
    players: Number(fields.players.value),
    max_pip: Number(fields.max_pip.value),
    hand_size: fields.hand_size.value ? Number(fields.hand_size.value) : null,
    rounds: fields.span.value === "quick" ? state.options.quick_rounds : null,
    ...Object.fromEntries(boxes().map((box) => [box.name, box.checked])),
  };
}
