// The scoreboard, and who killed whom.

import { h, panel } from "../dom.js";
import { coloredName } from "../text.js";
import { colorOf } from "../viewer/looks.js";

/** @import { Standing, Stats } from "../api.js" */

/** Tables of up to this many players are small enough to share a column. */
export const few = 3;

/**
 * Those who played, by team and then from the best down, each with their index in the statistics.
 * @param {Stats} stats
 */
export function ranking(stats) {
  return stats.players
    .map((player, index) => ({ ...player, index }))
    .filter((player) => player.team !== "spectator" || player.kills + player.deaths > 0)
    .sort((a, b) => Number(b.team === "red") - Number(a.team === "red") || a.team.localeCompare(b.team) || b.score - a.score);
}

/** @param {Standing} player */
const nameWithDot = (player) => h("span", { class: "dotted", "--color": colorOf(player) }, coloredName(player.coloredName));

/** @type {[key: "score" | "kills" | "deaths" | "suicides" | "captures" | "pickups", title: string][]} */
const allColumns = [
  ["score", "Score"],
  ["captures", "Caps"],
  ["kills", "Kills"],
  ["deaths", "Deaths"],
  ["suicides", "Suicides"],
  ["pickups", "Pickups"],
];

/** @param {Stats} stats */
export function scoreboard(stats) {
  const players = ranking(stats);
  const known = !stats.omitted.includes("kills");
  const columns = allColumns.filter(
    ([key]) => key === "score" || (known && (key !== "captures" || players.some((p) => p.captures))),
  );
  const row = (/** @type {Standing} */ player) =>
    h(
      "tr",
      {},
      h(
        "th",
        { scope: "row" },
        nameWithDot(player),
        player.bot && h("small", {}, "bot"),
        player.leftMs < stats.durationMs && h("small", {}, "left"),
      ),
      columns.map(([key]) => h("td", { class: key }, player[key])),
    );
  const table = (/** @type {string} */ team) => {
    const score = stats.teams.find((other) => other.team === team)?.score;
    const title = score === undefined ? [team === "free" ? "Player" : team] : [team, h("b", {}, score)];
    return h(
      "table",
      { class: team },
      h(
        "thead",
        {},
        h(
          "tr",
          {},
          h("th", {}, title),
          columns.map(([key, name]) => h("th", { class: key }, name)),
        ),
      ),
      h("tbody", {}, players.filter((player) => player.team === team).map(row)),
    );
  };
  const watchers = stats.players.filter((_, index) => !players.some((player) => player.index === index));
  return panel(
    `scoreboard ${stats.teams.length ? "wide" : ""}`,
    "Scoreboard",
    h(
      "div",
      { class: "sides" },
      players.length ? [...new Set(players.map((player) => player.team))].map(table) : "Nobody played.",
    ),
    watchers.length > 0 &&
      h(
        "p",
        { class: "present" },
        "Watching:",
        watchers.map((player) => coloredName(player.coloredName)),
      ),
  );
}

/** @param {Stats} stats */
export function killMatrix(stats) {
  const players = ranking(stats);
  const counts = new Map(stats.killMatrix.map((tally) => [`${tally.attackerPlayer} ${tally.victimPlayer}`, tally.kills]));
  const most = Math.max(...counts.values());
  const cells = (/** @type {number} */ attacker, /** @type {string} */ name, /** @type {string} */ color) =>
    players.map((victim) => {
      const kills = counts.get(`${attacker} ${victim.index}`);
      return h(
        "td",
        kills ? { "--color": color, "--share": kills / most, title: `${name} → ${victim.name}: ${kills}` } : {},
        kills,
      );
    });
  const rows = players.map((player) =>
    h("tr", {}, h("th", { scope: "row" }, nameWithDot(player)), cells(player.index, player.name, colorOf(player))),
  );
  if (stats.killMatrix.some((tally) => tally.attackerPlayer < 0)) {
    rows.push(h("tr", {}, h("th", { scope: "row", class: "muted" }, "The map"), cells(-1, "The map", "#8b96a8")));
  }
  const victims = players.map((player) => h("th", { scope: "col" }, coloredName(player.coloredName)));
  return panel(
    players.length > few ? "matrix crowded" : "matrix",
    "Who killed whom",
    h(
      "div",
      { class: "scrolls", tabindex: 0 },
      h(
        "table",
        {},
        h("thead", {}, h("tr", {}, h("th", { class: "muted" }, "Killer ↓ Victim →"), victims)),
        h("tbody", {}, rows),
      ),
    ),
  );
}
