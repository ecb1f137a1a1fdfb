// The one source for "who am I". A page is filled for one caller. It ends for good when that may no longer be who is
// looking: after a 401, a sign-in or a sign-out in any tab, a revoked token, or leaving for the back/forward cache.

import { answerLimit, Refusal, request, root, withBody } from "./http.js";

/**
 * @typedef {object} Caller
 * @property {boolean} reads may see matches
 * @property {boolean} staff may start and stop them
 * @property {boolean} seesAll has no delay, and sees private text and the servers
 * @property {string} role of the token, or empty without one
 * @property {string} guest the one match that a guest's link opens, or empty
 * @property {string} site the root of the site itself, which a guest's pages are not under
 * @property {boolean} open the service has no tokens
 * @property {string} name of the token, or empty without one
 * @property {number} liveDelayMs
 * @property {string} grpc the port, for staff
 * @property {boolean} tv there is a relay
 */

const path = "viewer/session";
/** A revoked token is noticed by asking, since a browser has too few connections to keep one open for each tab. */
const checkEvery = 3000;
/** @type {BroadcastChannel | undefined} */
let otherTabs;
const page = new AbortController();

/** Aborts when the page ends. api.js gives it to every request, and whatever else outlasts a moment must heed it. */
export const signal = page.signal;

/**
 * Returns null for a guest whose link no longer works.
 * @returns {Promise<Caller | null>}
 */
export async function whoAmI() {
  try {
    return await (await request(path, { signal: AbortSignal.timeout(answerLimit) })).json();
  } catch (error) {
    if (error instanceof Refusal && error.status === 401) return null;
    throw error;
  }
}

/** Whether the last news of the caller was a 401. Loading the page again for the same one would only bring another. */
export let refused = false;

const endPage = () => page.abort();

/** Ends the page after a 401. */
export function noteRefusal() {
  refused = true;
  endPage();
}

/**
 * Whether a page that was filled for one caller is right for another.
 * @param {Caller | null} a
 * @param {Caller} b
 */
export const sameCaller = (a, b) => a?.name === b.name && a.role === b.role && a.reads === b.reads && a.open === b.open;

/**
 * Ends the page as soon as its caller changes.
 * @param {Caller} caller
 */
export function watchCaller(caller) {
  let asking = false;
  const check = async () => {
    if (asking) return;
    asking = true;
    const now = await whoAmI().catch(() => caller); // an outage signs nobody out
    asking = false;
    if (!sameCaller(now, caller)) endPage();
  };
  document.addEventListener("visibilitychange", () => document.hidden || check(), { signal });
  if (!caller.name && !caller.guest && !caller.open) return; // the public has nothing to lose
  const timer = setInterval(check, checkEvery);
  signal.addEventListener("abort", () => clearInterval(timer));
}

/**
 * The token goes into a cookie that no script can read.
 * @param {string} token
 */
export async function signIn(token) {
  await request(path, withBody("POST", { token }));
  otherTabs?.postMessage("changed");
}

export async function signOut() {
  await request(path, withBody("DELETE", {}));
  otherTabs?.postMessage("changed");
  endPage();
}

/**
 * Calls a function whenever the caller may have changed: when the page ends, and at each later sign-in, sign-out or
 * return from the back/forward cache.
 * @param {() => void} listener
 */
export function onCallerChange(listener) {
  const changed = () => {
    refused = false;
    signal.aborted ? listener() : endPage();
  };
  signal.addEventListener("abort", listener);
  const listen = () => {
    otherTabs = new BroadcastChannel(`mvd ${root}`);
    otherTabs.addEventListener("message", changed);
  };
  listen();
  addEventListener("pagehide", () => {
    otherTabs?.close(); // a page in the cache can take no message
    endPage();
  });
  addEventListener("pageshow", (event) => {
    if (!event.persisted) return;
    listen();
    changed();
  });
}
