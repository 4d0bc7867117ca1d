// Starts the page.

import { connection } from "./api.js";
import { $, $$ } from "./dom.js";
import { fitSummary } from "./fitting.js";
import { listenToKeyboard } from "./keyboard.js";
import {
  askForHint,
  begin,
  catchUp,
  DEFAULT_PACE_MS,
  draw,
  leave,
  recover,
  reopen,
  resume,
  scheduleNextStep,
  takeUp,
} from "./match.js";
import { prepareMatches } from "./matches.js";
import { prepareOpponents, refreshOptions } from "./opponents.js";
import { listenToPointer } from "./pointer.js";
import { recall, remember } from "./saved.js";
import { prepareSetup } from "./setup.js";
import { state } from "./state.js";
import { prepareFaces } from "./tiles.js";

const DEFAULT_SETTINGS = { pace: DEFAULT_PACE_MS, faces: "pips" };

for (const select of $$("[data-setting]")) {
  const { setting } = select.dataset;
  document.body.dataset[setting] = select.value = recall(setting, DEFAULT_SETTINGS[setting]);
  select.addEventListener("change", () => {
    remember(setting, select.value);
    document.body.dataset[setting] = select.value;
  });
}
$("#adviser").addEventListener("change", (event) => {
  remember("adviser", event.target.value);
  askForHint();
});
for (const dialog of $$("dialog")) dialog.addEventListener("close", scheduleNextStep);
addEventListener("resize", draw);
addEventListener("resize", fitSummary);
document.addEventListener("noticechanged", draw);
connection.addEventListener("resume", () => (state.options ? catchUp() : location.reload()));
listenToPointer();
listenToKeyboard();

try {
  await refreshOptions();
  prepareFaces(state.options.pip_colours);
  prepareSetup(begin);
  prepareOpponents(takeUp);
  prepareMatches(resume, (game) => game === state.frame?.game && leave());
  await reopen();
} catch (error) {
  await recover(error);
}
