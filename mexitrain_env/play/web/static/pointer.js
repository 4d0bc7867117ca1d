// Playing by mouse or touch.

import { commands } from "./commands.js";
import { $ } from "./dom.js";
import { flipTile, moveTile } from "./hand.js";
import { dropTile, pick, playOn, seek, seekBy, step, tryTile } from "./match.js";
import { state } from "./state.js";

let dragged = null;

function onClick(event) {
  const near = (selector) => event.target.closest(selector);
  if (near("[data-seek]")) return seekBy(near("[data-seek]").dataset.seek);
  // The second click of a double click would land on whatever the first one brought up, such as Pass after Draw.
  if (event.detail > 1) return;
  if (near("[data-do]")) return commands[near("[data-do]").dataset.do](near("[data-do]"));
  if (near("[data-move]")) return step(near("[data-move]").dataset.move);
  if (state.picked && near(".train")) return playOn(near(".train").dataset.train);
  if (near(".held")) {
    tryTile(near(".held").dataset.tile);
    const lit = $(".train.target .end");
    lit?.scrollIntoView({ block: "nearest" });
    // A click without a count came from Enter or Space.
    if (event.detail === 0) lit?.focus();
  } else if (state.frame && near(".felt")) {
    pick(null);
  }
}

function onDragStart(event) {
  dragged = event.target.closest?.(".held")?.dataset.tile;
  if (!dragged) return;
  event.dataTransfer.setData("text/plain", dragged);
  pick(dragged);
}

function onDrop(event) {
  if (!dragged) return;
  event.preventDefault();
  const held = event.target.closest(".held");
  if (!held) return dropTile(dragged, event.target.closest(".train")?.dataset.train);
  moveTile(dragged, held.dataset.tile);
  pick(null);
}

function onRightClick(event) {
  const held = event.target.closest(".held");
  if (!held) return;
  event.preventDefault();
  flipTile(held.dataset.tile);
}

export function listenToPointer() {
  document.addEventListener("click", onClick);
  document.addEventListener("dragstart", onDragStart);
  document.addEventListener(
    "dragover",
    (event) => dragged && event.target.closest?.(".held, .felt") && event.preventDefault(),
  );
  document.addEventListener("drop", onDrop);
  document.addEventListener("dragend", () => (dragged = null));
  $("#hand").addEventListener("contextmenu", onRightClick);
  $("#stepper input").addEventListener("input", (event) => seek(Number(event.target.value)));
}
