// A stored recording: its replay, and the panels below it.

import { asPublic, get, matchPath, queryOf } from "../api.js";
import { failure, fill, h, panel } from "../dom.js";
import { clock, counted, millisecondsOf, parseClock, wordsOf } from "../text.js";
import { eventLine } from "../viewer/events.js";
import { Replay } from "../viewer/replay.js";
import { Viewer } from "../viewer/viewer.js";
import { scoreChart } from "./chart.js";
import { downloads } from "./downloads.js";
import { heatMap } from "./heatmap.js";
import { few, killMatrix, ranking, scoreboards } from "./tables.js";

/** @import { Gap, Recording, Caller, Stats } from "../api.js" */
/** @import { Cell, GameEvent } from "../viewer/scene.js" */

/**
 * The replay needs only the file's index, so it plays while the service reads the whole match for the rest.
 * @param {HTMLElement} body
 * @param {Caller} caller
 * @param {string} id
 * @param {Recording} recording
 */
export async function showRecording(body, caller, id, recording) {
  const path = `${matchPath(id)}/recordings/${recording.number}`;
  const replay = new Replay(`viewer/${path}/runs`, await get(`viewer/${path}/runs`));
  replay.gaps = recording.gaps.map((gap) => ({ t: millisecondsOf(gap.elapsed), length: millisecondsOf(gap.duration) }));
  const viewer = new Viewer(replay, recording.number);
  const query = new URLSearchParams(location.search);
  viewer.seek(parseClock(query.get("t") ?? "") || 0);
  if (/^\d+$/.test(query.get("follow") ?? "")) viewer.follow(Number(query.get("follow")));
  const panels = h("div", { class: "panels" }, h("p", { class: "notice wide" }, "Reading the match…"));
  fill(body, viewer.element, panels);

  const jump = (/** @type {number} */ time) => {
    viewer.seek(time);
    viewer.element.scrollIntoView({ behavior: "smooth", block: "nearest" });
  };
  const gaps = recording.gaps.length > 0 && gapList(recording.gaps, jump);
  const files = (/** @type {Stats["players"]} */ players) => downloads(`v1/${path}`, caller, recording, players, viewer);
  /** @type {{stats: Stats, events: GameEvent[], floor?: Cell[]} | Error} */
  const overview = await get(`viewer/${path}/overview${queryOf()}`).catch((error) => error);
  if (overview instanceof Error) {
    fill(panels, h("div", { class: "wide" }, failure(overview)), gaps, files([]));
    return;
  }
  const { stats, events, floor = [] } = overview;
  replay.describe(events, floor);
  const matrix = stats.kills.length > 0 && killMatrix(stats);
  const stacked = stats.teams.length === 0 && ranking(stats).length <= few;
  const unknown = stats.omitted.includes("kills");
  fill(
    panels,
    gaps,
    stacked ? h("div", { class: "stack" }, scoreboards(stats), matrix) : scoreboards(stats),
    unknown && h("p", { class: "notice wide" }, `Kills and pickups cannot be read from ${stats.mod || "this mod"}.`),
    stats.scores.length > 0 && scoreChart(stats, jump),
    !stacked && matrix,
    stats.kills.length > 0 && heatMap(stats, replay),
    h("div", { class: "stack" }, files(stats.players), chat(events, jump, caller.staff && !asPublic)),
  );
}

/**
 * @param {number} time
 * @param {(time: number) => void} jump
 */
const timeButton = (time, jump) => h("button", { type: "button", class: "when", click: () => jump(time) }, clock(time));

/**
 * @param {GameEvent[]} events
 * @param {(time: number) => void} jump
 * @param {boolean} complete whether the events have the private lines too
 */
function chat(events, jump, complete) {
  const none = complete ? "Nobody said a word." : "There is no public chat.";
  const lines = events
    .filter((event) => event.kind === "chat")
    .map((event) => h("li", {}, timeButton(event.t, jump), eventLine(event)));
  return panel("chat", "Chat", lines.length ? h("ol", { class: "lines" }, lines) : h("p", { class: "muted" }, none));
}

/** @type {Record<string, string>} */
const causes = {
  dropped: "the game server had no room left for them",
  "server lost": "the game server went away",
  damaged: "stored data was damaged",
};

/**
 * @param {Gap[]} gaps
 * @param {(time: number) => void} jump
 */
function gapList(gaps, jump) {
  const lines = gaps.map((gap) => {
    const amount = gap.lostFrames ? counted(gap.lostFrames, "frame") : "Frames";
    const length = gap.duration ? ` (${(millisecondsOf(gap.duration) / 1000).toFixed(1)} s)` : "";
    const text = `${amount} missing${length}: ${causes[wordsOf(gap.cause)] ?? "the cause is not known"}.`;
    return h("li", {}, timeButton(millisecondsOf(gap.elapsed), jump), text);
  });
  return panel("gaps wide", "Gaps in this recording", h("ol", { class: "lines" }, lines));
}
