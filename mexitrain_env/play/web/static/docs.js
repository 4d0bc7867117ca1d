// Shows the server's OpenAPI document, with a way to try each route.

import { $, el } from "./dom.js";

const JSON_TYPE = "application/json";

/** Words between backticks are code. */
const prose = (text = "") => text.split("`").map((part, place) => (place % 2 ? el("code", part) : part));

const typesOf = (schemas, between) =>
  schemas.flatMap((schema, place) => [...(place ? [between] : []), ...typeOf(schema)]);

function typeOf(schema = {}) {
  if (schema.$ref) {
    const name = schema.$ref.split("/").at(-1);
    return [el("a", { href: `#${name}` }, name)];
  }
  if (schema.anyOf) return typesOf(schema.anyOf, " | ");
  if (schema.prefixItems) return ["[", ...typesOf(schema.prefixItems, ", "), "]"];
  if (schema.enum || "const" in schema)
    return [(schema.enum ?? [schema.const]).map((value) => JSON.stringify(value)).join(" | ")];
  return schema.type === "array" ? ["[", ...typeOf(schema.items), "]"] : [schema.type ?? "any"];
}

function table(heads, rows) {
  const row = (cells, tag) =>
    el(
      "tr",
      cells.map((cell) => el(tag, cell)),
    );
  return el(
    "div.scrolls",
    el(
      "table",
      row(heads, "th"),
      rows.map((cells) => row(cells, "td")),
    ),
  );
}

function trial(method, path, example) {
  const body =
    example &&
    el("textarea", { rows: 12, spellcheck: false, "aria-label": "Request body" }, compact(example));
  const [send, result] = [el("button.primary", "Send"), el("pre", { role: "status" })];
  send.addEventListener("click", async () => {
    try {
      const response = await fetch(`.${path}`, {
        method,
        headers: { "content-type": JSON_TYPE },
        body: body?.value,
      });
      result.textContent = `${response.status} ${response.statusText}\n${JSON.stringify(await response.json(), null, 2)}`;
    } catch (error) {
      result.textContent = `No answer: ${error.message}`;
    }
  });
  return [body, send, result];
}

/** Indented JSON, with each list on one line. */
function compact(value, indent = "") {
  if (value?.constructor !== Object) return JSON.stringify(value);
  const lines = Object.entries(value).map(
    ([key, item]) => `${indent}  "${key}": ${compact(item, `${indent}  `)}`,
  );
  return `{\n${lines.join(",\n")}\n${indent}}`;
}

function operationSection(path, method, operation) {
  const request = operation.requestBody?.content[JSON_TYPE];
  const answers = Object.entries(operation.responses).map(([status, { description, content }]) => [
    status,
    el("code", typeOf(content[JSON_TYPE].schema)),
    prose(description),
  ]);
  return el(
    "section",
    el("h3", el("span.method", method), ` ${path}`),
    el("p", prose(operation.description), request && [" The body is a ", ...typeOf(request.schema), "."]),
    table(["Status", "Body", "When"], answers),
    trial(method, path, request?.example),
  );
}

function schemaSection([name, schema]) {
  const fields = Object.entries(schema.properties).map(([field, property]) => [
    el("code", field),
    el("code", typeOf(property)),
    schema.required?.includes(field) ? "yes" : "",
    prose(property.description),
  ]);
  return el(
    "section",
    { id: name },
    el("h3", name),
    el("p", prose(schema.description)),
    table(["Field", "Type", "Required", "Meaning"], fields),
  );
}

const { info, paths, components } = await (await fetch("openapi.json")).json();
$("main").append(
  el("h1", info.title, " ", el("small", info.version)),
  el("p", info.description),
  el("h2", "Routes"),
  ...Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) =>
      operationSection(path, method.toUpperCase(), operation),
    ),
  ),
  el("h2", "Schemas"),
  ...Object.entries(components.schemas).map(schemaSection),
);
