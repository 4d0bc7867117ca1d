// Building elements. Strings always become text nodes, so a name can never become markup.

export const $ = (selector, root = document) => root.querySelector(selector);
export const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];

/** `el("p.note.wide", {title: "…"}, "text", child)`. The attributes may be left out. */
export function el(tagAndClasses, ...content) {
  const [tag, ...classes] = tagAndClasses.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  return fill(element, content);
}

export function svg(tag, ...content) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), content);
}

export function sprite(id, className) {
  return svg("svg", { class: className, "aria-hidden": true }, svg("use", { href: `#${id}` }));
}

function fill(element, content) {
  const attributes = content[0]?.constructor === Object ? content.shift() : {};
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(
    ...content.flat().filter((child) => child !== null && child !== undefined && child !== false),
  );
  return element;
}

/** At its top, from which the focus on a button at its foot would scroll it. */
export function openDialog(dialog) {
  if (dialog.open) return;
  dialog.showModal();
  dialog.scrollTop = 0;
}

export const commandButton = (command, label, style = "plain") =>
  el(`button.${style}`, { "data-do": command }, label);

/** A button that stays the same keeps the focus. */
export function replaceIfChanged(parent, children) {
  const same =
    children.length === parent.children.length &&
    children.every((child, place) => child.isEqualNode(parent.children[place]));
  if (!same) parent.replaceChildren(...children);
}
