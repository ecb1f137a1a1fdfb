// All that stands below the viewer.

import { asPublic } from "../api.js";
import { h } from "../render.js";
import { wordsOf } from "../text.js";
import { memo } from "../viewer/memo.js";
import { wholeAsGame } from "../viewer/stats.js";
import { gapWords } from "../viewer/status.js";
import { exactClock } from "../viewer/times.js";
import { moment, panel } from "../widgets.js";
import { scoreChart } from "./chart.js";
import { Downloads } from "./downloads.js";
import { HeatMap } from "./heatmap.js";
import { Highlights } from "./highlights.js";
import { Log } from "./log.js";
import { killTable, scoreboard } from "./tables.js";

/** @import { Caller, Match } from "../api.js" */
/** @import { Loader } from "../viewer/loader.js" */
/** @import { Viewer } from "../viewer/machine.js" */
/** @import { Recording } from "../viewer/recording.js" */
/** @import { Stats } from "../viewer/stats.js" */

/**
 * The game that the tables are for: the one chosen, or else the one under way or the last that finished.
 * @param {Viewer} viewer
 */
function shownGame({ recording, game }) {
  const games = recording?.games ?? [];
  return games.find(({ number }) => number === game) ?? games.findLast(({ ended }) => ended && recording?.whole) ?? games.at(-1);
}

/** Brings the viewer into the window after a click that changed what it shows. */
const reveal = () => document.querySelector(".viewer")?.scrollIntoView({ behavior: "smooth", block: "nearest" });

/**
 * @param {Viewer} viewer
 * @param {Recording} recording
 * @param {Loader} loader
 * @param {Caller} caller
 */
export function panels(viewer, recording, loader, caller) {
  const { stats, events, gaps, listing, whole } = recording;
  const complete = caller.seesAll && !asPublic;
  const downloads = Boolean(listing?.stored) || (complete && recording.begun);
  const [failure, gameInputs] = [viewer.failures.overview, [stats, viewer.game, viewer.match, whole, downloads]];
  return h(
    "div",
    { class: "panels", key: recording.number },
    failure ? retry(failure, loader) : !stats && listing?.stored && h("p", { class: "notice wide" }, "Reading the match…"),
    stats && memo(gameInputs, () => standing(viewer, recording, stats)),
    stats && memo([stats, events, viewer.event], () => h(Log, { viewer, recording, stats, complete, reveal })),
    downloads && memo([stats, listing, whole, viewer.clip, viewer.followed], () => h(Downloads, { viewer, recording, caller })),
    stats && memo(gameInputs, () => charts(viewer, recording, stats, downloads)),
    gaps.length > 0 && memo([gaps], () => gapList(viewer, recording)),
    memo([viewer.match], () => corrections(viewer.match)),
  );
}

/**
 * @param {string} failure
 * @param {Loader} loader
 */
const retry = (failure, loader) =>
  h(
    "div",
    { class: "notice bad wide retry" },
    h("p", { role: "alert" }, `The scoreboard and the events could not be loaded. ${failure}`),
    h("button", { type: "button", onClick: () => loader.retryOverview() }, "Try again"),
  );

/**
 * The choice of a game, and its scoreboard.
 * @param {Viewer} viewer
 * @param {Recording} recording
 * @param {Stats} stats
 */
function standing(viewer, recording, stats) {
  const [{ match }, game] = [viewer, shownGame(viewer) ?? wholeAsGame(stats)];
  const counted = match.result?.games.find(
    (other) => other.matchId === match.matchId && other.recording === recording.number && other.recordingGame === game.number,
  );
  const choice = (/** @type {{number: number}} */ { number }) =>
    h(
      "button",
      { type: "button", "aria-pressed": number === game.number, onClick: () => (viewer.game = number) },
      `Game ${number}`,
    );
  return [
    stats.games.length > 1 &&
      h("div", { class: "games wide", role: "group", "aria-label": "The tables' game" }, stats.games.map(choice)),
    scoreboard(stats, game, counted, !recording.whole),
    stats.omitted.includes("kills") &&
      h("p", { class: "notice wide" }, `Kills and pickups cannot be read from ${stats.mod || "this mod"}.`),
  ];
}

/**
 * The chosen game's highlights and charts.
 * @param {Viewer} viewer
 * @param {Recording} recording
 * @param {Stats} stats
 * @param {boolean} downloads
 */
function charts(viewer, recording, stats, downloads) {
  const game = shownGame(viewer) ?? wholeAsGame(stats);
  const kills = recording.events.filter(({ kind, t }) => kind === "kill" && game.startMs <= t && t <= game.endMs);
  const highlights = stats.highlights.filter((highlight) => highlight.game === game.number);
  const jump = (/** @type {number} */ time) => {
    viewer.seek(time);
    reveal();
  };
  return [
    highlights.length > 0 && h(Highlights, { viewer, recording, game, highlights, downloads, reveal }),
    scoreChart(game, recording.events, jump),
    kills.length > 0 && h(HeatMap, { key: game.number, recording, game, kills }),
    kills.length > 0 && killTable(game, kills),
  ];
}

/**
 * @param {Viewer} viewer
 * @param {Recording} recording
 */
function gapList(viewer, recording) {
  const lines = recording.gaps.map((gap) => {
    const onClick = () => {
      viewer.show(recording, gap.t);
      reveal();
    };
    return h(
      "li",
      {},
      h("button", { type: "button", class: "row", onClick }, h("span", { class: "when" }, exactClock(gap.t)), gapWords(gap)),
    );
  });
  return panel("gaps wide", "Gaps in this recording", h("ol", { class: "lines" }, lines));
}

/** @param {Match} match */
function corrections({ result }) {
  const lines = (result?.corrections ?? []).map(({ kind, game, winner, reason, by, time }) => {
    const what = {
      void: "was voided",
      forfeit: `went to ${winner} by forfeit`,
      score: "had its score corrected",
      undo: "had its corrections undone",
    };
    const words = `${game ? `Game ${game}` : "A game"} ${what[/** @type {keyof typeof what} */ (wordsOf(kind))]}`;
    return h(
      "li",
      {},
      h("span", { class: "muted" }, moment(time)),
      " ",
      h("bdi", {}, words, by && ` (${by})`, reason ? `: ${reason}` : "."),
    );
  });
  return lines.length > 0 && panel("corrections wide", "Changes to the result", h("ol", {}, lines));
}
