// The top of a match's page: its result, its games and maps to choose from, and what is unusual about it.

import { asPublic, matchPath, queryOf, root } from "../api.js";
import { Fragment, h } from "../render.js";
import { gameFacts, headline } from "../result.js";
import { clock, millisecondsOf, wordsOf } from "../text.js";
import { failure, labelLinks, moment, stateBadge } from "../widgets.js";

/** @import { Match } from "../api.js" */
/** @import { Children } from "../render.js" */
/** @import { GameResult } from "../result.js" */
/** @import { Viewer } from "../viewer/machine.js" */
/** @import { Recording } from "../viewer/recording.js" */
/** @import { State } from "../viewer/status.js" */

/** The ends that a visitor would wonder about. */
const oddEnds = ["server lost", "idle limit", "wait limit", "length limit", "too few humans", "discarded", "taken over"];

/** @type {Partial<Record<State, string>>} the states in which a running match must not be called live */
const stalls = { gone: "Deleted", "cut off": "Cut off", waiting: "Waiting" };

/**
 * @param {Viewer} viewer
 * @param {State} state
 */
export function heading({ match, running, recording }, state) {
  const end = wordsOf(match.endReason);
  const stall = (running || state === "gone") && stalls[state];
  return h(
    "div",
    { class: "match-top" },
    h(
      "div",
      {},
      h(
        "div",
        { class: "title" },
        h("h1", {}, match.matchId),
        stall ? h("span", { class: "badge warning" }, stall) : stateBadge(match),
      ),
      h(
        "div",
        { class: "facts" },
        recording?.listing && h("span", {}, recording.listing.map),
        match.serverId && h("span", {}, match.serverId),
        moment(match.startTime),
        oddEnds.includes(end) && h("span", {}, `Ended: ${end}`),
        h("div", { class: "chips" }, labelLinks(match)),
      ),
    ),
    h("div", { class: "outcome large" }, headline(match), h("p", { class: "verdict" }, verdictOf(match))),
  );
}

/**
 * Who won, or why nobody did, as a sentence. It is empty while that is open.
 * @param {Match} match
 */
export function verdictOf({ result }) {
  if (!result?.complete) return "";
  if (result.winner) return `Won by ${result.winner}.`;
  return result.draw
    ? "It is a draw."
    : result.note.replace(/^(.)(.*?)\.?$/, (_, first, rest) => `${first.toUpperCase()}${rest}.`);
}

/**
 * A tab for each game of the series, and for each recording that has none yet. Those of this match open in place.
 * @param {Viewer} viewer
 * @param {number} gameInView its number in the recording that is shown
 */
export function tabs(viewer, gameInView) {
  const { match, recordings } = viewer;
  const games = match.result?.games ?? [];
  const recordingOf = (/** @type {GameResult} */ game) =>
    recordings.find(({ number }) => game.matchId === match.matchId && number === game.recording);
  /** @type {{recording: Recording | undefined, tab: Children}[]} */
  const all = games.map((game) => ({ recording: recordingOf(game), tab: gameTab(viewer, game, recordingOf(game), gameInView) }));
  for (const [place, recording] of recordings.entries()) {
    if (all.some((entry) => entry.recording === recording)) continue;
    const later = all.findIndex((entry) => entry.recording && recordings.indexOf(entry.recording) > place);
    all.splice(later < 0 ? all.length : later, 0, { recording, tab: recordingTab(viewer, recording) });
  }
  const plain = games.every(
    (game) => wordsOf(game.status) === "counted" && !game.forfeited && !game.corrected && recordingOf(game),
  );
  return (
    (all.length > 1 || !plain) &&
    h(
      "nav",
      { class: "tabs", "aria-label": "Games and maps" },
      all.map(({ tab }) => tab),
    )
  );
}

/**
 * @param {Viewer} viewer
 * @param {GameResult} game
 * @param {Recording | undefined} recording if it is one of this match's
 * @param {number} gameInView
 */
function gameTab(viewer, game, recording, gameInView) {
  const attributes = { key: `game ${game.number}`, class: wordsOf(game.status) === "counted" ? undefined : "uncounted" };
  const [facts, query] = [gameFacts(viewer.match, game), queryOf(`recording=${game.recording}&game=${game.recordingGame}`)];
  if (!game.matchId) return h("div", attributes, facts);
  if (!recording) return h("a", { ...attributes, href: root + matchPath(game.matchId) + query }, facts);
  const current = recording === viewer.recording && (gameInView || game.recordingGame) === game.recordingGame;
  return h("a", { ...attributes, ...inPlace(query, current, () => viewer.showGame(recording, game.recordingGame)) }, facts);
}

/**
 * @param {Viewer} viewer
 * @param {Recording} recording
 */
function recordingTab(viewer, recording) {
  const { listing, number } = recording;
  const live = viewer.running && recording === viewer.recordings.at(-1) && !listing?.stored;
  const current = recording === viewer.recording;
  const link = live
    ? inPlace(queryOf(), current, () => viewer.goLive())
    : inPlace(queryOf(`recording=${number}`), current, () => viewer.show(recording));
  const note = live ? "Live" : listing?.stored ? `Replay · ${clock(millisecondsOf(listing.duration))}` : "Saving";
  return h("a", { key: number, ...link }, h("span", {}, listing?.map || "Next map"), h("small", {}, note));
}

/**
 * The attributes of a link that acts on this page, and that also opens in another tab.
 * @param {string} href
 * @param {boolean} current
 * @param {() => void} act
 */
function inPlace(href, current, act) {
  const onClick = (/** @type {MouseEvent} */ event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    history.replaceState(null, "", href);
    act();
  };
  return { href, onClick, "aria-current": current ? "page" : undefined };
}

/** @param {Viewer} viewer */
export function notices({ match, badOpening }) {
  const otherPart = (/** @type {string} */ words, /** @type {string} */ id) =>
    notice(words, h("a", { href: root + matchPath(id) + queryOf() }, id), ".");
  return h(
    Fragment,
    {},
    [badOpening, match.lastError, match.warning].map((problem) => problem && failure(problem)),
    match.oneView && oneView(match),
    match.continues && otherPart("The play begins in ", match.continues),
    match.continuedBy.map((id) => otherPart("The play goes on in ", id)),
    match.lostRecordings.map((number) => failure(`Recording ${number} is lost.`)),
  );
}

/** @param {...Children} content */
const notice = (...content) => h("p", { class: "notice" }, ...content);

/** @param {Match} match */
function oneView(match) {
  const href = `${root}v1/${matchPath(match.matchId)}/recordings/1?format=original`;
  return notice(
    "One player's view: this comes from a client's demo, and has only what that player saw. ",
    match.original && !asPublic && h("a", { href, download: "" }, `Download the original .${match.original.format}`),
  );
}
