// Names, times and numbers as people read them.

/** @import { Match } from "./api.js" */

export const colorCode = /\^([0-9A-Za-z])/g;

/** @param {string} name */
export const plainName = (name) => name.replace(colorCode, "");

/** @param {number} ms */
export function clock(ms) {
  const seconds = Math.floor(Math.max(ms, 0) / 1000);
  const minutes = Math.floor(seconds / 60);
  const two = (/** @type {number} */ n) => String(n % 60).padStart(2, "0");
  return minutes < 60 ? `${minutes}:${two(seconds)}` : `${Math.floor(minutes / 60)}:${two(minutes)}:${two(seconds)}`;
}

/**
 * Reads a duration of the API, such as "1.5s".
 * @param {string | undefined} duration
 */
export const millisecondsOf = (duration) => Math.round(1000 * Number.parseFloat(duration ?? "0"));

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
