// Names, times and numbers as people read them.

import { h } from "./dom.js";

/** @import { Match } from "./api.js" */

export const colorCode = /\^([0-9A-Za-z])/g;

/** @param {string} name */
export const plainName = (name) => name.replace(colorCode, "");

/**
 * Shows a name in the game's colours. It is isolated, so that it cannot turn the text around it right to left.
 * @param {string} name
 */
export function coloredName(name) {
  const parts = name.split(colorCode);
  const element = h("bdi", { class: "name", title: plainName(name) }, parts[0]);
  for (let i = 1; i < parts.length; i += 2) {
    element.append(h("span", { class: `q${(parts[i] ?? "").charCodeAt(0) & 7}` }, parts[i + 1]));
  }
  return element;
}

/** @param {number} ms */
export function clock(ms) {
  const seconds = Math.floor(Math.max(ms, 0) / 1000);
  const minutes = Math.floor(seconds / 60);
  const two = (/** @type {number} */ n) => String(n % 60).padStart(2, "0");
  return minutes < 60 ? `${minutes}:${two(seconds)}` : `${Math.floor(minutes / 60)}:${two(minutes)}:${two(seconds)}`;
}

/**
 * Reads "83.5" or "1:23.5" as milliseconds, or as NaN.
 * @param {string} text
 */
export function parseClock(text) {
  if (!/^(\d+:){0,2}\d+(\.\d+)?$/.test(text.trim())) return Number.NaN;
  return Math.round(1000 * text.split(":").reduce((sum, part) => sum * 60 + Number(part), 0));
}

/**
 * Reads a duration of the API, such as "1.5s".
 * @param {string | undefined} duration
 */
export const millisecondsOf = (duration) => Math.round(1000 * Number.parseFloat(duration ?? "0"));

/** @param {string} time */
export function moment(time) {
  const text = new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  return h("time", { datetime: time }, text);
}

/**
 * @param {number} n
 * @param {string} noun
 */
export const counted = (n, noun) => `${n.toLocaleString()} ${noun}${n === 1 ? "" : "s"}`;

/**
 * Turns "END_REASON_SERVER_LOST" into "server lost".
 * @param {string} value
 */
export const wordsOf = (value) => value.split("_").slice(2).join(" ").toLowerCase();

/** @param {Match} match */
export const isLive = (match) => ["pending", "recording"].includes(wordsOf(match.state));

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
