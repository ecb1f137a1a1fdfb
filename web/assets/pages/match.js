// One match: its live view while it runs, and each of its stored recordings.

import { asPublic, get, matchPath, nextLook, queryOf, root } from "../api.js";
import { failure, fill, h } from "../dom.js";
import { showRecording } from "../match/recording.js";
import { watchInGame } from "../match/ticket.js";
import { clock, isLive, millisecondsOf, moment, stateBadge, wordsOf } from "../text.js";
import { Live } from "../viewer/live.js";
import { Viewer } from "../viewer/viewer.js";
import { labelLinks } from "./labels.js";

/** @import { Match, Recording, Caller } from "../api.js" */

/** @type {Record<string, string>} */
const excuses = {
  finalizing: "The match has ended and is being saved. Its replay appears here in a moment.",
  cancelled: "Nothing was kept of this match.",
  failed: "This match could not be saved.",
};

/** The ends that a visitor would wonder about. */
const oddEnds = ["server lost", "idle limit", "wait limit", "length limit", "too few humans", "discarded", "taken over"];

/**
 * @param {HTMLElement} main
 * @param {Caller} caller
 * @param {string} id
 */
export async function showMatch(main, caller, id) {
  document.title = `${id} · mvd`;
  const query = new URLSearchParams(location.search);
  const head = h("header", { class: "match-head" });
  const body = h("div");
  /** @type {Match} */
  let match = await get(`v1/${matchPath(id)}`);
  /** @type {Recording | "live" | undefined} */
  let shown;
  fill(main, head, caller.tv && watchInGame(caller, id), body);
  for (;;) {
    if (!shown) {
      shown = choose(match, query);
      if (shown === "live") fill(body, liveView(caller, id));
      else if (shown) showRecording(body, caller, id, shown).catch((error) => fill(body, failure(error)));
      else fill(body, h("p", { class: "notice" }, excuses[wordsOf(match.state)]));
    }
    const next = heading(match, shown);
    if (!next.isEqualNode(head.firstChild)) fill(head, next);
    if (!isLive(match) && wordsOf(match.state) !== "finalizing") return;
    await nextLook(2000);
    match = await get(`v1/${matchPath(id)}`).catch(() => match); // the viewer tells of an outage
  }
}

/**
 * @param {Match} match
 * @param {URLSearchParams} query
 */
function choose(match, query) {
  const stored = match.recordings.filter((recording) => recording.stored);
  return stored.find((recording) => recording.number === Number(query.get("recording"))) ?? (isLive(match) ? "live" : stored[0]);
}

/**
 * @param {Match} match
 * @param {Recording | "live" | undefined} shown
 */
function heading(match, shown) {
  const tab = (
    /** @type {string} */ href,
    /** @type {boolean} */ current,
    /** @type {string} */ name,
    /** @type {string} */ note,
  ) => h("a", { href, "aria-current": current && "page" }, name, h("small", {}, note));
  const tabs = match.recordings
    .filter((recording) => recording.stored)
    .map(({ number, map, duration }) =>
      tab(
        queryOf(`recording=${number}`),
        typeof shown === "object" && shown.number === number,
        map,
        `Replay · ${clock(millisecondsOf(duration))}`,
      ),
    );
  const map = match.recordings.at(-1)?.map;
  if (isLive(match)) tabs.push(tab(queryOf(), shown === "live", map ?? "Waiting", "Live"));
  const choice = tabs.some((link) => !link.ariaCurrent);
  const end = wordsOf(match.endReason);
  return h(
    "div",
    {},
    h("div", { class: "title" }, h("h1", {}, match.matchId), stateBadge(match)),
    h(
      "div",
      { class: "facts" },
      !choice && map && h("span", {}, map),
      match.serverId && h("span", {}, match.serverId),
      moment(match.startTime),
      oddEnds.includes(end) && h("span", {}, `Ended: ${end}`),
    ),
    h("div", { class: "chips" }, labelLinks(match)),
    match.lastError && failure(match.lastError),
    match.warning && failure(match.warning),
    match.oneView && oneView(match),
    match.continues && otherPart("The play begins in ", match.continues),
    match.continuedBy.map((id) => otherPart("The play goes on in ", id)),
    match.lostRecordings.map((number) => failure(`Recording ${number} is lost.`)),
    choice && h("nav", { class: "tabs", "aria-label": "Recordings" }, tabs),
  );
}

/** @param {Match} match */
function oneView(match) {
  const href = `${root}v1/${matchPath(match.matchId)}/recordings/1?format=original`;
  return h(
    "p",
    { class: "notice" },
    "One player's view: this comes from a client's demo, and has only what that player saw. ",
    match.original && !asPublic && h("a", { href, download: true }, `Download the original .${match.original.format}`),
  );
}

/**
 * @param {string} words
 * @param {string} id
 */
function otherPart(words, id) {
  return h("p", { class: "notice" }, words, h("a", { href: root + matchPath(id) + queryOf() }, id), ".");
}

/**
 * @param {Caller} caller
 * @param {string} id
 */
function liveView(caller, id) {
  const viewer = new Viewer(new Live(`viewer/${matchPath(id)}/live${queryOf()}`));
  const delay = caller.liveDelayMs ? `${caller.liveDelayMs / 1000} s behind the play` : "with no delay";
  const note =
    caller.staff && !asPublic
      ? [
          "You see this with no delay, and with team chat. ",
          h("a", { href: "?public" }, "Watch as the public does"),
          `, ${delay}.`,
        ]
      : [`Shown ${delay}.`];
  return [viewer.element, h("p", { class: "muted delay" }, note)];
}
