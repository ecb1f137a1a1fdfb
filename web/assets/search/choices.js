// What the search box offers. The names come from the matches that it found, so they are ones that the caller may see.

import { plainName } from "../text.js";
import { wordsIn } from "./address.js";

/** @import { Match } from "../api.js" */

/** @typedef {"Team" | "Player" | "Map" | "Server" | "Match"} Kind */
/** @typedef {{kind: Kind, name: string}} Choice */

const perKind = 4;

/** @type {Record<Kind, (match: Match) => string[]>} */
const namesOf = {
  Team: ({ result }) => (result?.teams ? result.sides.filter((side) => side.named).map((side) => side.name) : []),
  Player: ({ recordings, result }) => [
    ...recordings.flatMap(({ players }) => players.map((player) => player.name)),
    ...(result?.games ?? []).flatMap(({ players }) => players.flatMap((player) => [player.name, ...player.otherNames])),
  ],
  Map: (match) => match.recordings.map((recording) => recording.map),
  Server: (match) => [match.serverId],
  Match: (match) => [match.matchId],
};

/**
 * Only ids differ by their letter case. Of other names, the newest spelling is kept.
 * @param {Kind} kind
 * @param {string[]} names
 */
function distinct(kind, names) {
  const spellings = Map.groupBy(names, (name) => (kind === "Server" || kind === "Match" ? name : name.toLowerCase()));
  return [...spellings.values()].flatMap((same) => same.slice(0, 1));
}

/**
 * Returns the names that hold all of a text's words. Within each kind, those that begin with it come first.
 * @param {string} text
 * @param {Match[]} matches
 * @returns {Choice[]}
 */
export function choicesFor(text, matches) {
  const words = wordsIn(plainName(text).toLowerCase());
  if (words.length === 0) return [];
  const begins = (/** @type {string} */ name) => Number(name.toLowerCase().startsWith(words[0] ?? ""));
  return /** @type {Kind[]} */ (Object.keys(namesOf)).flatMap((kind) =>
    distinct(kind, matches.flatMap(namesOf[kind]))
      .filter((name) => words.every((word) => name.toLowerCase().includes(word)))
      .sort((a, b) => begins(b) - begins(a))
      .slice(0, perKind)
      .map((name) => ({ kind, name })),
  );
}
