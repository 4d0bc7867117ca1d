// node ask.mjs MODULE FUNCTION...: for each view on standard input, print what those functions give or throw.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [path, ...names] = process.argv.slice(2);
const rival = await import(pathToFileURL(path));

function answer(view) {
  try {
    return Object.fromEntries(names.map((name) => [name, rival[name](view)]));
  } catch (error) {
    return { error: error.message };
  }
}

const asLists = (_, value) => (value instanceof Float32Array ? Array.from(value) : value);
console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map(answer), asLists));
