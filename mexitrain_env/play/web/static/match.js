// The match on the table. The server holds the game; the page shows one frame of it and asks for the next.

import * as api from "./api.js";
import { drawBoard } from "./board.js";
import { $, $$, openDialog } from "./dom.js";
import { fitSummary } from "./fitting.js";
import { keepFocus } from "./focus.js";
import { drawHand } from "./hand.js";
import { adviser, drawHint } from "./hint.js";
import { dealHand, prepareMotion } from "./motion.js";
import { clearNotice, notify, notifyOfSilence } from "./notice.js";
import { openOpponents } from "./opponents.js";
import { drawPanels, drawSummary } from "./panels.js";
import { drawRack } from "./rack.js";
import { forget, recall, remember, rememberInTab } from "./saved.js";
import { openSetup } from "./setup.js";
import { botNamed, state } from "./state.js";
import { keyOf } from "./tiles.js";

export const DEFAULT_PACE_MS = 900;
const BOT_FAILED = [429, 502, 504];
const [NO_SUCH_MATCH, STALE_STEP, DAMAGED_MATCH] = [404, 409, 410];

let newestRequest = 0;
let stepping = null; // the request for a step that is still unanswered
let wantedStep = 0;
let nextStepTimer;

const pace = () => Number(recall("pace", DEFAULT_PACE_MS));
const plays = () => (state.reviewing ? [] : state.frame.legal.filter((move) => move.tile));
const playsOfPicked = () => plays().filter((play) => keyOf(play.tile) === state.picked);
const isPersonsTurn = () => state.frame.waiting_for === "person" && !state.reviewing;

export function begin(frame, loaded) {
  remember("game", frame.game);
  state.reviewing = loaded;
  takeUp(frame);
  if (pace()) dealHand();
  if (frame.waiting_for === "seating") openOpponents();
  if (frame.seated_by_form)
    notify("This record names no players, so you have the first seat, against the rivals in the form.");
}

export const resume = (frame) => begin(frame, false);

/** Show a frame that came from a form, in place of any answer that is still on its way. */
export function takeUp(frame) {
  newestRequest++;
  stepping = null;
  clearNotice();
  show(frame);
}

/** Show the latest step of this tab's match or, given a step, go on stepping through from there. */
export async function refresh(step) {
  const game = state.frame?.game ?? recall("game", "");
  clearNotice();
  state.reviewing = Boolean(game) && step !== undefined;
  if (game) await request(api.frame(game, step));
  else openSetup();
}

/** Show what this tab showed before it was reloaded. */
export const reopen = () => refresh(recall("review"));

/** Clear the table, whose match is gone. */
export function leave() {
  newestRequest++;
  forget("game");
  forget("review");
  Object.assign(state, { frame: null, reviewing: false });
  document.body.classList.add("no-game");
  clearNotice();
}

/** Learn what has become of this tab's match, without leaving the step that it shows in a review. */
export function catchUp() {
  if (state.frame && state.reviewing) seek(state.frame.step);
  else if (state.frame) request(api.frame(state.frame.game));
  else if (recall("game", "")) reopen();
}

export function pick(key) {
  const fits = plays().some((play) => keyOf(play.tile) === key);
  Object.assign(state, { picked: fits ? key : null, refusal: null });
  draw();
}

/** As `pick`, but it says why a tile cannot be played. */
export function tryTile(key) {
  pick(key === state.picked ? null : key);
  if (!plays().some((play) => keyOf(play.tile) === key)) explain(key, "cannot be played");
}

/** Play a tile that was dropped on the felt, or say why it will not go. `train` is the one under it, if any. */
export function dropTile(key, train) {
  pick(key);
  if (!state.picked) explain(key, "cannot be played", train);
  else if (train) playOn(train);
}

export function playOn(train) {
  const play = playsOfPicked().find((candidate) => String(candidate.train) === train);
  if (play) step(play.move);
  else if (state.picked && train in state.frame.ends) explain(state.picked, "cannot go there", train);
}

async function explain(tile, verdict, train) {
  const { frame, picked } = state;
  if (state.reviewing || frame.waiting_for === "nobody") return;
  try {
    const reason = isPersonsTurn() ? await api.whyNot(frame, tile, train) : "It is not your turn.";
    if (state.frame !== frame || state.picked !== picked) return;
    state.refusal = [`The ${tile} ${verdict}`, reason];
    draw();
  } catch (error) {
    if (state.frame === frame) await recover(error);
  }
}

