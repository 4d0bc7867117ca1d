// Playing by keyboard. Enter and Space need nothing here: every control is a button.

import { commands } from "./commands.js";
import { $, $$ } from "./dom.js";
import { focusNextThing } from "./focus.js";
import { buttonOf, flipTile, moveTile } from "./hand.js";
import { pick, playOn, seekBy, step, tryTile } from "./match.js";
import { state } from "./state.js";

const ANY_TIME = { n: "setup", "?": "menu" };
const IN_A_MATCH = { h: "hint", s: "scores", l: "log", r: "review", t: "unfold", i: "rules" };
const MOVES = { d: "draw", p: "pass", k: "knock" };
const ARROWS = { arrowleft: -1, arrowup: -1, arrowright: 1, arrowdown: 1 };
const SEEKS = { home: "first", arrowleft: "back", arrowright: "on", end: "last" };

let usingKeyboard = false;

function onKey(event) {
  usingKeyboard = true;
  const key = event.key?.toLowerCase();
  // A key that is held down must not go on to make the next move as well.
  if (event.repeat && (key === "enter" || key in MOVES)) return event.preventDefault();
  if (event.ctrlKey || event.metaKey || event.altKey || $("dialog[open]")) return;
  // Inside a form control, every key but the one that closes the hint belongs to the control.
  const action =
    key === "escape" && state.hint
      ? commands.closeHint
      : !event.target.matches("input, select, textarea") && actionFor(key, event.shiftKey);
  if (!action) return;
  event.preventDefault();
  action();
}

function actionFor(key, shift) {
  if (key in ANY_TIME) return commands[ANY_TIME[key]];
  if (!state.frame) return null;
  if (key in IN_A_MATCH) return commands[IN_A_MATCH[key]];
  if (key === "escape" && !$("#notice").hidden && !state.picked) return commands.closeNotice;
  if (state.reviewing) return key === "escape" ? commands.review : key in SEEKS && (() => seekBy(SEEKS[key]));

  const focused = document.activeElement;
  const tile = focused.dataset?.tile;
  if (key in MOVES)
    return state.frame.legal.some(({ move }) => move === MOVES[key]) && (() => step(MOVES[key]));
  if (/^[1-8m]$/.test(key)) {
    return () => {
      if (tile && tile !== state.picked) tryTile(tile);
      playOn(key === "m" ? key : String(key - 1));
    };
  }
  if (key === "escape" && state.picked) {
    return () => {
      buttonOf(state.picked).focus();
      pick(null);
    };
  }
  if (key === "f" && tile) return () => flipTile(tile);
  if (!(key in ARROWS) || focused.matches(".log")) return null;
  if (shift && tile) return () => moveTile(tile, neighbour($$(".held"), ARROWS[key]).dataset.tile);
  const vertical = key === "arrowup" || key === "arrowdown";
  const group = focused.closest("#hints")
    ? "#hints button"
    : state.picked
      ? ".train.target .end"
      : vertical
        ? ".held.playable"
        : ".held";
  return () => neighbour($$(group), ARROWS[key])?.focus();
}

/** The next of a group after the one in focus, round and round. */
function neighbour(group, way) {
  const place = group.indexOf(document.activeElement);
  return place < 0 ? group[0] : group[(place + way + group.length) % group.length];
}

/** The focus follows the match when there is something to do. Until then, tiles can be arranged in peace. */
function onFrameShown() {
  const mayMove = usingKeyboard || document.activeElement.closest("#rack");
  if (mayMove && !state.reviewing && state.frame.waiting_for !== "rival") focusNextThing();
}

export function listenToKeyboard() {
  document.addEventListener("keydown", onKey);
  document.addEventListener("pointerdown", () => (usingKeyboard = false));
  document.addEventListener("frameshown", onFrameShown);
}
