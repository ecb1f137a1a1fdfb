// The list of matches. The address holds the search and the page.

import { downloadLink, toasts } from "../actions.js";
import { get, matchPath, Refusal, root } from "../api.js";
import { keepFresh, redraw, staleWarning } from "../fresh.js";
import { h } from "../render.js";
import { Result } from "../result.js";
import { address, parametersOf, searchIn, stateChoices, withQuery } from "../search/address.js";
import { SearchForm } from "../search/form.js";
import { clock, isLive, millisecondsOf } from "../text.js";
import { failure, labelLinks, moment, stateBadge } from "../widgets.js";
import { welcome } from "./welcome.js";

/** @import { Outcome } from "../actions.js" */
/** @import { Match, Caller } from "../api.js" */
/** @import { Latest } from "../fresh.js" */
/** @typedef {{matches: Match[], nextPageToken: string}} Page */
/** @typedef {{query: URLSearchParams, live: Match[], past: Page}} Found */

const pageSize = 25;

/**
 * @param {HTMLElement} container
 * @param {Caller} caller
 */
export function showMatches(container, caller) {
  document.title = "Matches · mvd";
  /** @type {Latest<Found>} */
  let latest = {};
  /** @type {Outcome | undefined} */
  let outcome;
  const report = (/** @type {Outcome | undefined} */ news) => {
    outcome = news;
    draw();
  };
  const draw = () => {
    const { data: found, trouble } = latest;
    const matches = found ? [...found.live, ...found.past.matches] : [];
    const results = found ? listing(caller, found, report) : trouble ? [failure(trouble), location.search && showAll()] : null;
    const page = [
      h("h1", {}, "Matches"),
      h(SearchForm, { matches, onSearch: refresh }),
      h("div", { class: "results" }, results),
      toasts(outcome, report, staleWarning(latest)),
    ];
    redraw(page, container);
  };
  const refresh = keepFresh(search, 5000, (news) => {
    latest = news;
    draw();
  });
  draw();
  return refresh();
}

/**
 * @param {AbortSignal} signal
 * @returns {Promise<Found>}
 */
async function search(signal) {
  const query = address();
  const pageToken = query.get("page") ?? "";
  /** @returns {Promise<Page>} */
  const list = (/** @type {string[] | undefined} */ states, /** @type {number} */ size) =>
    get(`v1/matches?${parametersOf(query, states)}&${new URLSearchParams({ pageSize: `${size}`, pageToken })}`, { signal });
  const [live, past] = await Promise.all([
    pageToken || query.get("state") ? undefined : list(stateChoices.live?.states, pageSize + 1),
    list(["finalizing", "stored", "failed"], pageSize),
  ]).catch((error) => {
    throw /page token/.test(error.message) ? new Refusal(400, "this page of the list cannot be found") : error;
  });
  // A match that ends between the two answers is in both.
  const stillLive = live?.matches.filter(({ matchId }) => !past.matches.some((match) => match.matchId === matchId));
  return { query, live: stillLive ?? [], past };
}

const showAll = () => h("a", { href: root }, "Show all matches");

/**
 * @param {Caller} caller
 * @param {Found} found
 * @param {(outcome: Outcome | undefined) => void} report
 */
function listing(caller, { query, live, past }, report) {
  const search = searchIn(query);
  if (live.length + past.matches.length === 0) {
    if (search.size === 0 && !query.has("page")) return welcome(caller, "No matches yet");
    return h("p", { class: "notice", role: "status" }, "No match fits this search. ", showAll());
  }
  const link = (/** @type {string} */ name, /** @type {string} */ value, /** @type {string} */ text) => {
    const next = new URLSearchParams(search);
    if (value) next.set(name, value);
    return h("a", { class: "button", href: withQuery(root, next) }, text);
  };
  const stored = past.matches.some((match) => match.state === "MATCH_STATE_STORED");
  const extras = h(
    "div",
    { class: "extras" },
    h("a", { href: withQuery(`${root}totals`, search) }, "Totals"),
    downloadLink(withQuery("v1/matches.zip", parametersOf(search)), "Download all as zip", report),
  );
  return [
    live.length > 0 && h("header", {}, h("h2", {}, "Now playing")),
    live.length > 0 && h("ul", { class: "matches live" }, live.slice(0, pageSize).map(row)),
    live.length > pageSize && h("p", { class: "buttons" }, link("state", "live", "All live matches")),
    past.matches.length > 0 &&
      h(
        "header",
        {},
        h("h2", {}, stateChoices[search.get("state") ?? ""]?.name ?? "Played"),
        stored && search.size > 0 && extras,
      ),
    past.matches.length > 0 && h("ul", { class: "matches" }, past.matches.map(row)),
    h(
      "p",
      { class: "buttons" },
      query.has("page") && link("page", "", "Newest"),
      past.nextPageToken && link("page", past.nextPageToken, "Older"),
    ),
  ];
}

/** @param {Match} match */
function row(match) {
  const length = millisecondsOf(match.duration);
  const withScores = new Set(match.result?.games.map((game) => game.map));
  const maps = [...new Set(match.recordings.map((recording) => recording.map))].filter((map) => !withScores.has(map));
  const gaps = match.recordings.some((recording) => recording.gaps.length > 0);
  return h(
    "li",
    { key: match.matchId },
    h(Result, { match }),
    h(
      "div",
      { class: "about" },
      h(
        "div",
        { class: "title" },
        h("a", { id: `match ${match.matchId}`, href: root + matchPath(match.matchId) }, match.matchId),
        stateBadge(match),
        match.oneView && h("span", { class: "badge" }, "One view"),
        gaps && h("span", { class: "badge warning" }, "Gaps"),
      ),
      h(
        "div",
        { class: "facts" },
        maps.length > 0 && h("span", {}, maps.join(", ")),
        length > 0 && h("span", {}, clock(length), isLive(match) && " so far"),
        match.serverId && h("span", {}, match.serverId),
        moment(match.startTime),
      ),
      h("div", { class: "chips" }, labelLinks(match)),
    ),
  );
}