/** Make the person's move or, given none, ask for the next opponent's move or the next deal. */
export async function step(move) {
  if (stepping || state.reviewing) return;
  const mine = (stepping = request(api.advance(state.frame, move), move));
  await mine;
  if (stepping === mine) stepping = null;
}

export function closeHint() {
  state.hint = null;
  draw();
}

export const toggleHint = () => (state.hint ? closeHint() : askForHint());

export async function askForHint() {
  if (!isPersonsTurn()) return;
  const waiting = (state.hint = { meaning: `${botNamed(adviser()).title} is thinking…` });
  draw();
  const hint = await api.hint(state.frame, adviser()).catch((error) => error);
  if (state.hint !== waiting) return;
  const isAboutAdviser = [422, ...BOT_FAILED].includes(hint.status);
  state.hint = isAboutAdviser ? { meaning: `${hint.message}.` } : hint instanceof Error ? null : hint;
  draw();
  if (!state.hint) await recover(hint);
}

export function toggleReview() {
  if (state.reviewing) return refresh();
  state.reviewing = true;
  takeUp(state.frame);
}

export function seek(step) {
  clearNotice();
  wantedStep = Math.max(0, Math.min(step, state.frame.latest));
  request(api.frame(state.frame.game, wantedStep));
}

/** It counts from the step last asked for, so that no quick press is lost. */
export function seekBy(way) {
  seek({ first: 0, back: wantedStep - 1, on: wantedStep + 1, last: state.frame.latest }[way]);
}

export function openSummary() {
  drawSummary(state.frame);
  openDialog($("#summary"));
  fitSummary();
}

/** Opponents wait while a dialog covers the table. */
export function scheduleNextStep() {
  clearTimeout(nextStepTimer);
  nextStepTimer = setTimeout(async () => {
    if (state.reviewing || state.frame?.waiting_for !== "rival" || $("dialog[open]")) return;
    if (stepping) stepping.then(() => setTimeout(scheduleNextStep));
    else step();
  }, pace());
}

export async function recover(error, move) {
  if (!(error instanceof api.Refusal)) throw error;
  if (error.status === 0) {
    notifyOfSilence(error.message);
  } else if (error.status === STALE_STEP) {
    await refresh();
    if (move && $("#notice").hidden) notify(`${error.message}, so this move was not made.`);
  } else if ([NO_SUCH_MATCH, DAMAGED_MATCH].includes(error.status)) {
    leave();
    for (const dialog of $$("dialog[open]:not(#setup)")) dialog.close();
    openSetup(`${error.message}.`);
  } else if (BOT_FAILED.includes(error.status)) {
    notify(`${error.message}. The match is kept.`, ["refresh", "Try again"], ["rivals", "Change rivals"]);
  } else {
    notify(error.message, ["refresh", "Try again"]);
  }
}

/** Answers can cross, so only that of the newest request is shown. */
async function request(answer, move) {
  const mine = ++newestRequest;
  try {
    const frame = await answer;
    if (mine !== newestRequest) return;
    if (move) clearNotice();
    show(frame);
  } catch (error) {
    if (mine === newestRequest) await recover(error, move);
  }
}

function show(frame) {
  const before = state.frame;
  const animate = prepareMotion(before, frame, pace());
  Object.assign(state, { frame, picked: null, refusal: null, hint: null });
  wantedStep = frame.step;
  rememberInTab("game", frame.game);
  rememberInTab("review", state.reviewing ? frame.step : null);
  document.body.classList.remove("no-game");
  draw();
  drawPanels(frame);
  animate();
  // On the smallest screens the board and the hand scroll, and what matters now may be out of sight.
  for (const matters of [".train.pending", ".held.playable"])
    $(matters)?.scrollIntoView({ block: "nearest" });
  scheduleNextStep();
  document.dispatchEvent(new Event("frameshown"));
  const hasSummary = frame.waiting_for === "deal" || frame.over;
  if (hasSummary && !state.reviewing) {
    setTimeout(
      () => state.frame === frame && !state.reviewing && !$("dialog[open]") && openSummary(),
      before ? pace() : 0,
    );
  }
}

export function draw() {
  if (!state.frame) return;
  // The board comes last, because it gets the room that the rest leaves.
  drawRack(state);
  drawHint(state);
  drawHand(
    state,
    plays().map((play) => keyOf(play.tile)),
  );
  drawBoard(
    state.frame,
    playsOfPicked().map((play) => play.train),
  );
  keepFocus();
}
