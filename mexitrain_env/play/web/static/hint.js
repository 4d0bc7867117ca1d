// The hint: each legal move with its figure, and what the figures mean.

import { $, el, replaceIfChanged } from "./dom.js";
import { recall } from "./saved.js";
import { badge } from "./seats.js";
import { botNamed, state } from "./state.js";
import { tileChip } from "./tiles.js";
import { actionLabel, trainName } from "./words.js";

const DEFAULT_ADVISER = "champion";

export const adviser = () => botNamed(recall("adviser"))?.name ?? DEFAULT_ADVISER;

export function drawHint({ frame, hint }) {
  $("#hint").hidden = !hint;
  if (!hint) return;
  replaceIfChanged(
    $("#adviser"),
    state.options.rivals.map(({ name, title }) => new Option(title, name)),
  );
  $("#adviser").value = adviser();
  replaceIfChanged($("#hints"), hint.moves?.map((move) => hintItem(frame, move)) ?? []);
  $("#hint .meaning").textContent = hint.meaning;
  $("#hint .belief").textContent = hint.belief ?? "";
}

function hintItem(frame, { move, kind, tile, train, figure }) {
  const what = tile
    ? [tileChip(tile), badge(train), el("span.where", trainName(frame, train).replace(/^the /, ""))]
    : [actionLabel(frame, kind)];
  return el("li", el("button", { "data-move": move, title: "Make this move" }, what, el("b", figure)));
}
