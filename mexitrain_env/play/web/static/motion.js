// Showing a move as it happens. The page is already drawn as it will be: this only adds the motion.

import { rowOf } from "./board.js";
import { $, $$, el } from "./dom.js";
import { buttonOf } from "./hand.js";
import { keyOf, tileBack } from "./tiles.js";
import { call } from "./words.js";

const LONGEST_FLIGHT_MS = 520;
const EASING = "cubic-bezier(.3, .7, .25, 1)";

const calm = matchMedia("(prefers-reduced-motion: reduce)");
const centre = (box) => [box.left + box.width / 2, box.top + box.height / 2];

/** Call this before `frame` is drawn, and what it returns afterwards. */
export function prepareMotion(before, frame, pace) {
  if (before?.game !== frame.game || frame.step !== before.step + 1) return () => {};
  const event = frame.log.at(-1);
  const duration = calm.matches ? 0 : Math.min(pace * 0.7, LONGEST_FLIGHT_MS);
  if (!event) return () => dealHand(duration);
  const plate = $(".plate", rowOf(event.seat));
  const held =
    event.tile && event.seat === frame.person && buttonOf(keyOf(event.tile)).getBoundingClientRect();

  return () => {
    (event.tile ? rowOf(event.train) : plate).scrollIntoView({ block: "nearest" });
    if (event.tile) {
      const laid = $(".strip", rowOf(event.train)).lastChild;
      fly(laid.cloneNode(true), held || plate.getBoundingClientRect(), laid, duration);
    }
    if (frame.boneyard < before.boneyard) {
      const taken =
        event.seat === frame.person &&
        frame.hand.map(keyOf).find((key) => !before.hand.map(keyOf).includes(key));
      const place = taken ? $(".tile", buttonOf(taken)) : $(".back", plate);
      place.scrollIntoView({ block: "nearest" });
      fly(
        taken ? place.cloneNode(true) : tileBack(),
        $("#boneyard .pile").getBoundingClientRect(),
        place,
        duration,
      );
    }
    if (frame.open_trains.length > before.open_trains.length) {
      $(".marker", rowOf(event.seat)).animate(
        { translate: ["60px 0", "0 0"], opacity: [0, 1] },
        { duration, easing: EASING },
      );
    }
    if (pace && call(event)) callOut($(".call", plate), call(event), Math.max(pace * 1.3, 900));
  };
}

/** A copy makes the flight, because the tile's own container would clip it. */
function fly(copy, from, place, duration) {
  if (!duration) return;
  const to = place.getBoundingClientRect();
  const [[fromX, fromY], [toX, toY]] = [centre(from), centre(to)];
  const flier = el(to.width > to.height ? "div.flier.flat" : "div.flier", { "aria-hidden": true }, copy);
  flier.style.setProperty("--half", `${Math.min(to.width, to.height)}px`);
  Object.assign(flier.style, { left: `${to.left}px`, top: `${to.top}px` });
  document.body.append(flier);
  const size = Math.max(1.15, 30 / Math.min(to.width, to.height));
  const path = {
    translate: [`${fromX - toX}px ${fromY - toY}px`, "0 0"],
    rotate: ["-14deg", "0deg"],
    scale: [size, size, 1],
  };
  flier.animate(path, { duration, easing: EASING }).onfinish = () => flier.remove();
  place.animate({ visibility: ["hidden", "hidden"] }, duration);
}

function callOut(bubble, words, duration) {
  bubble.textContent = words;
  bubble.animate({ opacity: [0, 1, 1, 0], offset: [0, 0.1, 0.8, 1] }, duration);
}

export function dealHand(duration = calm.matches ? 0 : LONGEST_FLIGHT_MS) {
  if (!duration) return;
  $$("#hand .held").forEach((button, place) => {
    button.animate(
      { opacity: [0, 1], translate: ["0 -24px", "0 0"] },
      { duration, delay: place * 25, easing: EASING, fill: "backwards" },
    );
  });
}
