// What the buttons with a `data-do`, and their keys, do.

import * as api from "./api.js";
import { toggleWholeTrains } from "./board.js";
import { $, $$ } from "./dom.js";
import { openSummary, recover, refresh, seek, state, step, toggleHint, toggleReview } from "./match.js";
import { drawLog, drawScoreSheet } from "./panels.js";
import { recall } from "./saved.js";
import { openSetup } from "./setup.js";

const closeDialogs = () => $$("dialog[open]").forEach((dialog) => dialog.close());

async function saveRecord() {
  $("#reveal").close();
  try {
    const href = URL.createObjectURL(await api.record(recall("game", "")));
    Object.assign(document.createElement("a"), { href, download: "mexican-train.json" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (error) {
    closeDialogs();
    await recover(error);
  }
}

export const commands = {
  close: (button) => button.closest("dialog").close(),
  hint: toggleHint,
  summary: openSummary,
  save: saveRecord,
  unfold: () => toggleWholeTrains(),
  refresh: () => (state.frame ? refresh() : location.reload()),
  menu: () => $("#menu").showModal(),
  setup() {
    closeDialogs();
    openSetup();
  },
  deal() {
    closeDialogs();
    step();
  },
  review() {
    closeDialogs();
    toggleReview();
  },
  scores() {
    drawScoreSheet(state.frame);
    $("#scores").showModal();
  },
  log() {
    drawLog($("#log .log"), state.frame);
    $("#log").showModal();
  },
  download() {
    const over = state.frame?.waiting_for === "nobody" && state.frame.game === recall("game", "");
    if (over) saveRecord();
    else $("#reveal").showModal();
  },
};

export function seekBy(way) {
  const { step: now, latest } = state.frame;
  seek({ first: 0, back: now - 1, on: now + 1, last: latest }[way]);
}
