// What the forms that send something to the server share.

import { connection, Refusal } from "./api.js";
import { $ } from "./dom.js";

export function showProblem(dialog, reason = "") {
  const problem = $(".error", dialog);
  problem.textContent = reason;
  problem.hidden = !reason;
  delete problem.dataset.silence;
}

/** Close the dialog and call `then` with the answer, or leave it open with the refusal. */
export async function send(dialog, request, then) {
  if (dialog.ariaBusy) return;
  dialog.ariaBusy = true;
  try {
    const answer = await request();
    dialog.close();
    then(answer);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    showProblem(dialog, error.message);
    if (error.status === 0) $(".error", dialog).dataset.silence = "";
  } finally {
    dialog.ariaBusy = null;
  }
}

connection.addEventListener("back", () => {
  const problem = $(".error[data-silence]");
  if (problem) showProblem(problem.closest("dialog"));
});
