// The server's routes for this page.

const POLL_MS = 1500;
const TRIES_WHEN_BUSY = 5;
// Lets the server tell this tab's own moves from another's.
const tab = Math.random().toString(36).slice(2);

/** It fires "back" when a silent server answers again, and "resume" when the page should catch up. */
export const connection = new EventTarget();
let polling = false;

export class Refusal extends Error {
  /** `status` is 0 when the server did not answer at all. */
  constructor(status, reason) {
    super(reason[0].toUpperCase() + reason.slice(1));
    this.status = status;
  }
}

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

async function pollUntilAnswered() {
  if (polling) return;
  polling = true;
  do await pause(POLL_MS);
  while (
    await options().then(
      () => false,
      (error) => error.status === 0,
    )
  );
  polling = false;
  connection.dispatchEvent(new Event("resume"));
}

async function call(path, query = [], sent = {}, tries = TRIES_WHEN_BUSY) {
  let response, content;
  try {
    response = await fetch(`page/${path}?${new URLSearchParams(query)}`, sent);
    content = await response.text();
  } catch {
    pollUntilAnswered();
    throw new Refusal(0, "the server does not answer. Is mexitrain serve still running?");
  }
  if (polling) connection.dispatchEvent(new Event("back"));
  if (response.ok) return content;
  if (response.status === 429 && tries > 1) {
    await pause(1000 * response.headers.get("retry-after"));
    return call(path, query, sent, tries - 1);
  }
  const isJson = response.headers.get("content-type") === "application/json";
  throw new Refusal(
    response.status,
    isJson ? JSON.parse(content).detail : `the server failed with status ${response.status}`,
  );
}

const json = async (...request) => JSON.parse(await call(...request));
const posting = (body) => ({ method: "POST", headers: { "content-type": "application/json" }, body });
const post = (path, body) => json(path, [], posting(JSON.stringify(body)));

export const options = () => json("options");
export const unfinished = () => json("games");
export const deleteGame = (game) => call(`games/${game}`, [], { method: "DELETE" });
export const newGame = (seating, rules) => post("games", { ...seating, rules });
export const frame = (game, step) => json(`games/${game}`, step === undefined ? [] : { step });
export const advance = ({ game, step }, move) => post(`games/${game}/steps`, { step, move, tab });
export const changeOpponents = ({ game }, rivals) => post(`games/${game}/rivals`, { rivals });
export const hint = ({ game, step }, adviser) => json(`games/${game}/hint`, { step, tab, adviser });
export const whyNot = ({ game, step }, tile, train) =>
  json(`games/${game}/why-not`, { step, tab, tile, ...(train && { train }) });
export const record = ({ game }) => call(`games/${game}/record`, { reveal: true });

export const loadRecord = ({ name, rivals }, content) =>
  json("records", [["name", name], ...rivals.map((rival) => ["rivals", rival])], posting(content));
