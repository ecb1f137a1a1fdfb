// One game's score over time.

import { h } from "../render.js";
import { clock } from "../text.js";
import { nameWithDot } from "../viewer/events.js";
import { colorOf } from "../viewer/looks.js";
import { clockAt } from "../viewer/times.js";
import { panel } from "../widgets.js";
import { ranking } from "./tables.js";

/** @import { GameEvent } from "../viewer/scene.js" */
/** @import { Game } from "../viewer/stats.js" */

/** More lines than this cannot be told apart. */
const mostLines = 8;

/**
 * The teams, or else the best players, each with the changes of their score up to the game's end.
 * @param {Game} game
 * @param {GameEvent[]} events
 */
function linesOf(game, events) {
  const scores = events.filter(({ kind, t }) => kind === "score" && t <= game.endMs);
  const teams = game.teams.map(({ team, name }) => ({
    seat: { slot: 0, team, name: name ?? `Team ${team}` },
    steps: scores.filter(({ text }) => text === team),
  }));
  const players = ranking(game)
    .slice(0, teams.length > 0 ? 0 : mostLines)
    .map(({ slot, team, coloredName, stays }) => ({
      seat: { slot, team, name: coloredName },
      steps: scores.filter(({ by }) => by && stays.includes(by.player)),
    }));
  return [...teams, ...players].map(({ seat, steps }) => ({
    seat,
    first: steps.findLast(({ t }) => t <= game.startMs)?.amount ?? 0,
    steps: steps.filter(({ t }) => t > game.startMs),
  }));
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
 * @param {Game} game
 * @param {GameEvent[]} events the recording's
 * @param {(time: number) => void} jump
 */
export function scoreChart(game, events, jump) {
  const lines = linesOf(game, events);
  const scores = lines.flatMap(({ first, steps }) => [first, ...steps.map(({ amount = 0 }) => amount)]);
  if (scores.every((score) => score === 0)) return null;
  const marks = marksOf(
    scores.reduce((a, b) => Math.min(a, b), 0),
    scores.reduce((a, b) => Math.max(a, b), 1),
  );
  const [top = 1, bottom = 0] = [marks[0], marks.at(-1)];
  const length = Math.max(game.endMs - game.startMs, 1);
  const x = (/** @type {number} */ time) => (100 * (time - game.startMs)) / length;
  const y = (/** @type {number} */ score) => (100 * (top - score)) / (top - bottom);
  const onClick = (/** @type {MouseEvent} */ event) => {
    const box = /** @type {Element} */ (event.currentTarget).getBoundingClientRect();
    jump(game.startMs + (length * (event.clientX - box.left)) / box.width);
  };
  const plot = h(
    "svg",
    { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": "The score over time", onClick },
    marks.map((mark) => h("path", { class: "rule", d: `M0 ${y(mark)}H100` })),
    lines.map(({ seat, first, steps }) =>
      h("path", {
        stroke: colorOf(seat),
        d: `M0 ${y(first)}${steps.map(({ t, amount = 0 }) => `H${x(t)}V${y(amount)}`).join("")}H100`,
      }),
    ),
  );
  const times = [0, 1, 2, 3, 4].map((quarter) => clock(clockAt(game, game.startMs + (length * quarter) / 4)));
  const axis = (/** @type {string} */ name, /** @type {(string | number)[]} */ labels) =>
    h(
      "div",
      { class: name },
      labels.map((label) => h("span", {}, label)),
    );
  return panel(
    "chart",
    "Score over time",
    h("div", { class: "plot" }, axis("scores", marks), plot, axis("times", times)),
    h(
      "p",
      { class: "present" },
      lines.map(({ seat }) => nameWithDot(seat)),
    ),
  );
}
