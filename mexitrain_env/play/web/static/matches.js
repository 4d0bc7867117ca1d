// The list of this browser's unfinished matches.

import * as api from "./api.js";
import { $, el, openDialog } from "./dom.js";
import { send, showProblem } from "./forms.js";
import { forgetHand } from "./hand.js";
import { state } from "./state.js";
import { capitalised, listed } from "./words.js";

const dialog = $("#matches");
const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
let onResume, onDelete;

/** `resumed(frame)` is called with a match that is taken up, and `deleted(game)` with the key of one that goes. */
export function prepareMatches(resumed, deleted) {
  [onResume, onDelete] = [resumed, deleted];
}

export function openMatches() {
  $("ol", dialog).replaceChildren();
  $(".none", dialog).hidden = true;
  openDialog(dialog);
  drawAfter(() => {});
}

async function drawAfter(change) {
  showProblem(dialog);
  try {
    await change();
    const matches = await api.unfinished();
    $("ol", dialog).replaceChildren(...matches.map(row));
    $(".none", dialog).hidden = matches.length > 0;
    $("button", dialog).focus();
  } catch (error) {
    if (!(error instanceof api.Refusal)) throw error;
    showProblem(dialog, error.message);
  }
}

function button(style, label, action) {
  const made = el(`button.${style}`, label);
  made.addEventListener("click", (event) => event.detail < 2 && action());
  return made;
}

function row({ game, saved, problem, names, person, round, rounds }) {
  const opponents = names?.filter((_, seat) => seat !== person);
  const title = problem ? "A damaged match" : `Round ${round} of ${rounds}, against ${listed(opponents)}`;
  const notes = [
    `Last played ${dates.format(saved * 1000)}.`,
    game === state.frame?.game && "It is open in this tab.",
    problem && `${capitalised(problem)}.`,
  ];
  const choices = el("span.choices");
  const offer = (...buttons) => {
    choices.replaceChildren(...buttons.filter(Boolean));
    choices.firstChild.focus();
  };
  const resume = () => send(dialog, () => api.frame(game), onResume);
  const remove = async () => {
    await api.deleteGame(game);
    forgetHand(game);
    onDelete(game);
  };
  const ask = () =>
    offer(
      button("plain", "Keep it", usual),
      button("danger", "Delete for good", () => drawAfter(remove)),
    );
  const usual = () => offer(!problem && button("primary", "Resume", resume), button("plain", "Delete", ask));
  usual();
  return el("li", el("p", el("b", title), el("small", notes.filter(Boolean).join(" "))), choices);
}
