// The list of matches. The address holds the search, the filters and the page.

import { get, matchPath, nextLook, root } from "../api.js";
import { failure, field, fill, h, select } from "../dom.js";
import { clock, coloredName, counted, isLive, millisecondsOf, moment, stateBadge } from "../text.js";
import { labelLinks } from "./labels.js";
import { welcome } from "./welcome.js";

/** @import { Match, Recording, Caller } from "../api.js" */
/** @typedef {{matches: Match[], nextPageToken: string}} Page */

const pageSize = 25;
const liveStates = ["pending", "recording"];
const filters = ["player", "map", "server", "label", "state", "since", "until"];

/**
 * @param {HTMLElement} main
 * @param {Caller} caller
 */
export async function showMatches(main, caller) {
  document.title = "Matches · mvd";
  const results = h("div", { class: "results" });
  let latest = 0;
  let shown = "";
  const refresh = async () => {
    const turn = ++latest;
    const query = new URLSearchParams(location.search);
    const [signature, content] = await search(query).then(
      ({ live, past }) => [signatureOf(query, [...live, ...past.matches]), listing(caller, query, live, past)],
      (error) => ["", [failure(error)]],
    );
    if (turn !== latest || (signature && signature === shown)) return;
    shown = String(signature);
    fill(results, content);
  };
  fill(main, h("h1", {}, "Matches"), searchForm(refresh), results);
  for (;;) {
    await refresh();
    await nextLook(5000);
  }
}

/**
 * Tells whether a listing has changed. One that has not is left alone, with its focus and selection.
 * @param {URLSearchParams} query
 * @param {Match[]} matches
 */
const signatureOf = (query, matches) => JSON.stringify([`${query}`, matches], (key, value) => (key.endsWith("Url") ? "" : value));

/** @param {() => void} changed */
function searchForm(changed) {
  const query = new URLSearchParams(location.search);
  const input = (/** @type {string} */ name, /** @type {string} */ type, placeholder = "") =>
    h("input", { name, type, placeholder, value: query.get(name) ?? "", autocomplete: "off", autocapitalize: "off" });
  let typing = 0;
  const apply = (/** @type {Event} */ event) => {
    event.preventDefault();
    clearTimeout(typing);
    typing = setTimeout(() => {
      const given = [...new FormData(form)].map(([name, value]) => [name, String(value).trim()]).filter(([, value]) => value);
      history.replaceState(null, "", given.length ? `?${new URLSearchParams(given)}` : root);
      changed();
    }, 200);
  };
  const player = input("player", "search", "Search for a player");
  player.ariaLabel = "Player";
  const more = h(
    "div",
    { class: "filters", hidden: !filters.some((name) => name !== "player" && query.has(name)) },
    field("Map", input("map", "text", "q3dm6")),
    field("Server", input("server", "text")),
    field("Label", input("label", "text", "season=3")),
    field(
      "State",
      select(
        { name: "state" },
        [
          ["", "Any"],
          ["live", "Live"],
          ["stored", "Finished"],
          ["cancelled", "Cancelled"],
          ["failed", "Failed"],
        ],
        query.get("state") ?? "",
      ),
    ),
    field("From", input("since", "date")),
    field("To", input("until", "date")),
  );
  const unfold = () => {
    more.hidden = !more.hidden;
    toggle.ariaExpanded = String(!more.hidden);
  };
  const toggle = h("button", { type: "button", "aria-expanded": String(!more.hidden), click: unfold }, "Filters");
  const form = h("form", { class: "search", role: "search", input: apply, submit: apply }, player, toggle, more);
  return form;
}

/** @param {URLSearchParams} query */
async function search(query) {
  const state = query.get("state");
  const page = query.get("page") ?? "";
  /** @type {Page} */
  const none = { matches: [], nextPageToken: "" };
  const list = (/** @type {string[]} */ states, /** @type {number} */ size, /** @type {string} */ token) =>
    /** @type {Promise<Page>} */ (get(`v1/matches?${requestOf(query, states, size, token)}`));
  if (state) return { live: [], past: await list(state === "live" ? liveStates : [state], pageSize, page) };
  const [live, past] = await Promise.all([
    page ? none : list(liveStates, pageSize + 1, ""),
    list(["finalizing", "stored", "failed"], pageSize, page),
  ]);
  return { live: live.matches, past };
}

