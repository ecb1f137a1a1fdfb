// The small parts that all pages are made of.

import { messageOf, root } from "./http.js";
import { h } from "./render.js";
import { colorCode, plainName, wordsOf } from "./text.js";

/** @import { Match } from "./api.js" */
/** @import { Children } from "./render.js" */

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
  return h("svg", { class: `icon icon-${name}`, viewBox: "0 0 24 24", "aria-hidden": "true" }, h("path", { d: icons[name] }));
}

/**
 * @param {keyof typeof icons} name
 * @param {string} label
 * @param {() => unknown} onClick
 */
export function iconButton(name, label, onClick) {
  return h("button", { type: "button", class: "plain", title: label, "aria-label": label, onClick }, icon(name));
}

/**
 * @param {string} label
 * @param {...Children} control
 */
export function field(label, ...control) {
  return h("label", { class: "field" }, h("span", {}, label), ...control);
}

/**
 * @param {Record<string, unknown>} attributes with the chosen value
 * @param {[value: string | number, label: string][]} options
 */
export function select(attributes, options) {
  return h(
    "select",
    attributes,
    options.map(([value, label]) => h("option", { value }, label)),
  );
}

/**
 * @param {string} name the class
 * @param {string} title
 * @param {...Children} content
 */
export function panel(name, title, ...content) {
  return h("section", { class: `panel ${name}` }, h("h2", {}, title), ...content);
}

/** @param {unknown} error */
export function failure(error) {
  return h("p", { class: "notice bad", role: "alert" }, messageOf(error));
}

/**
 * Shows a name in the game's colours. It is isolated, so that it cannot turn the text around it right to left.
 * @param {string} name
 */
export function coloredName(name) {
  const [start, ...parts] = name.split(colorCode);
  const colored = parts.map((code, i) => i % 2 === 0 && h("span", { class: `q${code.charCodeAt(0) & 7}` }, parts[i + 1]));
  return h("bdi", { class: "name", title: plainName(name) }, start, colored);
}

const dateAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {string} time */
export const moment = (time) => h("time", { dateTime: time }, dateAndTime.format(new Date(time)));

/** @type {Record<string, string>} */
const stateNames = { pending: "Waiting", recording: "Live", finalizing: "Saving", cancelled: "Cancelled", failed: "Failed" };

/**
 * A stored match, as most are, has no badge.
 * @param {Match} match
 */
export function stateBadge(match) {
  const state = wordsOf(match.state);
  return state in stateNames && h("span", { class: `badge ${state}` }, stateNames[state]);
}

/**
 * Each label leads to the matches that share it.
 * @param {Match} match
 */
export function labelLinks(match) {
  return Object.entries(match.labels).map(([key, value]) =>
    h("a", { class: "chip", href: `${root}?${new URLSearchParams({ label: `${key}=${value}` })}` }, h("span", {}, key), value),
  );
}
