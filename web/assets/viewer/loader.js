// Fetches what the viewer wants, and tells it the answers. Each request is short, so that many tabs share the few
// connections which a browser opens over plain HTTP.

import { get, matchPath, nextLook, queryOf, sleep } from "../api.js";
import { answerLimit, messageOf, Refusal } from "../http.js";

/** @import { Match } from "../api.js" */
/** @import { News, Viewer, Want } from "./machine.js" */

/** Dragging along the timeline must not queue a request for every run that it passes. */
const runsAtOnce = 2;
/** A correction of the result, a label or a continuation shows within this many milliseconds. */
const matchAge = 15_000;
const retryPause = { run: 1500, index: 1500, overview: 8000 };

/** @param {string} path */
const getSoon = (path) => get(path, { signal: AbortSignal.timeout(answerLimit) });

/** @param {unknown} error */
const isNotFound = (error) => error instanceof Refusal && error.status === 404;

/**
 * The match as the page's caller may know it, which with ?public is as a reader does.
 * @param {string} id
 * @returns {Promise<Match>}
 */
export const getMatch = (id) => getSoon(`viewer/${matchPath(id)}${queryOf()}`);

export class Loader {
  #viewer;
  #path;
  /** @type {Map<string, Want["kind"]>} the requests under way, and those that wait to be tried again */
  #busy = new Map();

  /** @param {Viewer} viewer */
  constructor(viewer) {
    this.#viewer = viewer;
    this.#path = `viewer/${matchPath(viewer.match.matchId)}`;
  }

  /** Keeps the match up to date, until it is deleted or the page ends. */
  async follow() {
    const viewer = this.#viewer;
    let [cursor, stamp, looked, failures] = ["", "", performance.now(), 0];
    while (!viewer.gone) {
      let pause = matchAge;
      try {
        /** @type {News | undefined} */
        const news = viewer.changing ? await getSoon(`${this.#path}/live${queryOf(`after=${cursor}`)}`) : undefined;
        if (news) {
          viewer.tick(performance.now());
          viewer.takeNews(news);
          [cursor, pause] = [news.next, news.pauseMs];
        }
        if ((news && news.stamp !== stamp) || performance.now() - looked >= matchAge) {
          viewer.takeMatch(await getMatch(viewer.match.matchId));
          [stamp, looked] = [news?.stamp ?? "", performance.now()];
        }
        failures = 0;
      } catch (error) {
        viewer.gone ||= isNotFound(error);
        viewer.feed.failure = messageOf(error);
        if (viewer.changing) pause = Math.min(500 * 2 ** failures++, 4000) * (0.5 + Math.random());
      }
      await nextLook(pause);
    }
  }

  /** Begins the requests that the viewer wants and that are not under way. */
  fetchWanted() {
    for (const want of this.#viewer.wants()) {
      const path = this.#pathOf(want);
      const runs = [...this.#busy.values()].filter((kind) => kind === "run").length;
      if (!this.#busy.has(path) && (want.kind !== "run" || runs < runsAtOnce)) void this.#fetch(want, path);
    }
  }

  /** Does not wait out the pause after a failed overview. */
  retryOverview() {
    if (!this.#viewer.failures.overview) return;
    this.#viewer.failures = { ...this.#viewer.failures, overview: "" };
    for (const [path, kind] of this.#busy) if (kind === "overview") this.#busy.delete(path);
  }

  /** @param {Want} want */
  #pathOf(want) {
    const { number, indexed } = want.recording;
    if (want.kind === "overview") return `recordings/${number}/overview`;
    return want.kind === "run" ? `${indexed ? "recordings" : "live"}/${number}/runs/${want.run}` : `recordings/${number}/runs`;
  }

  /**
   * @param {Want} want
   * @param {string} path
   */
  async #fetch(want, path) {
    const [viewer, { kind, recording }] = [this.#viewer, want];
    this.#busy.set(path, kind);
    try {
      // For an overview the service reads the whole recording, and may first wait for its turn.
      const answer = await (kind === "overview" ? get : getSoon)(`${this.#path}/${path}${queryOf()}`);
      if (want.kind === "run") recording.takeRun(want.run, answer.frames);
      else if (kind === "index") recording.takeIndex(answer);
      else recording.takeOverview(answer);
      if (viewer.failures[kind]) viewer.failures = { ...viewer.failures, [kind]: "" };
    } catch (error) {
      if (recording === viewer.recording) viewer.failures = { ...viewer.failures, [kind]: messageOf(error) };
      if (isNotFound(error)) viewer.gone ||= await getMatch(viewer.match.matchId).then(() => false, isNotFound);
      await sleep(retryPause[kind]);
    }
    this.#busy.delete(path);
  }
}
