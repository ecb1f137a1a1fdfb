// A search lives in the page's address, and nowhere else. So it can be shared, and Back brings it back.

import { Refusal } from "../http.js";

/** The parameters that choose matches. Only "label" may be repeated. */
const filters = ["q", "player", "map", "server", "label", "state", "since", "until"];

/** @type {Record<string, {name: string, states: string[]}>} */
export const stateChoices = {
  live: { name: "Live", states: ["pending", "recording"] },
  stored: { name: "Finished", states: ["stored"] },
  cancelled: { name: "Cancelled", states: ["cancelled"] },
  failed: { name: "Failed", states: ["failed"] },
};

export const address = () => new URLSearchParams(location.search);

/**
 * The part of an address that chooses matches.
 * @param {URLSearchParams} query
 */
export const searchIn = (query) => new URLSearchParams([...query].filter(([name, value]) => filters.includes(name) && value));

/**
 * @param {string} path
 * @param {URLSearchParams} query
 */
export const withQuery = (path, query) => (query.size ? `${path}?${query}` : path);

/**
 * Splits a search as the service does: into words, and phrases between double quotes.
 * @param {string} text
 */
export function wordsIn(text) {
  const words = text.split('"').flatMap((part, i) => (i % 2 ? [part] : part.split(/\s+/)));
  return words.filter((word) => word.trim());
}

/** @param {string} message */
const mistake = (message) => new Refusal(400, message);

/**
 * A day is the user's own.
 * @param {string | null} day
 * @param {number} later days
 */
function midnight(day, later) {
  if (!day) return "";
  const date = new Date(`${day}T00:00`);
  if (Number.isNaN(date.getTime()) || date.getDate() !== Number(day.slice(-2)) || date.getFullYear() < 1) {
    throw mistake(`“${day}” is not a day, such as 2030-01-31`);
  }
  date.setDate(date.getDate() + later);
  return date.toJSON();
}

/**
 * Puts a search in the API's terms.
 * @param {URLSearchParams} query
 * @param {string[]} [states] stand in where the search names none
 */
export function parametersOf(query, states = []) {
  const state = query.get("state");
  if (state && !Object.hasOwn(stateChoices, state)) {
    throw mistake(`no match is “${state}”: choose ${Object.keys(stateChoices).join(", ")} or any state`);
  }
  const [since, until] = [midnight(query.get("since"), 0), midnight(query.get("until"), 1)]; // the last day is included
  if (since && until && since >= until) throw mistake("the day under “From” is after the day under “To”");
  const pairs = [
    ["search", query.get("q")?.trim()],
    ["player", query.get("player")],
    ["map", query.get("map")],
    ["serverId", query.get("server")],
    ["since", since],
    ["until", until],
    ...query.getAll("label").map((label) => ["label", label]),
    ...(stateChoices[state ?? ""]?.states ?? states).map((name) => ["state", `MATCH_STATE_${name.toUpperCase()}`]),
  ];
  return new URLSearchParams(/** @type {string[][]} */ (pairs.filter(([, value]) => value)));
}
