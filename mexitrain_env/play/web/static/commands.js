// What the buttons with a `data-do`, and their keys, do.

import * as api from "./api.js";
import { toggleWholeTrains } from "./board.js";
import { $, $$, openDialog } from "./dom.js";
import { closeHint, openSummary, recover, refresh, step, toggleHint, toggleReview } from "./match.js";
import { openMatches } from "./matches.js";
import { clearNotice } from "./notice.js";
import { openOpponents } from "./opponents.js";
import { drawLog, drawScoreSheet } from "./panels.js";
import { openSetup } from "./setup.js";
import { state } from "./state.js";

const closeDialogs = () => $$("dialog[open]").forEach((dialog) => dialog.close());

function withDialogsClosed(command) {
  return () => {
    closeDialogs();
    command();
  };
}

async function saveRecord() {
  $("#reveal").close();
  try {
    const href = URL.createObjectURL(new Blob([await api.record(state.frame)], { type: "application/json" }));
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
  closeHint,
  closeNotice: clearNotice,
  summary: openSummary,
  save: saveRecord,
  unfold: () => toggleWholeTrains(),
  refresh: () => (state.options ? refresh() : location.reload()),
  menu: () => openDialog($("#menu")),
  rules: () => openDialog($("#rules")),
  setup: withDialogsClosed(() => (state.options ? openSetup() : location.reload())),
  matches: withDialogsClosed(openMatches),
  rivals: withDialogsClosed(openOpponents),
  deal: withDialogsClosed(step),
  review: withDialogsClosed(toggleReview),
  download: () => (state.frame.over ? saveRecord() : openDialog($("#reveal"))),
  scores() {
    drawScoreSheet(state.frame);
    openDialog($("#scores"));
    $("#scores .now").scrollIntoView({ block: "center" });
  },
  log() {
    drawLog($("#log .log"), state.frame);
    openDialog($("#log"));
  },
};
