// The one source for "who am I". A page is filled for one caller. It ends for good when that may no longer be who is
// looking: after a 401, a sign-in or a sign-out in any tab, a revoked token, or leaving for the back/forward cache.

import { answerLimit, request, root, withBody } from "./http.js";

/**
 * @typedef {object} Caller
 * @property {boolean} reads may see matches
 * @property {boolean} staff may start and stop them
 * @property {boolean} open the service has no tokens
 * @property {string} name of the token, or empty without one
 * @property {number} liveDelayMs
 * @property {string} grpc the port, for staff
 * @property {boolean} tv there is a relay
 */

const path = "viewer/session";
/** A revoked token is noticed by asking, since a browser has too few connections to keep one open for each tab. */
const checkEvery = 3000;
const otherTabs = new BroadcastChannel(`mvd ${root}`);
const page = new AbortController();

/** Aborts when the page ends. api.js gives it to every request, and whatever else outlasts a moment must heed it. */
export const signal = page.signal;

/** @returns {Promise<Caller>} */
export const whoAmI = async () => (await request(path, { signal: AbortSignal.timeout(answerLimit) })).json();

/** Ends the page, because its caller is gone. */
export const endPage = () => page.abort();

/**
 * Whether a page that was filled for one caller is right for another.
 * @param {Caller} a
 * @param {Caller} b
 */
export const sameCaller = (a, b) => a.name === b.name && a.reads === b.reads && a.staff === b.staff && a.open === b.open;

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
  if (!caller.name && !caller.open) return; // the public has nothing to lose
  const timer = setInterval(check, checkEvery);
  signal.addEventListener("abort", () => clearInterval(timer));
}

/**
 * The token goes into a cookie that no script can read.
 * @param {string} token
 */
export async function signIn(token) {
  await request(path, withBody("POST", { token }));
  otherTabs.postMessage("changed");
}

export async function signOut() {
  await request(path, withBody("DELETE", {}));
  otherTabs.postMessage("changed");
  endPage();
}

/**
 * Calls a function whenever the caller may have changed: when the page ends, and at each later sign-in, sign-out or
 * return from the back/forward cache.
 * @param {() => void} listener
 */
export function onCallerChange(listener) {
  const changed = () => (signal.aborted ? listener() : endPage());
  signal.addEventListener("abort", listener);
  otherTabs.addEventListener("message", changed);
  addEventListener("pagehide", endPage);
  addEventListener("pageshow", (event) => event.persisted && changed());
}
