// The service's routes, and the shapes of their answers. docs/api.md describes those under v1/.

import { noteRefusal, signal } from "./caller.js";
import { Refusal, request, withBody } from "./http.js";

export { Refusal, root } from "./http.js";

/** @typedef {import("./caller.js").Caller} Caller */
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
 * @property {import("./result.js").MatchResult | null} [result]
 * @property {string} [duration]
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

/** @param {string} id */
export const matchPath = (id) => `matches/${encodeURIComponent(id)}`;

/** Whether staff have asked for no private text, as one who casts would. */
export const asPublic = !/^(0|f|false)$/i.test(new URLSearchParams(location.search).get("public") ?? "false");

/**
 * A query that keeps to that.
 * @param {string} parameters
 */
export const queryOf = (parameters = "") => `?${[parameters, asPublic && "public"].filter(Boolean).join("&")}`;

/**
 * Makes a request that ends with the page, as does the reading of its answer. A 401 ends the page.
 * @param {string} path from the root
 * @param {RequestInit} [options]
 */
export async function open(path, options = {}) {
  try {
    return await request(path, { ...options, signal: AbortSignal.any([signal, options.signal ?? signal]) });
  } catch (error) {
    if (error instanceof Refusal && error.status === 401) noteRefusal();
    throw error;
  }
}

/**
 * @param {string} path
 * @param {RequestInit} [options]
 * @returns {Promise<any>}
 */
export async function get(path, options) {
  return (await open(path, options)).json();
}

/**
 * @param {"POST" | "PUT" | "PATCH" | "DELETE"} method
 * @param {string} path
 * @param {object} body
 */
export const send = (method, path, body) => open(path, withBody(method, body));

/**
 * Never returns once the page has ended, and so stops the loop that it is in.
 * @param {number} ms
 * @returns {Promise<void>}
 */
export const sleep = (ms) => new Promise((resolve) => setTimeout(() => signal.aborted || resolve(), ms));

/**
 * Waits for the next look at something that changes, which a hidden page puts off.
 * @param {number} ms
 */
export async function nextLook(ms) {
  do await sleep(ms);
  while (document.hidden);
}
