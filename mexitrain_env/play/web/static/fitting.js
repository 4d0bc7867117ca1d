// Sizing the tiles so that the whole hand and every train's end are in sight together.

import { $ } from "./dom.js";

const SMALLEST_HALF = 20;

const [hand, board, felt] = [$("#hand"), $("#board"), $(".felt")];
const pixels = (style, property) => parseFloat(style.getPropertyValue(property));

/** The largest tiles at which the hand fits its room. One too large even for the smallest scrolls. */
export function fitHand() {
  const style = getComputedStyle(hand);
  const [across, down, label] = ["column-gap", "row-gap", "--label"].map((name) => pixels(style, name));
  const width = hand.getBoundingClientRect().width - 2 * pixels(style, "padding-left");
  const room = pixels(style, "max-height") || hand.clientHeight;
  const height = room - pixels(style, "padding-top") - pixels(style, "padding-bottom");
  const heightAt = (half) => {
    const rows = Math.ceil(hand.children.length / Math.floor((width + across) / (half + across)));
    return rows * (2 * half + label + down) - down;
  };
  let half = pixels(style, "--largest-half");
  while (half > SMALLEST_HALF && heightAt(half) > height) half--;
  hand.style.setProperty("--half", `${half}px`);
  hand.classList.toggle("tiny", half < 28);
}

/** With too little height for a double laid across each track, the trains close up. */
export function fitBoard() {
  const style = getComputedStyle(board);
  const each = (felt.clientHeight - pixels(style, "--beside-trains")) / pixels(style, "--trains");
  board.classList.toggle("tight", each < pixels(style, "--roomy-train"));
}
