// The standings, the rules, the log, the score sheet and the summaries.

import { $, $$, commandButton, el } from "./dom.js";
import { badge, inSeatColour } from "./seats.js";
import { state } from "./state.js";
import { keyOf, tileChip, tileElement } from "./tiles.js";
import { basicRules, count, deed, matchResult, roundName, roundResult, sentence, whyBlocked } from "./words.js";

const bestFirst = (frame, scores) => [...frame.names.keys()].sort((a, b) => scores[a] - scores[b]);
const nameOf = (frame, seat) => el("bdi.name", frame.names[seat]);

export function drawPanels(frame) {
  $("#round").textContent = roundName(frame);
  $("#standings").replaceChildren(
    ...bestFirst(frame, frame.totals).map((seat) =>
      el(
        seat === frame.person ? "li.own" : "li",
        badge(seat),
        nameOf(frame, seat),
        el("b", frame.totals[seat]),
      ),
    ),
  );
  drawRules(frame);
  drawLog($("aside .log"), frame);
  const last = frame.log.at(-1);
  $("#spoken").textContent = last ? sentence(frame, last) : (frame.deal ?? "");
}

function drawRules({ rules, engines }) {
  const on = state.options.rules.filter(({ name }) => rules[name]);
  const each = `${count(rules.hand_size, "tile")} each`;
  const size = [`Double-${rules.max_pip}`, each, count(engines.length, "round")];
  $("#rules-on").textContent = on.map(({ title }) => title).join(" · ");
  $("#rules .eyebrow").textContent = size.join(" · ");
  $("#rules .none").hidden = on.length > 0;
  const terms = (pairs) => pairs.flatMap(([title, text]) => [el("dt", title), el("dd", text)]);
  $("#basic-rules").replaceChildren(...terms(Object.entries(basicRules(rules))));
  $("#extra-rules").replaceChildren(...terms(on.map(({ title, help }) => [title, help])));
}

/** Newest first, down to the draw for the engine if there was one. Only the entries that are new are made. */
export function drawLog(log, frame) {
  const round = JSON.stringify([frame.game, frame.engine, frame.names]);
  const deal = frame.engine_draws.some(Boolean) ? [el("li.deal", frame.deal)] : [];
  if (log.dataset.round !== round) log.replaceChildren(...deal);
  log.dataset.round = round;
  while (log.children.length > frame.log.length + deal.length) log.firstChild.remove();
  for (const event of frame.log.slice(log.children.length - deal.length)) {
    log.prepend(inSeatColour(el("li", nameOf(frame, event.seat), deed(frame, event, tileChip)), event.seat));
  }
}

export function drawScoreSheet(frame) {
  const seats = [...frame.names.keys()];
  const cells = (scores) =>
    seats.map((seat) => el(scores && scores[seat] === Math.min(...scores) ? "td.low" : "td", scores?.[seat]));
  const rounds = frame.engines.map((engine, index) =>
    el(
      engine === frame.engine ? "tr.now" : "tr",
      el("th", { scope: "row" }, tileChip([engine, engine])),
      cells(frame.scores[index]),
    ),
  );
  const heads = seats.map((seat) => el("th", { scope: "col" }, badge(seat), nameOf(frame, seat)));
  const totals = el("tr", el("th", { scope: "row" }, "Total"), cells(frame.totals));
  $("#scores .aside").hidden = !frame.rules.double_blank_50;
  $("#scores .paper").replaceChildren(
    el("table", el("thead", el("tr", el("th", "Engine"), heads)), el("tbody", rounds), el("tfoot", totals)),
  );
}

function leftInHand({ hands, rules }, seat) {
  if (!hands[seat].length) return "no tiles left";
  const hasBlank = rules.double_blank_50 && hands[seat].some((tile) => keyOf(tile) === "0-0");
  return [
    ...hands[seat].map((tile) => tileElement(tile, true)),
    hasBlank && el("span.penalty", "The double blank counts 50."),
  ];
}

export function drawSummary(frame) {
  const dialog = $("#summary");
  const { over } = frame;
  const scores = frame.scores.at(-1);
  dialog.classList.toggle("match", over);
  $(".eyebrow", dialog).textContent = over ? `${roundName(frame)}: ${roundResult(frame)}` : roundName(frame);
  $("h2", dialog).textContent = over ? matchResult(frame) : roundResult(frame);
  $(".why", dialog).textContent = whyBlocked(frame);

  const ranked = over ? frame.totals : scores;
  const results = bestFirst(frame, ranked).map((seat) =>
    el(
      ranked[seat] === Math.min(...ranked) ? "li.best" : "li",
      el("span.who", badge(seat), nameOf(frame, seat)),
      el("span.left", leftInHand(frame, seat)),
      el("span.points", `+${scores[seat]}`),
      el("span.total", frame.totals[seat]),
    ),
  );
  const heading = el(
    "li.heading",
    el("span.who"),
    el("span.left", "Left in hand"),
    el("span.points", "Round"),
    el("span.total", "Total"),
  );
  $(".results", dialog).replaceChildren(heading, ...results);

  const next = over
    ? [
        commandButton("download", "Download"),
        commandButton("review", "Step through"),
        commandButton("setup", "New match", "primary"),
      ]
    : [commandButton("deal", "Next round", "primary")];
  $(".buttons", dialog).replaceChildren(
    commandButton("close", "See the table", "quiet"),
    commandButton("scores", "Score sheet"),
    ...next,
  );
  $$("button", dialog).at(-1).autofocus = true;
}
