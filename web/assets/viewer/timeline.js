// The timeline: kills and captures above the slider, and the warm-up, the games, time-outs and gaps below it.

import { h } from "../render.js";
import { clock } from "../text.js";
import { surfaceOf } from "./camera.js";
import { involves } from "./jumps.js";
import { colorOf } from "./looks.js";
import { memo } from "./memo.js";
import { gapWords } from "./status.js";
import { stretchesOf } from "./times.js";

/** @import { Viewer } from "./machine.js" */
/** @import { Recording } from "./recording.js" */

/**
 * @param {Viewer} viewer
 * @param {Recording} recording
 */
export function timeline(viewer, recording) {
  const { end, events, stats, gaps } = recording;
  const value = viewer.atEdge && !recording.whole ? end : Math.round(viewer.time);
  return h(
    "div",
    { class: "timeline" },
    memo([events, end, viewer.followed, stats, innerWidth], () =>
      h("canvas", { ref: (/** @type {Element | null} */ canvas) => drawMarks(canvas, viewer, recording) }),
    ),
    memo([stats, gaps, end, viewer.clip], () => bands(viewer, recording)),
    h("input", {
      type: "range",
      min: 0,
      max: end,
      step: "any",
      value,
      style: { "--share": value / Math.max(end, 1) },
      "aria-label": "Time",
      "aria-valuetext": clock(viewer.time),
      onInput: (/** @type {Event} */ event) => viewer.seek(/** @type {HTMLInputElement} */ (event.target).valueAsNumber),
    }),
  );
}

/**
 * @param {Viewer} viewer
 * @param {Recording} recording
 */
function bands({ clip }, { stats, games, gaps, end, whole }) {
  const band = (/** @type {string} */ kind, /** @type {number} */ from, /** @type {number} */ to, name = "", title = name) => {
    const style = { "--from": from / Math.max(end, 1), "--length": (Math.min(to, end) - from) / Math.max(end, 1) };
    return h("li", { class: kind, style, title }, h("span", {}, name));
  };
  const stretches = stats && !stats.omitted.includes("games") ? stretchesOf(games, end, !whole) : [];
  return h(
    "ol",
    { class: "bands", "aria-label": "Parts of the recording" },
    stretches.map(({ kind, from, to, name }) => band(kind, from, to, name)),
    gaps.map((gap) => band("gap", gap.t, gap.t + gap.length, "Gap", gapWords(gap))),
    (clip.from !== undefined || clip.to !== undefined) && band("clip", clip.from ?? 0, clip.to ?? end, "Clip"),
  );
}

/**
 * @param {Element | null} canvas
 * @param {Viewer} viewer
 * @param {Recording} recording
 */
function drawMarks(canvas, { followedStays: stays }, { events, end }) {
  if (!(canvas instanceof HTMLCanvasElement)) return;
  const [context, width] = [surfaceOf(canvas), canvas.clientWidth];
  for (const event of events) {
    const { t, kind, text, by, victim } = event;
    const x = (width * t) / Math.max(end, 1);
    if (kind !== "kill" && (kind !== "flag" || text !== "captured")) continue;
    context.globalAlpha = stays.length === 0 || involves(event, stays) ? 1 : 0.2;
    context.fillStyle = by && by.player !== victim?.player ? colorOf(by) : "#8b96a8";
    if (kind === "kill") context.fillRect(x - 1, 4, 2, 7);
    else context.fillRect(x - 3, 0, 6, 11);
  }
  context.globalAlpha = 1;
}
