// Builds elements. A string only ever becomes a text node or an attribute's value, never markup.

import { messageOf } from "./http.js";

export { messageOf };

/** @typedef {Node | string | number | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} Attributes */

/**
 * An attribute that is a function listens to the event of its name, and one that begins with "--" is a CSS property.
 * @template {HTMLElement | SVGElement} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value === undefined || value === false) continue;
    else if (name.startsWith("--")) element.style.setProperty(name, String(value));
    else element.setAttribute(name, value === true ? "" : String(value));
  }
  return fill(element, ...children);
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} [attributes]
 * @param {...(Child | Child[])} children
 */
export function h(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {...(Child | Child[])} children
 */
export function svg(tag, attributes, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * Replaces an element's content.
 * @template {Element} E
 * @param {E} element
 * @param {...(Child | Child[])} children
 */
export function fill(element, ...children) {
  const kept = children.flat().filter((child) => child || child === 0);
  element.replaceChildren(...kept.map((child) => (child instanceof Node ? child : String(child))));
  return element;
}

/**
 * Leaves the layout alone when the text is the same.
 * @param {Element} element
 * @param {string | number} text
 */
export function setText(element, text) {
  if (element.textContent !== String(text)) element.textContent = String(text);
}

const icons = {
  play: "M7 4.5v15l12-7.5z",
  pause: "M8 5v14M16 5v14",
  link: "M10 14a4 4 0 0 0 6 0l3-3a4 4 0 0 0-6-6l-1 1M14 10a4 4 0 0 0-6 0l-3 3a4 4 0 0 0 6 6l1-1",
  expand: "M4 9V4h5M20 9V4h-5M4 15v5h5M20 15v5h-5",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  keys: "M3 6h18v12H3zM7 10h.1M12 10h.1M17 10h.1M8 14h8",
};

/** @param {keyof typeof icons} name */
export function icon(name) {
  return svg("svg", { class: `icon icon-${name}`, viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: icons[name] }));
}

/**
 * @param {keyof typeof icons} name
 * @param {string} label
 * @param {() => unknown} click
 */
export function iconButton(name, label, click) {
  return h("button", { type: "button", class: "plain", title: label, "aria-label": label, click }, icon(name));
}

/**
 * @param {string} label
 * @param {...Child} control
 */
export function field(label, ...control) {
  return h("label", { class: "field" }, h("span", {}, label), control);
}

/**
 * @param {Attributes} attributes
 * @param {[value: string | number, label: string][]} options
 * @param {string | number} [chosen]
 */
export function select(attributes, options, chosen) {
  return h(
    "select",
    attributes,
    options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)),
  );
}

/**
 * @param {string} name the class
 * @param {string} title
 * @param {...(Child | Child[])} content
 */
export function panel(name, title, ...content) {
  return h("section", { class: `panel ${name}` }, h("h2", {}, title), ...content);
}

/** @param {unknown} error */
export function failure(error) {
  return h("p", { class: "notice bad", role: "alert" }, messageOf(error));
}

/**
 * Asks a question in a dialog, which stays open with the error if the action fails.
 * @param {string} title
 * @param {Child[]} content
 * @param {string} verb
 * @param {() => Promise<unknown>} action
 */
export function ask(title, content, verb, action) {
  const outcome = h("div");
  const submit = (/** @type {Event} */ event) => {
    event.preventDefault();
    action().then(
      () => dialog.close(),
      (error) => fill(outcome, failure(error)),
    );
  };
  const buttons = h(
    "div",
    { class: "buttons" },
    h("button", { type: "button", click: () => dialog.close() }, "Cancel"),
    h("button", { class: "primary" }, verb),
  );
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog",
    { close: () => dialog.remove() },
    h("form", { submit }, h("h2", {}, title), content, outcome, buttons),
  );
  document.body.append(dialog);
  dialog.showModal();
}
