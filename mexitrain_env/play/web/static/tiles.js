// Domino faces. A tile is a pair of numbers: the first is on the left, or on top.

import { $, el, sprite, svg } from "./dom.js";

// Each number's pips, row by row, on an upright tile.
// prettier-ignore
const FACES = [
  ".", "o", "..o ... o..", "..o .o. o..", "o.o ... o.o", "o.o .o. o.o",
  "o.o o.o o.o", "o.o ooo o.o", "ooo o.o ooo", "ooo ooo ooo",
  "ooo o.o o.o ooo", "ooo ooo o.o ooo", "ooo ooo ooo ooo",
  "oooo o..o ooo oooo", "oooo ooo ooo oooo", "oooo oooo ooo oooo", "oooo oooo oooo oooo",
  "oooo ooooo oooo oooo", "oooo ooooo ooooo oooo",
];

let colours = [];

export function prepareFaces(pipColours) {
  colours = pipColours.map((channels) => `rgb(${channels})`);
  $("#sprites").append(...FACES.map(faceSymbol));
}

function faceSymbol(face, number) {
  const rows = face.split(" ");
  const across = Math.max(...rows.map((row) => row.length));
  const radius = number < 10 ? 10 : [7.8, 7.4, 6.2][across - 3];
  const reach = number < 10 ? 25 : 29;
  const spread = (index, count, half) => 50 + (count > 1 ? half * ((2 * index) / (count - 1) - 1) : 0);
  const pips = rows.flatMap((row, down) =>
    [...row].map((mark, along) => {
      const centre = {
        cx: spread(along, row.length, row.length < 4 ? 25 : reach),
        cy: spread(down, rows.length, reach),
      };
      return mark === "o" && svg("circle", { ...centre, r: radius });
    }),
  );
  return svg("symbol", { id: `pips-${number}`, viewBox: "0 0 100 100" }, pips);
}

/** The same for a tile either way round. */
export const keyOf = ([a, b]) => `${Math.max(a, b)}-${Math.min(a, b)}`;
export const isDouble = ([a, b]) => a === b;

export function coloured(element, number) {
  element.style.setProperty("--pip", colours[number]);
  return element;
}

function withHalves(kind, tile, face) {
  const halves = tile.map((number) =>
    coloured(el("span.half", face(number), el("span.numeral", number)), number),
  );
  return el(kind, { role: "img", "aria-label": tile.join("-") }, halves);
}

export const tileElement = (tile, upright = false) =>
  withHalves(upright ? "span.tile.upright" : "span.tile", tile, (number) => sprite(`pips-${number}`, "pips"));

export const tileBack = () => el("span.tile.back");

/** A tile small enough for a line of text, so in numerals alone. */
export const tileChip = (tile) => withHalves("span.tile.chip", tile, () => null);
