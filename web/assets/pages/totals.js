// Players' and teams' totals over a search. The address holds the search and the tables' order.

import { downloadLink, toasts } from "../actions.js";
import { get, root } from "../api.js";
import { keepFresh, redraw, staleWarning } from "../fresh.js";
import { h } from "../render.js";
import { address, parametersOf, searchIn, withQuery } from "../search/address.js";
import { SearchForm } from "../search/form.js";
import { counted } from "../text.js";
import { Merging } from "../totals/merge.js";
import { sorted, totalsTable } from "../totals/table.js";
import { failure } from "../widgets.js";

/** @import { Outcome } from "../actions.js" */
/** @import { Match, Caller } from "../api.js" */
/** @import { Latest } from "../fresh.js" */
/** @import { Person } from "../totals/merge.js" */
/** @import { Totals } from "../totals/table.js" */

/** @typedef {{players: Totals[], teams: Totals[], matches: number, games: number}} Sums */
/** @typedef {{search: URLSearchParams, sums: Sums, matches: Match[], people: Person[]}} Found */

/** A table shows this many rows until more are asked for. */
const firstRows = 100;

/**
 * @param {AbortSignal} signal
 * @param {boolean} admin
 * @returns {Promise<Found>}
 */
async function load(signal, admin) {
  const search = searchIn(address());
  const parameters = parametersOf(search);
  const [sums, list, names] = await Promise.all([
    get(withQuery("v1/totals", parameters), { signal }),
    search.has("q") ? get(withQuery("v1/matches", parameters), { signal }) : { matches: [] }, // for the choices
    admin ? get("v1/names", { signal }) : { people: [] },
  ]);
  return { search, sums, matches: list.matches, people: names.people };
}

/**
 * @param {HTMLElement} container
 * @param {Caller} caller
 */
export function showTotals(container, caller) {
  document.title = "Totals · mvd";
  const admin = caller.role === "admin" || caller.open;
  /** @type {Latest<Found>} */
  let latest = {};
  /** @type {Outcome | undefined} */
  let outcome;
  const limits = { players: firstRows, teams: firstRows };

  const report = (/** @type {Outcome | undefined} */ news) => {
    outcome = news;
    draw();
  };
  const table = (/** @type {"players" | "teams"} */ kind, /** @type {string} */ title, /** @type {Found} */ { search, sums }) => {
    const [all, order] = [sums[kind], address().get(kind) ?? "wins"];
    if (all.length === 0) return null;
    const onSort = (/** @type {string} */ next) => {
      const query = address();
      query.set(kind, next);
      history.replaceState(history.state, "", `?${query}`);
      draw();
    };
    const showAll = () => {
      limits[kind] = all.length;
      draw();
    };
    const nameOf = (/** @type {Totals} */ row) =>
      admin && kind === "players" ? merging.tick(row.name, names(row)) : h("div", {}, names(row));
    const file = `v1/totals.csv?${new URLSearchParams([...parametersOf(search), ["table", kind]])}`;
    return [
      h("header", {}, h("h2", {}, title), h("div", { class: "extras" }, downloadLink(file, `${title} as CSV`, report))),
      totalsTable({ title, rows: sorted(all, order).slice(0, limits[kind]), order, onSort, nameOf }),
      all.length > limits[kind] &&
        h("p", { class: "buttons" }, h("button", { type: "button", onClick: showAll }, `Show all ${all.length}`)),
    ];
  };
  const results = (/** @type {Found} */ found) => {
    const { search, sums, people } = found;
    const matches = h("a", { href: withQuery(root, search) }, "Show the matches");
    if (sums.games === 0) return h("p", { class: "notice", role: "status" }, "No finished game fits this search. ", matches);
    const scope = `${counted(sums.games, "game")} in ${sums.matches.toLocaleString()} ${sums.matches === 1 ? "match" : "matches"}`;
    return [
      h("div", { class: "extras" }, h("span", { class: "muted", role: "status" }, scope), matches),
      table("teams", "Teams", found),
      table("players", "Players", found),
      admin && merging.list(people),
    ];
  };
  const draw = () => {
    const { data: found, trouble } = latest;
    const page = [
      h("h1", {}, "Totals"),
      h(SearchForm, { matches: found?.matches ?? [], onSearch: refresh }),
      h("div", { class: "results" }, found ? results(found) : trouble ? failure(trouble) : null),
      merging.dialog(),
      toasts(outcome, report, [staleWarning(latest), merging.offer()]),
    ];
    redraw(page, container);
  };
  const show = (/** @type {Latest<Found>} */ news) => {
    latest = news;
    draw();
  };
  const refresh = keepFresh((signal) => load(signal, admin), 60_000, show);
  const merging = new Merging({ draw, refresh, report });
  draw();
  return refresh();
}

/** @param {Totals} row */
function names({ name, otherNames, bot }) {
  const notes = [bot && "bot", otherNames.length > 0 && `also ${otherNames.join(", ")}`].filter(Boolean);
  return h("span", {}, h("bdi", {}, name), notes.length > 0 && h("small", {}, notes.join(", ")));
}
