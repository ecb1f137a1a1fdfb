// A match's result: who played, the score, and each game. The list and the match's page both show it.

import { h } from "./render.js";
import { counted, isLive, wordsOf } from "./text.js";
import { coloredName } from "./widgets.js";

/** @import { Match } from "./api.js" */

/** @typedef {{name: string, team: number, score?: number, won: boolean}} GameSide */
/**
 * @typedef {object} GameResult
 * @property {number} number
 * @property {string} map
 * @property {string} status
 * @property {GameSide[]} sides
 * @property {string} winner
 * @property {boolean} forfeited
 * @property {boolean} corrected
 * @property {string} matchId empty for a game that was only entered
 * @property {number} recording
 * @property {number} recordingGame
 * @property {{name: string, otherNames: string[], side: string, team: number}[]} players
 */
/**
 * @typedef {object} MatchResult
 * @property {{name: string, named: boolean, score: number, won: boolean}[]} sides
 * @property {GameResult[]} games
 * @property {boolean} complete
 * @property {string} winner
 * @property {boolean} draw
 * @property {string} note
 * @property {boolean} teams
 * @property {{kind: string, game: number, winner: string, reason: string, by: string, time: string}[]} corrections
 */
/**
 * One side of the headline. A team with no name is known by its players.
 * @typedef {{names: string[], score?: number | undefined, won: boolean, team: number}} Rival
 */

const spectators = 3;

/** @param {GameResult} game */
const counts = (game) => wordsOf(game.status) === "counted";

/**
 * Returns the game whose score stands for the match: its only one that counts, or with none of those its last.
 * A series, and a match that may yet become one, has none.
 * @param {MatchResult} result
 */
function soleGame({ games, complete }) {
  const played = games.filter(counts);
  if (!complete || played.length > 1) return undefined;
  return played[0] ?? games.findLast((game) => wordsOf(game.status) !== "void");
}

/**
 * @param {MatchResult} result
 * @returns {Rival[]}
 */
function rivalsOf(result) {
  const game = soleGame(result);
  const lineUp = (game ?? result.games.at(-1))?.players ?? [];
  const namesOf = (/** @type {string} */ name, /** @type {number} */ team) => {
    if (!result.teams || result.sides.some((side) => side.name === name && side.named)) return [name];
    const members = lineUp.filter((player) => player.side === name || player.team === team);
    return members.length ? members.map((player) => player.name) : [name];
  };
  if (game) return game.sides.map((side) => ({ ...side, names: namesOf(side.name, side.team) }));
  const begun = result.games.some(counts);
  return result.sides.map(({ name, score, won }) => ({
    names: namesOf(name, -1),
    score: begun ? score : undefined,
    won,
    team: 0,
  }));
}

/**
 * For a match with no games, as in a mod that is not known, or before its first is stored.
 * @param {Match} match
 * @returns {Rival[]}
 */
function rivalsInRecording(match) {
  const recording = match.recordings.at(-1);
  const over = Boolean(recording?.stored) && !isLive(match);
  const players = (recording?.players ?? []).filter((player) => player.team !== spectators && !(over && player.outsideResult));
  if (over) players.sort((a, b) => Number(b.won) - Number(a.won) || b.score - a.score);
  if (!players.some((player) => player.team > 0)) {
    return players.map(({ name, score, won }) => ({ names: [name], score: over ? score : undefined, won: over && won, team: 0 }));
  }
  return [1, 2].map((team) => {
    const standing = over ? recording?.teams.find((other) => other.team === team) : undefined;
    const names = players.filter((player) => player.team === team).map((player) => player.name);
    return { names, score: standing?.score, won: Boolean(standing?.won), team };
  });
}

/** @param {Match} match */
const rivalsIn = (match) => (match.result ? rivalsOf(match.result) : rivalsInRecording(match));

/**
 * Two teams or two players face each other. Of more, the first stands against the second.
 * @param {Match} match
 */
export function headline(match) {
  const [first, second, ...others] = rivalsIn(match);
  if (!first || !second) return null;
  const colored = new Map(match.recordings.flatMap(({ players }) => players.map((player) => [player.name, player.coloredName])));
  const side = (/** @type {Rival} */ { names, won }, /** @type {number} */ more) =>
    h(
      "div",
      { class: won ? "side won" : "side" },
      names.slice(0, 2).map((name) => coloredName(colored.get(name) ?? name)),
      more > 0 && h("small", { title: counted(more, "more player") }, `+${more}`),
      won && h("span", { class: "unseen" }, " (won)"),
    );
  const points = (/** @type {Rival} */ { score, team, won }) =>
    h("b", { class: `points ${["", "red", "blue"][team]} ${won ? "won" : ""}` }, score);
  return h(
    "div",
    { class: "result" },
    side(first, first.names.length - 2),
    first.score === undefined || second.score === undefined
      ? h("span", { class: "versus" }, "vs")
      : [points(first), points(second)],
    side(second, others.length || second.names.length - 2),
  );
}

/**
 * The headline as text, for the tab's title. It is empty without two sides.
 * @param {Match} match
 */
export function headlineText(match) {
  const [first, second, ...others] = rivalsIn(match);
  if (!first || !second) return "";
  const more = (/** @type {number} */ count) => (count > 0 ? ` (+${count})` : "");
  const side = (/** @type {Rival} */ { names }) => names.slice(0, 2).join(", ") + more(names.length - 2);
  const score = first.score === undefined || second.score === undefined ? "vs" : `${first.score} : ${second.score}`;
  return `${side(first)} ${score} ${side(second)}${more(others.length)}`;
}

/** @type {Record<string, string>} */
const statusNames = { unfinished: "unfinished", void: "void", outside: "not counted", unclear: "sides not known" };

/**
 * A game's map and score, in the order of the headline's sides, and whatever is unusual about it.
 * @param {Match} match
 * @param {GameResult} game
 */
export function gameFacts(match, game) {
  const rivals = match.result?.sides ?? [];
  // Unless the headline's two sides played it, the score alone does not say whose it is.
  const theirs = rivals.length === 2 && rivals.every(({ name }, i) => name === game.sides[i]?.name);
  const sides = theirs ? game.sides : game.sides.toSorted(({ score: a = 0 }, { score: b = 0 }) => b - a);
  const scores = sides.slice(0, 2).map((side) => side.score);
  const leader = scores[0] !== scores[1] && sides[0]?.name;
  const winner = theirs ? game.forfeited && game.winner : game.winner || (rivals.length === 2 && leader);
  const notes = [statusNames[wordsOf(game.status)], game.forfeited ? "forfeit" : game.corrected && counts(game) && "corrected"];
  return [
    h("span", {}, game.map || `Game ${game.number}`),
    scores.length === 2 && !scores.includes(undefined) && h("b", {}, scores.join(" : ")),
    winner && coloredName(winner),
    notes.map((note) => note && h("small", {}, note)),
  ];
}

/** @param {Match} match */
function gameScores(match) {
  const games = match.result?.games ?? [];
  const item = (/** @type {GameResult} */ game) =>
    h("li", { class: counts(game) ? undefined : "uncounted" }, h("div", {}, gameFacts(match, game)));
  return games.length > 0 && h("ol", { class: "game-scores", "aria-label": "Games" }, games.map(item));
}

/**
 * The headline with the games below it.
 * @param {{match: Match}} props
 */
export function Result({ match }) {
  const [top, games] = [headline(match), gameScores(match)];
  return top || games ? h("div", { class: "outcome" }, top, games) : null;
}
