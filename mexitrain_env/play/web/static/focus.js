// Keeping the focus in the hand or on the next button, so that it never falls to the page.

import { $, $$ } from "./dom.js";
import { state } from "./state.js";

const isUsable = (element) => element?.getClientRects().length > 0 && !element.disabled;

/** Put the focus where Enter does the next thing. */
export function focusNextThing() {
  if ($("dialog[open]")) return;
  const choices = state.reviewing
    ? ['[data-seek="on"]']
    : [".held.playable", "#actions .primary", '.held[tabindex="0"]', "#hand"];
  [...choices, "#welcome .primary"]
    .map((selector) => $(selector))
    .find(isUsable)
    ?.focus({ preventScroll: true });
}

/** Call this after drawing, which may have removed, hidden or disabled what had the focus. */
export function keepFocus() {
  const focused = document.activeElement;
  if (!focused.matches("button, input, select, .log") || !isUsable(focused)) focusNextThing();
}

// An observer runs as soon as a dialog has closed. A key could be pressed before the "close" event comes.
const dialogs = new MutationObserver(() => {
  if (document.activeElement.matches(".held")) keepFocus();
  else focusNextThing();
});
for (const dialog of $$("dialog")) dialogs.observe(dialog, { attributeFilter: ["open"] });
