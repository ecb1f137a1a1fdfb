// The scoreboard, and who killed whom.

import { h, panel } from "../dom.js";
import { coloredName } from "../text.js";
import { colorOf } from "../viewer/looks.js";

/** @import { Game, GamePlayer, Stats } from "../api.js" */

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
    .sort(byStanding);
}

/** @type {(a: {team: string, score?: number}, b: {team: string, score?: number}) => number} */
const byStanding = (a, b) =>
  Number(b.team === "red") - Number(a.team === "red") || a.team.localeCompare(b.team) || (b.score ?? 0) - (a.score ?? 0);

/** @param {{slot: number, team: string, coloredName: string}} player */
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

/**
 * A panel for each game, or one for the whole recording if it has no game.
 * @param {Stats} stats
 */
export function scoreboards(stats) {
  if (stats.games.length === 0) {
    const players = ranking(stats).map((p) => ({ ...p, stays: [p.index], left: p.leftMs < stats.durationMs }));
    return [scoreboard(stats, "Scoreboard", { teams: stats.teams, players })];
  }
  return stats.games.map((game) => {
    const title = stats.games.length > 1 ? `Game ${game.number}` : "Scoreboard";
    if (!game.forfeited) return scoreboard(stats, game.ended ? title : `${title}, not finished`, game);
    const winner = game.winner?.team ?? game.winner?.name;
    return scoreboard(stats, winner ? `${title}: ${winner} wins by forfeit` : `${title}, forfeited`, game);
  });
}

/**
 * @param {Stats} stats
 * @param {string} heading
 * @param {Pick<Game, "teams" | "players">} game
 */
function scoreboard(stats, heading, game) {
  const players = game.players.toSorted(byStanding);
  const known = !stats.omitted.includes("kills");
  const columns = allColumns.filter(
    ([key]) => key === "score" || (known && (key !== "captures" || players.some((p) => p.captures))),
  );
  const row = (/** @type {GamePlayer} */ player) =>
    h(
      "tr",
      {},
      h(
        "th",
        { scope: "row" },
        nameWithDot(player),
        player.bot && h("small", {}, "bot"),
        (player.left || player.drops) && h("small", {}, player.left ? "left" : "reconnected"),
      ),
      columns.map(([key]) => h("td", { class: key }, !player.omitted?.includes(key) && player[key])),
    );
  const table = (/** @type {string} */ team) => {
    const score = game.teams.find((other) => other.team === team)?.score;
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
  const watchers = stats.players.filter(
    ({ team }, index) => team === "spectator" && !players.some((player) => player.stays.includes(index)),
  );
  return panel(
    `scoreboard ${game.teams.length ? "wide" : ""}`,
    heading,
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
