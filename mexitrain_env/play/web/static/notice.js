// A message beside the table. It has a place of its own in the page's grid, so it covers nothing.

import { connection } from "./api.js";
import { $, commandButton } from "./dom.js";

const notice = $("#notice");
let isAboutSilence = false;

/** Each button is a command and its label. The notice stays until it is closed, or the person goes on. */
export function notify(message, ...buttons) {
  $("p", notice).textContent = message;
  $("span", notice).replaceChildren(...buttons.map((button) => commandButton(...button)));
  isAboutSilence = false;
  setShown(true);
}

export function notifyOfSilence(message) {
  notify(message, ["refresh", "Try again"]);
  isAboutSilence = true;
}

export function clearNotice() {
  if (!notice.hidden) setShown(false);
}

function setShown(shown) {
  notice.hidden = !shown;
  document.dispatchEvent(new Event("noticechanged"));
}

connection.addEventListener("back", () => isAboutSilence && clearNotice());
