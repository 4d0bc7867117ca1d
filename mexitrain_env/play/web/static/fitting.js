// Sizing the tiles so that the whole hand and every train's end are in sight together.

import { $ } from "./dom.js";

// In pixels. A "half" is the side of half a tile.
const SMALLEST_HALF = 20;
const READABLE_HALF = 34;
const LOWEST_TRAIN = 32;
const LOWEST_FELT = 210; // for the hub and the boneyard

const [hand, board, felt] = [$("#hand"), $("#board"), $(".felt")];
const pixels = (style, property) => parseFloat(style.getPropertyValue(property));

/**
 * Choose the largest tiles at which the hand fits its usual room. If those are too small to read, it takes
 * what room the trains can spare. A hand that is too large even for the smallest tiles scrolls.
 */
export function fitHand(trains) {
  hand.style.maxHeight = "";
  const style = getComputedStyle(hand);
  const [across, down, label] = ["column-gap", "row-gap", "--label"].map((name) => pixels(style, name));
  const width = hand.getBoundingClientRect().width - 2 * pixels(style, "padding-left");
  const padding = pixels(style, "padding-top") + pixels(style, "padding-bottom");
  const heightAt = (half) => {
    const rows = Math.ceil(hand.children.length / Math.floor((width + across) / (half + across)));
    return rows * (2 * half + label + down) - down + padding;
  };
  const largestIn = (room, half) => {
    while (half > SMALLEST_HALF && heightAt(half) > room) half--;
    return half;
  };

  const usualRoom = pixels(style, "max-height"); // There is none where the hand stands beside the felt.
  let half = largestIn(usualRoom || hand.clientHeight, pixels(style, "--largest-half"));
  if (usualRoom && half < READABLE_HALF) {
    const forTrains = trains * LOWEST_TRAIN + pixels(getComputedStyle(board), "--beside-trains");
    const spare = felt.clientHeight - Math.max(forTrains, LOWEST_FELT);
    const room = Math.max(usualRoom, hand.clientHeight + spare);
    half = largestIn(room, READABLE_HALF);
    hand.style.maxHeight = `${room}px`;
  }
  hand.style.setProperty("--half", `${half}px`);
  hand.classList.toggle("tiny", half < 28);
}

/** With too little height for a double laid across each track, the trains close up. */
export function fitBoard() {
  const style = getComputedStyle(board);
  const each = (felt.clientHeight - pixels(style, "--beside-trains")) / pixels(style, "--trains");
  board.classList.toggle("tight", each < pixels(style, "--roomy-train"));
}

/** An open summary that is too tall for the screen closes up, so that it shows every seat. */
export function fitSummary() {
  const summary = $("#summary");
  summary.classList.remove("compact");
  summary.classList.toggle("compact", summary.scrollHeight > summary.clientHeight);
}
