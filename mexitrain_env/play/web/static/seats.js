// Each seat's colour and badge.

import { el } from "./dom.js";

export function inSeatColour(element, seat) {
  element.style.setProperty("--seat", `var(--seat-${seat})`);
  return element;
}

/** It shows the key that plays on that train. */
export function badge(seat) {
  return inSeatColour(el("span.badge", { "aria-hidden": true }, seat === "m" ? "M" : seat + 1), seat);
}
