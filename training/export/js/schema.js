// The fields of a view and their types. Mirrors ViewSchema in game/view_parsing.py.
// A reader takes a value and the name of its field, and returns the value or throws.

import { MAX_NUMBERS, MAX_PLAYERS, MEXICAN, PHASES, range } from "./table.js";

const VIEW_VERSION = 1;
const MAX_TILES = (MAX_NUMBERS * (MAX_NUMBERS + 1)) / 2;
const TILE_TEXT = /^\s*[[(]?\s*(\d{1,2})\s*[-|:,/\u2010-\u2015\u2212]\s*(\d{1,2})\s*[\])]?\s*$/;
const LONGEST_TEXT = 100;

export function demand(condition, field, cause) {
  if (!condition) throw new Error(field ? `view: ${field}: ${cause}` : `view: ${cause}`);
}

export function shown(value) {
  if (Array.isArray(value)) return `a list of ${value.length}`;
  if (value !== null && typeof value === "object") return "an object";
  return (typeof value === "string" ? JSON.stringify(value) : String(value)).slice(0, 60);
}

const plainName = (name) =>
  typeof name === "string"
    ? name
        .trim()
        .toLowerCase()
        .replace(/[\s_-]+/g, "_")
    : name;

const withDefault = (fallback, read) => (value, field) => read(value === undefined ? fallback : value, field);
const optional = (read) => (value, field) =>
  value === undefined || value === null ? null : read(value, field);

const integer = (low, high) => (value, field) => {
  const fits = Number.isInteger(value) && low <= value && value <= high;
  demand(fits, field, `should be a whole number from ${low} to ${high}, not ${shown(value)}`);
  return value;
};

const oneOf = (choices) => (value, field) => {
  demand(
    choices.includes(plainName(value)),
    field,
    `should be one of ${choices.join(", ")}, not ${shown(value)}`,
  );
  return plainName(value);
};

const listOf = (longest, read) => (value, field) => {
  demand(
    Array.isArray(value) && value.length <= longest,
    field,
    `should be a list of at most ${longest}, not ${shown(value)}`,
  );
  return Array.from(value, (item, index) => read(item, `${field}[${index}]`));
};

const record = (readers) => (value, field) => {
  const isRecord = value !== null && typeof value === "object" && !Array.isArray(value);
  demand(isRecord, field, `should be an object, not ${shown(value)}`);
  const known = Object.keys(readers);
  const given = new Map();
  for (const [key, item] of Object.entries(value)) {
    const name = plainName(key);
    demand(known.includes(name), field, `unknown key ${shown(key)}. Choose from: ${known.join(", ")}`);
    demand(!given.has(name), field, `the key '${name}' is given twice. Keep one`);
    given.set(name, item);
  }
  return Object.fromEntries(
    known.map((name) => [name, readers[name](given.get(name), field ? `${field}.${name}` : name)]),
  );
};

function readTile(value, field) {
  const isText = typeof value === "string" && value.length < LONGEST_TEXT;
  const numbers = isText ? TILE_TEXT.exec(value)?.slice(1).map(Number) : value;
  demand(
    Array.isArray(numbers) && numbers.length === 2,
    field,
    `${shown(value)} is not a tile. Write one as "12-5"`,
  );
  return Array.from(numbers, (number) => readPip(number, field));
}

function readTrain(value, field) {
  const name = plainName(value);
  if (name === "m" || name === "mexican") return MEXICAN;
  const seat = range(MAX_PLAYERS).find((number) => name === number || name === String(number));
  demand(seat !== undefined, field, `${shown(value)} is not a train. Give a seat number or "m"`);
  return seat;
}

function readVersion(value, field) {
  demand(
    !(value > VIEW_VERSION),
    field,
    `this rival reads views up to version ${VIEW_VERSION}. Export it again`,
  );
  return integer(1, VIEW_VERSION)(value, field);
}

const readSwitch = (value, field) => (value === undefined ? null : oneOf([true, false])(value, field));
const readSeat = integer(0, MAX_PLAYERS - 1);
const readPip = integer(0, MAX_NUMBERS - 1);
const readHandSize = integer(0, 126);
const readTileCount = integer(0, MAX_TILES);
const readTiles = listOf(MAX_TILES, readTile);
const perSeat = (read) => listOf(MAX_PLAYERS, read);
const perNumber = (read) => listOf(MAX_NUMBERS, read);

const rulesReader = ({ sets, switches, presets }) =>
  record({
    players: withDefault(4, integer(2, MAX_PLAYERS)),
    max_pip: withDefault(12, oneOf(sets)),
    hand_size: optional(integer(1, MAX_TILES)),
    rounds: optional(integer(1, MAX_NUMBERS)),
    ...Object.fromEntries(Object.keys({ ...switches, ...presets }).map((name) => [name, readSwitch])),
  });

const readEvidence = record({
  may_hold: optional(perSeat(perNumber(readHandSize))),
  declined: optional(perSeat(perNumber(readPip))),
  own_streak: optional(perSeat(readTileCount)),
  draws: optional(perSeat(readTileCount)),
});

/** Return a reader of whole views. `ruleBook` lists the sets, the switches and the presets. */
export const documentReader = (ruleBook) =>
  record({
    version: withDefault(VIEW_VERSION, readVersion),
    rules: withDefault({}, rulesReader(ruleBook)),
    seat: readSeat,
    to_move: optional(readSeat),
    phase: withDefault("turn", oneOf(PHASES)),
    round: readPip,
    rounds_left: optional(readPip),
    turn: optional(integer(0, 10000)),
    hand: readTiles,
    trains: perSeat(readTiles),
    mexican: withDefault([], readTiles),
    open_trains: withDefault([], perSeat(readSeat)),
    pending_double: optional(readTrain),
    hand_sizes: perSeat(readHandSize),
    boneyard: optional(readTileCount),
    totals: optional(perSeat(integer(0, 100000))),
    evidence: withDefault({}, readEvidence),
    history: () => null, // No network that JavaScript can run reads it.
  });
