// A recording's statistics, as docs/statistics.md describes them, and who is who in them.

/** @typedef {{startMs: number, endMs: number}} Period */
/**
 * One client's time in a slot.
 * @typedef {object} Stay
 * @property {number} slot
 * @property {string} name
 * @property {string} coloredName
 * @property {string} team
 * @property {boolean} bot
 * @property {number} joinedMs
 * @property {number} leftMs
 * @property {number} score
 * @property {number} kills
 * @property {number} deaths
 * @property {number} suicides
 * @property {number} captures
 * @property {number} pickups
 * @property {string[]} [omitted] which of those a client's demo does not show
 */
/**
 * One person in a game. A figure that is not known is absent.
 * @typedef {object} Person
 * @property {number} slot
 * @property {string} name
 * @property {string} coloredName
 * @property {string} team
 * @property {boolean} bot
 * @property {number[]} stays indexes in the statistics' players
 * @property {Period[]} [drops]
 * @property {boolean} [left]
 * @property {number} [score]
 * @property {number} kills
 * @property {number} deaths
 * @property {number} suicides
 * @property {number} [captures]
 * @property {number} [pickups]
 * @property {number} [damageGiven]
 * @property {number} [damageTaken]
 * @property {string} [damageSource]
 * @property {string} [accuracySource]
 * @property {{weapon: string, shots?: number, hits?: number, kills: number}[]} weapons
 */
/**
 * @typedef {object} Game
 * @property {number} number
 * @property {number} startMs
 * @property {number} endMs
 * @property {number} startClockMs
 * @property {number} endClockMs
 * @property {boolean} ended
 * @property {boolean} forfeited
 * @property {Period[]} timeOuts
 * @property {{team: string, score: number, name?: string}[]} teams
 * @property {{team?: string, name?: string} | null} winner
 * @property {Person[]} players
 */
/** @typedef {{kind: string, player: number, slot: number, name: string, words: string, fromMs: number, toMs: number, game: number, clockMs?: number}} Highlight */
/**
 * @typedef {object} Stats
 * @property {string} mod
 * @property {string} viewFormat that of the demos which the recording's own game plays
 * @property {number} durationMs
 * @property {string[]} omitted
 * @property {Game[]} games
 * @property {Stay[]} players
 * @property {Game["teams"]} teams
 * @property {Highlight[]} highlights
 */

/**
 * The stays of whoever had a slot at a time. One who reconnected has several.
 * @param {Stats} stats
 * @param {number} slot
 * @param {number} time
 */
export function staysOf(stats, slot, time) {
  const stay = stats.players.findLastIndex((player) => player.slot === slot && player.joinedMs <= time);
  const person = stats.games.flatMap((game) => game.players).filter((player) => player.stays.includes(stay));
  return stay < 0 ? [] : [...new Set([stay, ...person.flatMap((player) => player.stays)])].sort((a, b) => a - b);
}

/**
 * Whether a stay covers a time. One that lasts to the end of the statistics goes on in a running match.
 * @param {Stats} stats
 * @param {Stay} stay
 * @param {number} time
 */
export const isThere = (stats, stay, time) => stay.joinedMs <= time && (time < stay.leftMs || stay.leftMs >= stats.durationMs);

/**
 * A recording in which no game was found, as if all of it were game 0.
 * @param {Stats} stats
 * @returns {Game}
 */
export function wholeAsGame(stats) {
  const players = stats.players
    .map((stay, index) => {
      const unknown = Object.fromEntries((stay.omitted ?? []).map((key) => [key, undefined]));
      return { ...stay, ...unknown, stays: [index], left: stay.leftMs < stats.durationMs, weapons: [] };
    })
    .filter((player) => player.team !== "spectator" || player.kills + player.deaths > 0);
  const span = { startMs: 0, endMs: stats.durationMs, startClockMs: 0, endClockMs: stats.durationMs };
  return { number: 0, ...span, ended: true, forfeited: false, timeOuts: [], teams: stats.teams, winner: null, players };
}
