// The form that starts a match or loads a record.

import * as api from "./api.js";
import { $, $$, el, openDialog, replaceIfChanged } from "./dom.js";
import { send, showProblem } from "./forms.js";
import { botOptions, refreshOptions } from "./opponents.js";
import { recall, remember } from "./saved.js";
import { badge } from "./seats.js";
import { botNamed, state } from "./state.js";
import { count, listed } from "./words.js";

const dialog = $("#setup");
const form = $("form", dialog);
const fields = form.elements;
const filePicker = $("#record-file");
let showsMistake = false; // The error on show is the form's own, and goes only when it is mended.

const boxes = () => $$("#house-rules input");
const chosenBots = () => $$("#seats .seat:not([hidden]) select").map((select) => select.value);
const usualHandSize = ({ max_pip, players }) => state.options.usual_hand_sizes[max_pip][players];

/** `begin(frame, loaded)` is called with the match that the form has started. */
export function prepareSetup(begin) {
  const { options } = state;
  fields.person.maxLength = options.max_name_length;
  fields.person.value = recall("name", "");
  for (const set of Object.keys(options.usual_hand_sizes))
    fields.max_pip.append(new Option(`Double-${set}`, set, false, set === "12"));
  for (let players = 2; players <= options.max_players; players++)
    fields.players.append(new Option(players, players, false, players === 4));
  $("#house-rules").append(...options.rules.map(ruleBox));
  $("#presets").append(...options.presets.map(presetButton));
  drawSeats();
  const recorded = options.suggested.map((name) => botNamed(name).recorded_rules).filter(Boolean);
  if (new Set(recorded.map(meaningOf)).size === 1) fillIn(recorded[0]);

  document.addEventListener("offerchanged", drawSeats);
  form.addEventListener("input", changed);
  $("#recorded").addEventListener("click", ({ target }) => {
    if (!target.dataset.bot) return;
    fillIn(botNamed(target.dataset.bot).recorded_rules);
    $(".primary", form).focus();
  });

  const start = (request, loaded) => {
    showsMistake = false;
    return send(dialog, request, (frame) => {
      remember("name", fields.person.value);
      begin(frame, loaded);
    });
  };
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    showsMistake = true;
    changed();
    if (!showsMistake) start(() => api.newGame(seating(), rules()), false);
  });
  $("#pick-record").addEventListener("click", () => filePicker.click());
  filePicker.addEventListener("change", async () => {
    await start(() => api.loadRecord(seating(), filePicker.files[0]), true);
    filePicker.value = "";
  });
}

export function openSetup(reason = "") {
  showsMistake = false;
  showProblem(dialog, reason);
  $("#kept").hidden = true;
  openDialog(dialog);
  refreshOptions().catch(() => {}); // Deal will say if the server is silent.
  api.unfinished().then(drawKept, () => {});
}

function drawKept({ length }) {
  $("#kept").hidden = !length;
  $("#kept button").textContent = `Unfinished matches (${length})`;
}

function ruleBox({ name, title, help }) {
  const notes = [el("small", help), el("small.conflict")];
  return el("label", el("input", { type: "checkbox", name, "aria-label": title }), el("b", title), notes);
}

function presetButton({ title, rules }) {
  const button = el("button", { type: "button" }, title);
  button.addEventListener("click", () => {
    for (const box of boxes()) box.checked = rules.includes(box.name);
    changed();
  });
  return button;
}

function drawSeats() {
  const { max_players, suggested } = state.options;
  const before = $$("#seats select").map((select) => select.value);
  const seats = Array.from({ length: max_players - 1 }, (_, place) => {
    const chosen = botNamed(before[place]) ? before[place] : suggested[place % suggested.length];
    const select = el("select", { "aria-label": `Rival in seat ${place + 2}` }, botOptions(chosen));
    return el("label.seat", badge(place + 1), select);
  });
  $("#seats").replaceChildren(...seats);
  drawChoices();
}

