// Starts the page.

import * as api from "./api.js";
import { $$ } from "./dom.js";
import { listenToKeyboard } from "./keyboard.js";
import { begin, DEFAULT_PACE_MS, recover, refresh, scheduleNextStep } from "./match.js";
import { listenToPointer } from "./pointer.js";
import { recall, remember } from "./saved.js";
import { prepareSetup } from "./setup.js";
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
for (const dialog of $$("dialog")) dialog.addEventListener("close", scheduleNextStep);
listenToPointer();
listenToKeyboard();

try {
  const options = await api.options();
  prepareFaces(options.pip_colours);
  prepareSetup(options, begin);
  await refresh();
} catch (error) {
  await recover(error);
}
