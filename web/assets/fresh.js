// Keeps a page up to date by asking again and again. No tab holds a connection open, since a browser has only six.

import { signal as pageSignal } from "./caller.js";
import { answerLimit, messageOf, Refusal } from "./http.js";
import { h, render } from "./render.js";

/** @import { Children } from "./render.js" */

/** An answer that takes longer than this makes what is on the page doubtful. */
export const slowAfter = 4000;

/**
 * The latest answer, and why there is no newer one.
 * @template T
 * @typedef {{data?: T, time?: Date, trouble?: unknown}} Latest
 */

/** Settles when no mouse button or finger is down. A page that moved between press and release would eat the click. */
let released = Promise.resolve();
addEventListener("pointerdown", () => {
  released = new Promise((resolve) => {
    const done = new AbortController();
    const release = () => {
      done.abort();
      setTimeout(resolve); // after the click
    };
    for (const name of ["pointerup", "pointercancel"]) addEventListener(name, release, { signal: done.signal });
    setTimeout(release, 2000); // a menu or another window may take the release
  });
});

/**
 * Loads something now, and again after each pause while the page is visible.
 * @template T
 * @param {(signal: AbortSignal) => Promise<T>} load
 * @param {number} pause in milliseconds
 * @param {(latest: Latest<T>) => void} show
 * @returns {() => Promise<void>} loads at once, in place of any load that is under way
 */
export function keepFresh(load, pause, show) {
  /** @type {Latest<T>} */
  let latest = {};
  let turn = new AbortController();
  let timer = 0;
  const refresh = async () => {
    clearTimeout(timer);
    turn.abort();
    turn = new AbortController();
    const current = AbortSignal.any([turn.signal, pageSignal]);
    const update = async (/** @type {Latest<T>} */ news) => {
      await released;
      if (current.aborted) return;
      latest = { ...latest, ...news };
      show(latest);
    };
    const slow = setTimeout(() => latest.trouble || update({ trouble: "The service is slow to answer" }), slowAfter);
    const news = await load(AbortSignal.any([current, AbortSignal.timeout(answerLimit)])).then(
      (data) => ({ data, time: new Date(), trouble: undefined }),
      (trouble) => (isMistake(trouble) ? { data: undefined, trouble } : { trouble }),
    );
    clearTimeout(slow);
    await update(news);
    if (!current.aborted) timer = setTimeout(() => document.hidden || refresh(), pause);
  };
  document.addEventListener("visibilitychange", () => document.hidden || refresh(), { signal: pageSignal });
  return refresh;
}

/**
 * Whether the request itself was wrong, so that an earlier answer says nothing about it.
 * @param {unknown} error
 */
const isMistake = (error) => error instanceof Refusal && error.status === 400;

/**
 * Says that what is on the page may be out of date.
 * @param {Latest<unknown>} latest
 */
export function staleWarning({ data, time, trouble }) {
  if (!data || !trouble) return null;
  const words = `${messageOf(trouble)} This page shows how things stood at ${time?.toLocaleTimeString()}, and keeps trying.`;
  return h("p", { class: "toast warning", role: "alert" }, words);
}

/**
 * Renders a page. An element with an id keeps the focus even if it has moved to another list.
 * @param {Children} page
 * @param {HTMLElement} container
 */
export function redraw(page, container) {
  const focused = document.activeElement?.id;
  render(page, container);
  if (focused && document.activeElement === document.body) document.getElementById(focused)?.focus({ preventScroll: true });
}