/**
 * @param {URLSearchParams} query
 * @param {string[]} states
 * @param {number} size
 * @param {string} pageToken
 */
function requestOf(query, states, size, pageToken) {
  // A day is the user's own, and the last one is included.
  const midnight = (/** @type {string | null} */ day, /** @type {number} */ later) => {
    const date = new Date(`${day}T00:00`);
    date.setDate(date.getDate() + later);
    return date.toJSON();
  };
  const pairs = [
    ["pageSize", String(size)],
    ["pageToken", pageToken],
    ["player", query.get("player")],
    ["map", query.get("map")],
    ["serverId", query.get("server")],
    ["since", midnight(query.get("since"), 0)],
    ["until", midnight(query.get("until"), 1)],
    ...query.getAll("label").map((label) => ["label", label]),
    ...states.map((state) => ["state", `MATCH_STATE_${state.toUpperCase()}`]),
  ];
  return new URLSearchParams(/** @type {string[][]} */ (pairs.filter(([, value]) => value)));
}

/**
 * @param {Caller} caller
 * @param {URLSearchParams} query
 * @param {Match[]} live
 * @param {Page} past
 */
function listing(caller, query, live, past) {
  if (live.length + past.matches.length === 0) {
    if (![...filters, "page"].some((name) => query.has(name))) return [welcome(caller, "No matches yet")];
    return [h("p", { class: "notice" }, "No match fits this search. ", h("a", { href: root }, "Show all matches"))];
  }
  const link = (/** @type {string} */ name, /** @type {string} */ value, /** @type {string} */ text) => {
    const next = new URLSearchParams(query);
    value ? next.set(name, value) : next.delete(name);
    return h("a", { class: "button", href: `?${next}` }, text);
  };
  return [
    live.length > 0 && h("h2", {}, "Now playing"),
    live.length > 0 && h("ul", { class: "matches live" }, live.slice(0, pageSize).map(row)),
    live.length > pageSize && h("p", { class: "buttons" }, link("state", "live", "All live matches")),
    live.length > 0 && past.matches.length > 0 && h("h2", {}, "Played"),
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
  const last = match.recordings.at(-1);
  const length = match.recordings.reduce((sum, recording) => sum + millisecondsOf(recording.duration), 0);
  const maps = [...new Set(match.recordings.map((recording) => recording.map))].join(", ");
  const gaps = match.recordings.some((recording) => recording.gaps.length > 0);
  return h(
    "li",
    {},
    h(
      "div",
      { class: "title" },
      h("a", { href: root + matchPath(match.matchId) }, match.matchId),
      stateBadge(match),
      match.oneView && h("span", { class: "badge" }, "One view"),
      gaps && h("span", { class: "badge warning" }, "Gaps"),
      last?.forfeited && !isLive(match) && h("span", { class: "badge" }, "Forfeit"),
    ),
    h(
      "div",
      { class: "facts" },
      maps && h("span", {}, maps),
      length > 0 && !isLive(match) && h("span", {}, clock(length)),
      match.serverId && h("span", {}, match.serverId),
      moment(match.startTime),
    ),
    h("div", { class: "chips" }, labelLinks(match)),
    last?.stored && !isLive(match) && result(last),
  );
}

/**
 * Two teams or two players face each other. Of more, the winner stands against the runner-up.
 * @param {Recording} recording
 */
function result(recording) {
  const players = recording.players
    .filter((player) => player.team !== 3 && !player.outsideResult)
    .sort((a, b) => Number(b.won) - Number(a.won) || b.score - a.score);
  const side = (/** @type {typeof players} */ members, more = members.length - 2) =>
    h(
      "div",
      { class: "side" },
      members.slice(0, 2).map((player) => coloredName(player.coloredName)),
      more > 0 && h("small", { title: counted(more, "more player") }, `+${more}`),
    );
  const score = (/** @type {number} */ points, /** @type {string} */ team) => h("b", { class: `points ${team}` }, points);
  const [red, blue] = recording.teams;
  const [first, second] = players;
  if (red && blue) {
    const team = (/** @type {number} */ number) => side(players.filter((player) => player.team === number));
    return h("div", { class: "result" }, team(1), score(red.score, "red"), score(blue.score, "blue"), team(2));
  }
  if (!first || !second) return null;
  return h(
    "div",
    { class: "result" },
    side([first]),
    score(first.score, ""),
    score(second.score, ""),
    side([second], players.length - 2),
  );
}