function changed() {
  drawChoices();
  const reason = showsMistake ? mistake() : "";
  showsMistake = Boolean(reason);
  showProblem(dialog, reason);
}

function drawChoices() {
  const chosen = rules();
  $("#full-rounds").textContent = `${chosen.max_pip + 1} rounds, one for each double`;
  $("#quick-rounds").textContent = `${Math.min(state.options.quick_rounds, chosen.max_pip + 1)} rounds`;
  fields.hand_size.placeholder = usualHandSize(chosen) ?? "";
  $$("#seats .seat").forEach((label, index) => (label.hidden = index + 1 >= chosen.players));
  $$("#presets button").forEach((button, place) => {
    const { rules } = state.options.presets[place];
    button.ariaPressed = boxes().every((box) => box.checked === rules.includes(box.name));
  });
  for (const { name, conflicts } of state.options.rules) {
    const against = state.options.rules.filter((rule) => conflicts.includes(rule.name) && chosen[rule.name]);
    fields[name].disabled = against.length > 0;
    $(".conflict", fields[name].parentNode).textContent = against.length
      ? `Not with ${listed(against.map(({ title }) => title))}.`
      : "";
  }
  const trained = [...new Set(chosenBots())].map(botNamed).filter((bot) => bot.recorded_rules);
  replaceIfChanged($("#recorded"), trained.map(recordedRulesNote));
}

function recordedRulesNote({ name, title, recorded_rules }) {
  if (meaningOf(recorded_rules) === meaningOf(rules()))
    return el("p.aside", "These are the rules that ", el("bdi", title), " was trained under.");
  const use = el("button.link", { type: "button", "data-bot": name }, "Use its rules");
  return el("p.aside", el("bdi", title), " was trained under other rules. ", use);
}

/** It is equal for two ways of writing the same rules. */
function meaningOf(rules) {
  const { players, max_pip, hand_size, rounds } = rules;
  const switches = state.options.rules.map(({ name }) => Boolean(rules[name]));
  return String([players, max_pip, hand_size ?? usualHandSize(rules), rounds ?? max_pip + 1, switches]);
}

function fillIn(rules) {
  for (const name of ["players", "max_pip", "hand_size"]) fields[name].value = rules[name] ?? "";
  for (const box of boxes()) box.checked = Boolean(rules[box.name]);
  const rounds = rules.rounds ?? rules.max_pip + 1;
  const span = { [state.options.quick_rounds]: "quick", [rules.max_pip + 1]: "full" }[rounds];
  $("#other-length").hidden = Boolean(span);
  $("#other-length input").value = rounds;
  $("#other-length small").textContent = count(rounds, "round");
  fields.span.value = span ?? rounds;
  changed();
}

/** What is wrong with the choices, in the form's own words, or "". */
function mistake() {
  const chosen = rules();
  const { players, max_pip, hand_size, dealt_engine } = chosen;
  const least = dealt_engine ? 2 : 1;
  const most = Math.floor((((max_pip + 1) * (max_pip + 2)) / 2 - 1) / players);
  const table = `${players} players with a double-${max_pip} set${dealt_engine ? " and Dealt engine" : ""}`;
  if (most < least) return `There are too few tiles for ${table}. Choose fewer Players, or a larger Set.`;
  const size = fields.hand_size.validity.badInput ? NaN : (hand_size ?? usualHandSize(chosen));
  if (Number.isInteger(size) && size >= least && size <= most) return "";
  return `Tiles each needs a whole number from ${least} to ${most} for ${table}.`;
}

const seating = () => ({ name: fields.person.value, rivals: chosenBots() });

function rules() {
  const [max_pip, span] = [Number(fields.max_pip.value), fields.span.value];
  const rounds = span === "quick" ? state.options.quick_rounds : span;
  return {
    players: Number(fields.players.value),
    max_pip,
    hand_size: fields.hand_size.value ? Number(fields.hand_size.value) : null,
    rounds: span === "full" ? null : Math.min(rounds, max_pip + 1),
    ...Object.fromEntries(boxes().map((box) => [box.name, box.checked])),
  };
}
