// A message above the table.

import { connection } from "./api.js";
import { $, commandButton } from "./dom.js";

const BRIEF_MS = 8000;

const notice = $("#notice");
let timer;
let isAboutSilence = false;

/** Each button is a command and its label. A notice with none goes by itself. */
export function notify(message, ...buttons) {
  $("p", notice).textContent = message;
  $("span", notice).replaceChildren(...buttons.map((button) => commandButton(...button)));
  notice.hidden = isAboutSilence = false;
  clearTimeout(timer);
  if (!buttons.length) timer = setTimeout(clearNotice, BRIEF_MS);
}

export function notifyOfSilence(message) {
  notify(message, ["refresh", "Try again"]);
  isAboutSilence = true;
}

export function clearNotice() {
  notice.hidden = true;
}

connection.addEventListener("back", () => isAboutSilence && clearNotice());
