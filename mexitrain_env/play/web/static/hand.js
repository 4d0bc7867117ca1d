// The person's tiles, in the order and the way up in which they have arranged them.

import { $, el } from "./dom.js";
import { fitHand } from "./fitting.js";
import { recallInBrowser, rememberInBrowser } from "./saved.js";
import { keyOf, tileElement } from "./tiles.js";

const hand = $("#hand");
const buttons = new Map();
let deal = {}; // the match and the engine of the round on show
let arranged = [];

export const buttonOf = (key) => buttons.get(key);

// For each unfinished match and each of its rounds, the tiles as arranged, those already played included.
const savedHands = () => recallInBrowser("hands", {});

function saveHand() {
  const hands = savedHands();
  rememberInBrowser("hands", { ...hands, [deal.game]: { ...hands[deal.game], [deal.engine]: arranged } });
}

export function forgetHand(game) {
  rememberInBrowser("hands", { ...savedHands(), [game]: undefined });
}

export function drawHand({ frame, picked, reviewing }, playable) {
  if (frame.game !== deal.game || frame.engine !== deal.engine) {
    deal = { game: frame.game, engine: frame.engine };
    arranged = savedHands()[deal.game]?.[deal.engine] ?? [];
    buttons.clear();
    hand.replaceChildren();
  }
  const held = frame.hand.map(keyOf);
  const known = arranged.map(keyOf);
  arranged.push(...frame.hand.filter((tile) => !known.includes(keyOf(tile))));
  if (frame.over) forgetHand(frame.game);
  else if (!reviewing && arranged.length > known.length) saveHand();

  for (const [key, button] of buttons) {
    if (held.includes(key)) continue;
    button.remove();
    buttons.delete(key);
  }
  for (const key of held)
    if (!buttons.has(key)) buttons.set(key, el("button.held", { "data-tile": key, draggable: true }));
  lineUp();

  for (const [key, button] of buttons) {
    button.classList.toggle("playable", playable.includes(key));
    button.ariaPressed = key === picked;
    button.ariaLabel = playable.includes(key) ? `${key}, fits` : key;
  }
  hand.classList.toggle("choosing", frame.waiting_for === "person" && !reviewing);
  fitHand(frame.names.length + 1);
  makeTabStop(buttons.get(document.activeElement.dataset?.tile ?? picked ?? playable[0]) ?? hand.firstChild);
}

export function flipTile(key) {
  arranged.find((tile) => keyOf(tile) === key).reverse();
  rearranged(key);
}

/** Put a tile where another one is. */
export function moveTile(key, otherKey) {
  const [from, to] = [key, otherKey].map((wanted) => arranged.findIndex((tile) => keyOf(tile) === wanted));
  if (from < 0 || to < 0) return;
  arranged.splice(to, 0, ...arranged.splice(from, 1));
  rearranged(key);
}

function rearranged(key) {
  saveHand();
  lineUp();
  buttons.get(key).focus();
}

/** Only what has changed is touched, which keeps the focus and a drag alive. */
function lineUp() {
  arranged
    .filter((tile) => buttons.has(keyOf(tile)))
    .forEach((tile, place) => {
      const button = buttons.get(keyOf(tile));
      if (button.lastChild?.textContent !== tile.join("·"))
        button.replaceChildren(tileElement(tile, true), el("small", tile.join("·")));
      if (hand.children[place] !== button) hand.insertBefore(button, hand.children[place] ?? null);
    });
}

/** The whole hand is one stop for the Tab key. The arrows move within it. */
function makeTabStop(stop) {
  for (const button of buttons.values()) button.tabIndex = button === stop ? 0 : -1;
}

hand.addEventListener("focusin", (event) => makeTabStop(event.target));
