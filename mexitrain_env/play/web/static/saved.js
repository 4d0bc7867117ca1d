// What is remembered across a reload. A tab has its own values, and a new tab starts from the latest ones.
// Where storage is blocked, a value lasts as long as the page.

const [TAB, BROWSER] = ["sessionStorage", "localStorage"];
const fallback = new Map();

function read(storage, key) {
  try {
    return JSON.parse(window[storage].getItem(`mexitrain.${key}`));
  } catch {
    return null;
  }
}

function write(storage, key, value) {
  try {
    window[storage].setItem(`mexitrain.${key}`, JSON.stringify(value));
  } catch {
    fallback.set(key, value);
  }
}

export const recall = (key, otherwise) =>
  fallback.get(key) ?? read(TAB, key) ?? read(BROWSER, key) ?? otherwise;

export const recallInBrowser = (key, otherwise) => fallback.get(key) ?? read(BROWSER, key) ?? otherwise;

export const rememberInBrowser = (key, value) => write(BROWSER, key, value);
export const rememberInTab = (key, value) => write(TAB, key, value);

export function remember(key, value) {
  for (const storage of [TAB, BROWSER]) write(storage, key, value);
}

/** A newer value from another tab is left alone. */
export function forget(key) {
  if (read(BROWSER, key) === recall(key)) write(BROWSER, key, null);
  write(TAB, key, null);
}
