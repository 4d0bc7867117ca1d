// What the browser remembers across a reload. Where storage is blocked, it lasts as long as the page.

const fallback = new Map();

export function recall(key, otherwise) {
  try {
    return JSON.parse(localStorage.getItem(`mexitrain.${key}`)) ?? fallback.get(key) ?? otherwise;
  } catch {
    return fallback.get(key) ?? otherwise;
  }
}

export function remember(key, value) {
  try {
    localStorage.setItem(`mexitrain.${key}`, JSON.stringify(value));
  } catch {
    fallback.set(key, value);
  }
}
