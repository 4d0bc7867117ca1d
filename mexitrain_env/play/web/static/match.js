// The match on the table. The server holds the game; the page shows one frame of it and asks for the next.

import * as api from "./api.js";
import { drawBoard } from "./board.js";
import { $ } from "./dom.js";
import { drawHand } from "./hand.js";
import { dealHand, prepareMotion } from "./motion.js";
import { drawPanels, drawSummary } from "./panels.js";
import { drawRack } from "./rack.js";
import { recall, remember } from "./saved.js";
import { openSetup } from "./setup.js";
import { keyOf } from "./tiles.js";

export const DEFAULT_PACE_MS = 900;
const NOTICE_MS = 6000;

export const state = { frame: null, picked: null, hints: null, reviewing: false };

let newestRequest = 0;
let stepping = false;
let nextStepTimer;
let noticeTimer;

const pace = () => Number(recall("pace", DEFAULT_PACE_MS));
const plays = () => (state.reviewing ? [] : state.frame.legal.filter((move) => move.tile));
const playsOfPicked = () => plays().filter((play) => keyOf(play.tile) === state.picked);

export function begin(frame, loaded) {
  remember("game", frame.game);
  newestRequest++;
  state.reviewing = loaded;
  show(frame);
  if (pace()) dealHand();
}

/** Show the latest step of this browser's match, which another tab may have moved on or replaced. */
export async function refresh() {
  $("#notice").hidden = true;
  state.reviewing = false;
  const game = recall("game", "");
  if (game) await request(api.frame(game));
  else openSetup();
}

export function pick(key) {
  state.picked = plays().some((play) => keyOf(play.tile) === key) ? key : null;
  draw();
}

export function playOn(train) {
  const play = playsOfPicked().find((candidate) => String(candidate.train) === train);
  if (play) step(play.move);
}

/** Make the person's move or, given none, ask for the next rival's move or the next deal. */
export async function step(move) {
  if (stepping || state.reviewing) return;
  stepping = true;
  await request(api.advance(state.frame, move), move);
  stepping = false;
}

export async function toggleHint() {
  const { frame } = state;
  if (frame.waiting_for !== "person" || state.reviewing) return;
  try {
    const hints = state.hints ? null : await api.hint(frame);
    if (state.frame !== frame || state.reviewing) return;
    state.hints = hints;
    draw();
  } catch (error) {
    await recover(error);
  }
}

export function toggleReview() {
  if (state.reviewing) return refresh();
  state.reviewing = true;
  newestRequest++;
  show(state.frame);
}

export function seek(wanted) {
  const { game, latest } = state.frame;
  request(api.frame(game, Math.max(0, Math.min(wanted, latest))));
}

export function openSummary() {
  drawSummary(state.frame);
  $("#summary").showModal();
}

/** Rivals wait while a dialog covers the table. */
export function scheduleNextStep() {
  clearTimeout(nextStepTimer);
  if (state.reviewing || state.frame?.waiting_for !== "rival") return;
  nextStepTimer = setTimeout(() => {
    if (stepping) scheduleNextStep();
    else if (!$("dialog[open]")) step();
  }, pace());
}

export async function recover(error, move) {
  if (!(error instanceof api.Refusal)) throw error;
  if (
    error.status === 409 ||
    (error.status === 404 && state.frame && state.frame.game !== recall("game", ""))
  ) {
    await refresh();
    if (move) notify("The match had moved on in another tab, so your move was not made.");
  } else if (error.status === 404) {
    remember("game", "");
    state.frame = null;
    document.body.classList.add("no-game");
    openSetup(`${error.message}. If you downloaded its record, load that to go on.`);
  } else {
    notify(error.message, true);
  }
}

export function notify(message, retry = false) {
  $("#notice p").textContent = message;
  $("#notice button").hidden = !retry;
  $("#notice").hidden = false;
  clearTimeout(noticeTimer);
  if (!retry) noticeTimer = setTimeout(() => ($("#notice").hidden = true), NOTICE_MS);
}

/** Answers can cross, so only that of the newest request is shown. */
async function request(answer, move) {
  const mine = ++newestRequest;
  try {
    const frame = await answer;
    if (mine === newestRequest) show(frame);
  } catch (error) {
    if (mine === newestRequest) await recover(error, move);
  }
}

function show(frame) {
  const before = state.frame;
  const animate = prepareMotion(before, frame, pace());
  Object.assign(state, { frame, picked: null, hints: null });
  document.body.classList.remove("no-game");
  draw();
  drawPanels(frame);
  animate();
  // On a small screen the board and the hand scroll, and what matters now may be out of sight.
  for (const matters of [".train.pending", ".held.playable"])
    $(matters)?.scrollIntoView({ block: "nearest" });
  scheduleNextStep();
  document.dispatchEvent(new Event("frameshown"));
  if (frame.to_move === null && !state.reviewing) {
    setTimeout(
      () => state.frame === frame && !state.reviewing && !$("dialog[open]") && openSummary(),
      before ? pace() : 0,
    );
  }
}

function draw() {
  // The rack comes first, because its height decides the room that the board has.
  drawRack(state);
  drawHand(
    state,
    plays().map((play) => keyOf(play.tile)),
  );
  drawBoard(
    state.frame,
    playsOfPicked().map((play) => play.train),
  );
}
