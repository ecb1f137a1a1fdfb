// A recording's two kinds of time: the elapsed time, which the viewer counts in, and each game's own clock.

import { clock } from "../text.js";

/** @import { Game } from "./stats.js" */

/**
 * A time to the millisecond, and so to the frame: "3:12.350".
 * @param {number} ms
 */
export const exactClock = (ms) => `${clock(ms)}.${String(Math.floor(Math.max(ms, 0)) % 1000).padStart(3, "0")}`;

/**
 * Reads "83.5", "1:23.5" or "1:02:03" as milliseconds, and anything else as NaN.
 * @param {string} text
 */
export const parseTime = (text) => (/^\d+(:[0-5]\d){0,2}(\.\d+)?$/.test(text.trim()) ? parseLinkTime(text) : Number.NaN);

/**
 * Also reads "1:5" and "0:90", which links have always been free to have.
 * @param {string} text
 */
export function parseLinkTime(text) {
  if (!/^\d+(:\d+){0,2}(\.\d+)?$/.test(text.trim())) return Number.NaN;
  return Math.round(1000 * text.split(":").reduce((sum, part) => sum * 60 + Number(part), 0));
}

/**
 * @param {Game[]} games
 * @param {number} time
 */
export const gameAt = (games, time) => games.findLast((game) => game.startMs <= time && time <= game.endMs);

/**
 * What a game's clock shows at an elapsed time. It stands still in a time-out.
 * @param {Game} game
 * @param {number} time
 */
export function clockAt(game, time) {
  const halted = game.timeOuts.reduce((sum, { startMs, endMs }) => sum + Math.max(Math.min(time, endMs) - startMs, 0), 0);
  return game.startClockMs + time - game.startMs - halted;
}

/**
 * The elapsed time at which a game's clock first shows a time.
 * @param {Game} game
 * @param {number} shown
 */
export function elapsedAt(game, shown) {
  const start = game.startMs + shown - game.startClockMs;
  return game.timeOuts.reduce((at, { startMs, endMs }) => (startMs < at ? at + endMs - startMs : at), start);
}

/** @typedef {{kind: "warm-up" | "game" | "break" | "time-out", name: string, from: number, to: number}} Stretch */

/**
 * Divides a recording into its games and what lies around them. Time-outs follow the game that they lie in.
 * @param {Game[]} games
 * @param {number} end
 * @param {boolean} growing whether the last game may have gone on since the statistics were made
 */
export function stretchesOf(games, end, growing) {
  /** @type {Stretch[]} */
  const stretches = [];
  let from = 0;
  for (const game of games) {
    const to = growing && !game.ended && game === games.at(-1) ? end : game.endMs;
    stretches.push(
      { kind: "warm-up", name: game === games[0] ? "Warm-up" : "Between games", from, to: game.startMs },
      { kind: "game", name: `Game ${game.number}`, from: game.startMs, to },
    );
    for (const { startMs, endMs } of game.timeOuts)
      stretches.push({ kind: "time-out", name: "Time-out", from: startMs, to: endMs });
    from = to;
  }
  stretches.push(
    games.length ? { kind: "break", name: "After the game", from, to: end } : { kind: "warm-up", name: "Warm-up", from, to: end },
  );
  const shortest = 150; // a restart leaves one frame between two games
  return stretches.filter((stretch) => stretch.kind === "game" || stretch.to - stretch.from > shortest);
}
