// The service's routes, and the shapes of their answers. docs/api.md describes those under v1/.

/** @typedef {{reads: boolean, staff: boolean, open: boolean, name: string, liveDelayMs: number, grpc: string, tv: boolean}} Caller */
/** @typedef {{slot: number, name: string, coloredName: string, team: number, bot: boolean, score: number, outsideResult: boolean, won: boolean}} Player */
/** @typedef {{elapsed: string, lostFrames: number, duration?: string, cause: string}} Gap */
/**
 * @typedef {object} Recording
 * @property {number} number
 * @property {boolean} stored
 * @property {string} map
 * @property {string} [duration]
 * @property {string} sizeBytes
 * @property {Gap[]} gaps
 * @property {Player[]} players
 * @property {{team: number, score: number, won: boolean}[]} teams
 * @property {boolean} forfeited
 * @property {boolean} oneView
 */
/**
 * @typedef {object} Match
 * @property {string} matchId
 * @property {string} serverId
 * @property {string} state
 * @property {string} endReason
 * @property {string} lastError
 * @property {string} warning
 * @property {boolean} oneView
 * @property {{format: string, sizeBytes: string} | null} [original]
 * @property {string} continues
 * @property {string[]} continuedBy
 * @property {number[]} lostRecordings
 * @property {string} startTime
 * @property {Record<string, string>} labels
 * @property {Recording[]} recordings
 */
/**
 * @typedef {object} Server
 * @property {string} serverId
 * @property {boolean} connected
 * @property {string} node
 * @property {string} client
 * @property {string} map
 * @property {Player[]} players
 * @property {string} matchId
 * @property {string} [lastFrameAge]
 * @property {string} [lastSeenTime]
 * @property {number} backlog
 * @property {number} lostFrames
 */
/**
 * @typedef {object} Standing
 * @property {number} slot
 * @property {string} name
 * @property {string} coloredName
 * @property {string} team
 * @property {boolean} bot
 * @property {number} leftMs
 * @property {number} score
 * @property {number} kills
 * @property {number} deaths
 * @property {number} suicides
 * @property {number} captures
 * @property {number} pickups
 * @property {string[]} [omitted] which of those a client's demo does not show
 */
/** @typedef {Omit<Standing, "score" | "captures" | "pickups" | "leftMs"> & Partial<Standing> & {left?: boolean, drops?: object[], stays: number[]}} GamePlayer */
/**
 * @typedef {object} Game
 * @property {number} number
 * @property {boolean} ended
 * @property {boolean} forfeited
 * @property {{team: string, score: number}[]} teams
 * @property {{team?: string, name?: string} | null} winner
 * @property {GamePlayer[]} players
 */
/**
 * A player is named by an index in players, and nobody by -1.
 * @typedef {object} Stats
 * @property {string} mod
 * @property {number} durationMs
 * @property {string[]} omitted
 * @property {Game[]} games
 * @property {Standing[]} players
 * @property {{team: string, score: number}[]} teams
 * @property {{elapsedMs: number, player: number, team?: string, score: number}[]} scores
 * @property {{attackerPlayer: number, victimPlayer: number, position?: number[], attackerPosition?: number[]}[]} kills
 * @property {{attackerPlayer: number, victimPlayer: number, kills: number}[]} killMatrix
 */

/** Where the service is, which behind a proxy need not be "/". */
export const root = new URL("../", import.meta.url).pathname;

/** @param {string} id */
export const matchPath = (id) => `matches/${encodeURIComponent(id)}`;

/** Whether staff have asked for no private text, as one who casts would. */
export const asPublic = !/^(0|f|false)$/i.test(new URLSearchParams(location.search).get("public") ?? "false");

/**
 * A query that keeps to that.
 * @param {string} parameters
 */
export const queryOf = (parameters = "") => `?${[parameters, asPublic && "public"].filter(Boolean).join("&")}`;

/** An answer that is not a success. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * @param {string} path from the root
 * @param {RequestInit} [options]
 */
export async function open(path, options) {
  const response = await fetch(root + path, options);
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  throw new Refusal(response.status, body.message ?? `the service answered with status ${response.status}`);
}

/**
 * @param {string} path
 * @returns {Promise<any>}
 */
export async function get(path) {
  return (await open(path)).json();
}

/**
 * @param {"POST" | "DELETE"} method
 * @param {string} path
 * @param {object} body
 */
export function send(method, path, body) {
  return open(path, { method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
}

/** @param {number} ms */
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * Waits for the next look at something that changes, which a hidden page puts off.
 * @param {number} ms
 */
export async function nextLook(ms) {
  do await sleep(ms);
  while (document.hidden);
}
