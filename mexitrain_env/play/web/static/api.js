// The server's routes for this page.

export class Refusal extends Error {
  /** `status` is 0 when the server did not answer at all. */
  constructor(status, reason) {
    super(reason[0].toUpperCase() + reason.slice(1));
    this.status = status;
  }
}

async function call(path, query = [], body) {
  const options =
    body === undefined ? {} : { method: "POST", headers: { "content-type": "application/json" }, body };
  const response = await fetch(`page/${path}?${new URLSearchParams(query)}`, options).catch(() => {
    throw new Refusal(0, "the server does not answer. Is mexitrain serve still running?");
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  throw new Refusal(response.status, problem.detail ?? `the server failed with status ${response.status}`);
}

const json = async (...request) => (await call(...request)).json();

export const options = () => json("options");
export const newGame = (seating, rules) => json("games", [], JSON.stringify({ ...seating, rules }));
export const frame = (game, step) => json(`games/${game}`, step === undefined ? [] : { step });
export const advance = ({ game, step }, move) =>
  json(`games/${game}/steps`, [], JSON.stringify({ step, move }));
export const hint = ({ game, step }) => json(`games/${game}/hint`, { step });

// As a blob, so that the page never reads the hidden tiles.
export const record = async (game) => (await call(`games/${game}/record`, { reveal: true })).blob();

export function loadRecord({ name, rivals, replaces }, file) {
  return json(
    "records",
    [["name", name], ["replaces", replaces], ...rivals.map((rival) => ["rivals", rival])],
    file,
  );
}
