// The score over time.

import { h, panel, svg } from "../dom.js";
import { clock, coloredName } from "../text.js";
import { colorOf } from "../viewer/looks.js";
import { ranking } from "./tables.js";

/** @import { Stats } from "../api.js" */

/** More lines than this cannot be told apart. */
const mostLines = 8;

/**
 * The teams, or else the best players.
 * @param {Stats} stats
 */
function seriesOf(stats) {
  if (stats.teams.length > 0) {
    return stats.teams.map(({ team }) => {
      const color = colorOf({ team, slot: 0 });
      const legend = h("span", { class: "dotted", "--color": color }, `Team ${team}`);
      return { color, legend, steps: stats.scores.filter((step) => step.team === team), end: stats.durationMs };
    });
  }
  const best = ranking(stats).slice(0, mostLines);
  const clash = new Set(best.map(colorOf)).size < best.length;
  return best.map((player, place) => {
    const color = colorOf(clash ? { team: "free", slot: place } : player);
    const legend = h("span", { class: "dotted", "--color": color }, coloredName(player.coloredName));
    return { color, legend, steps: stats.scores.filter((step) => step.player === player.index), end: player.leftMs };
  });
}

/**
 * Round whole numbers that span a range, from the top down.
 * @param {number} low
 * @param {number} high
 */
function marksOf(low, high) {
  const unit = 10 ** Math.max(Math.floor(Math.log10((high - low) / 4)), 0);
  const step = unit * ([1, 2, 5].find((factor) => factor * unit * 5 >= high - low) ?? 10);
  const top = Math.ceil(high / step);
  return Array.from({ length: top - Math.floor(low / step) + 1 }, (_, i) => (top - i) * step);
}

/**
 * @param {Stats} stats
 * @param {(time: number) => void} jump
 */
export function scoreChart(stats, jump) {
  const series = seriesOf(stats);
  const scores = series.flatMap((line) => line.steps.map((step) => step.score));
  const marks = marksOf(
    scores.reduce((a, b) => Math.min(a, b), 0),
    scores.reduce((a, b) => Math.max(a, b), 1),
  );
  const [top = 1, bottom = 0] = [marks[0], marks.at(-1)];
  const x = (/** @type {number} */ time) => (100 * time) / Math.max(stats.durationMs, 1);
  const y = (/** @type {number} */ score) => (100 * (top - score)) / (top - bottom);
  const click = (/** @type {MouseEvent} */ event) => {
    const box = plot.getBoundingClientRect();
    jump((stats.durationMs * (event.clientX - box.left)) / box.width);
  };
  const plot = svg(
    "svg",
    { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": "The score over time", click },
    marks.map((mark) => svg("path", { class: "rule", d: `M0 ${y(mark)}H100` })),
    series.map(({ color, steps, end }) =>
      svg("path", {
        stroke: color,
        d: `M0 ${y(0)}${steps.map((step) => `H${x(step.elapsedMs)}V${y(step.score)}`).join("")}H${x(end)}`,
      }),
    ),
  );
  return panel(
    "chart",
    "Score over time",
    h(
      "div",
      { class: "plot" },
      h(
        "div",
        { class: "scores" },
        marks.map((mark) => h("span", {}, mark)),
      ),
      plot,
      h(
        "div",
        { class: "times" },
        [0, 1, 2, 3, 4].map((quarter) => h("span", {}, clock((stats.durationMs * quarter) / 4))),
      ),
    ),
    h(
      "p",
      { class: "present" },
      series.map((line) => line.legend),
    ),
  );
}
