// Starts the page.

import { connection } from "./api.js";
import { $, $$ } from "./dom.js";
import { listenToKeyboard } from "./keyboard.js";
import {
  askForHint,
  begin,
  catchUp,
  DEFAULT_PACE_MS,
  draw,
  recover,
  refresh,
  scheduleNextStep,
  takeUp,
} from "./match.js";
import { listenToPointer } from "./pointer.js";
import { prepareRivals, refreshOptions } from "./rivals.js";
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
// Another tab has started a match, which may have taken the place of this one.
addEventListener("storage", ({ key }) => key === "mexitrain.game" && state.frame && catchUp());
connection.addEventListener("resume", () => (state.options ? catchUp() : location.reload()));
listenToPointer();
listenToKeyboard();

try {
  await refreshOptions();
  prepareFaces(state.options.pip_colours);
  prepareSetup(begin);
  prepareRivals(takeUp);
  await refresh();
} catch (error) {
  await recover(error);
}
