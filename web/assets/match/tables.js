// One game's scoreboard, and who killed whom in it.

import { h } from "../render.js";
import { wordsOf } from "../text.js";
import { nameWithDot } from "../viewer/events.js";
import { colorOf } from "../viewer/looks.js";
import { coloredName, panel } from "../widgets.js";

/** @import { Children } from "../render.js" */
/** @import { GameResult } from "../result.js" */
/** @import { GameEvent } from "../viewer/scene.js" */
/** @import { Game, Person, Stats } from "../viewer/stats.js" */

/**
 * Those who played, by team and then from the best down.
 * @param {Game} game
 */
export const ranking = ({ players }) =>
  players.toSorted(
    (a, b) =>
      Number(b.team === "red") - Number(a.team === "red") || a.team.localeCompare(b.team) || (b.score ?? 0) - (a.score ?? 0),
  );

/** @param {Person} person */
export const personWithDot = (person) => nameWithDot({ ...person, name: person.coloredName });

/**
 * @param {number | string | undefined} figure
 * @param {string | undefined} source
 */
const marked = (figure, source) => (figure === undefined || source !== "derived" ? figure : `~${figure}`);

/**
 * @param {Person} person
 * @param {Person["weapons"]} weapons
 */
function accuracy({ accuracySource }, weapons) {
  const known = weapons.filter(({ shots, hits }) => shots !== undefined && hits !== undefined);
  const sum = (/** @type {"shots" | "hits"} */ key) => known.reduce((total, weapon) => total + (weapon[key] ?? 0), 0);
  return accuracySource && sum("shots") > 0
    ? marked(`${Math.round((100 * sum("hits")) / sum("shots"))}%`, accuracySource)
    : undefined;
}

/** @type {[key: string, title: string, figure: (person: Person) => number | string | undefined][]} */
const allColumns = [
  ["frags", "Score", (person) => person.score],
  ["captures", "Caps", (person) => person.captures],
  ["kills", "Kills", (person) => person.kills],
  ["deaths", "Deaths", (person) => person.deaths],
  ["suicides", "Suicides", (person) => person.suicides],
  ["pickups", "Pickups", (person) => person.pickups],
  ["given", "Damage given", (person) => marked(person.damageGiven, person.damageSource)],
  ["taken", "Damage taken", (person) => marked(person.damageTaken, person.damageSource)],
  ["accuracy", "Accuracy", (person) => accuracy(person, person.weapons)],
];

/**
 * @param {string} label
 * @param {...Children} content
 */
export const scrolls = (label, ...content) =>
  h("div", { class: "scrolls", tabIndex: 0, role: "group", "aria-label": label }, ...content);

/**
 * @param {Stats} stats
 * @param {Game} game
 * @param {GameResult | undefined} counted how the match's result has it
 * @param {boolean} growing whether its recording goes on
 */
export function scoreboard(stats, game, counted, growing) {
  const players = ranking(game);
  const columns = allColumns.filter(([key, , figure]) => {
    if (key !== "frags" && stats.omitted.includes("kills")) return false;
    return players.some((person) => (key === "captures" ? figure(person) : figure(person) !== undefined));
  });
  const row = (/** @type {Person} */ person) =>
    h(
      "tr",
      {},
      h(
        "th",
        { scope: "row" },
        personWithDot(person),
        person.bot && h("small", {}, "bot"),
        (person.left || person.drops) && h("small", {}, person.left ? "left" : "reconnected"),
      ),
      columns.map(([key, , figure]) => h("td", { class: key }, figure(person))),
    );
  const table = (/** @type {string} */ team) => {
    const side = game.teams.find((other) => other.team === team);
    const name =
      counted?.sides.find((other) => ["", "red", "blue"][other.team] === team)?.name ??
      side?.name ??
      (team === "red" ? "Red" : "Blue");
    const title = h("th", { scope: "col" }, side ? [h("bdi", {}, name), h("b", {}, side.score)] : "Player");
    const titles = columns.map(([key, words]) => h("th", { scope: "col", class: key }, words));
    const rows = players.filter((person) => person.team === team).map(row);
    return h("table", { class: team }, h("thead", {}, h("tr", {}, title, titles)), h("tbody", {}, rows));
  };
  const watchers = stats.players.filter(
    ({ team }, index) => team === "spectator" && !players.some(({ stays }) => stays.includes(index)),
  );
  const derived = players.some((person) => person.damageSource === "derived" || person.accuracySource === "derived");
  return panel(
    "scoreboard wide",
    titleOf(stats, game, counted, growing),
    counted && correctionNote(counted),
    players.length
      ? scrolls("Scoreboard", [...new Set(players.map(({ team }) => team))].map(table))
      : h("p", {}, "Nobody played."),
    weaponTable(players),
    derived &&
      h("p", { class: "muted legend" }, "~ is derived from the players' states, and is only close. The mod reported no figure."),
    watchers.length > 0 &&
      h(
        "p",
        { class: "present" },
        "Watching:",
        watchers.map((stay) => coloredName(stay.coloredName)),
      ),
  );
}

/**
 * @param {Stats} stats
 * @param {Game} game
 * @param {GameResult | undefined} counted
 * @param {boolean} growing
 */
function titleOf({ games }, game, counted, growing) {
  const title = games.length > 1 ? `Scoreboard of game ${game.number}` : "Scoreboard";
  const winner = counted?.winner || (game.winner?.team ?? game.winner?.name);
  if (game.forfeited || counted?.forfeited) return winner ? `${title}: ${winner} wins by forfeit` : `${title}, forfeited`;
  if (game.ended) return title;
  return growing && game === games.at(-1) ? `${title} so far` : `${title}, not finished`;
}

/** @param {GameResult} game */
function correctionNote({ status, corrected, forfeited, sides }) {
  const note = (/** @type {string} */ words) => h("p", { class: "notice" }, words);
  if (wordsOf(status) === "void") return note("This game is void, and does not count.");
  if (!corrected || forfeited) return null;
  return note(
    `The score was corrected to ${sides.map(({ name, score }) => `${name} ${score}`).join(", ")}. The tables show what was played.`,
  );
}

/** @param {Person[]} players */
function weaponTable(players) {
  const weapons = [...new Set(players.flatMap((person) => person.weapons.map(({ weapon }) => weapon)))].sort();
  if (!players.some(({ accuracySource }) => accuracySource) || weapons.length === 0) return null;
  const cell = (/** @type {Person} */ person, /** @type {string} */ name) => {
    const use = person.weapons.find(({ weapon }) => weapon === name);
    const title = use?.shots === undefined ? undefined : `${use.hits} of ${use.shots} shots hit`;
    return h("td", { title }, use && [accuracy(person, [use]), use.kills > 0 && h("small", {}, ` ${use.kills}†`)]);
  };
  const rows = players.map((person) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, personWithDot(person)),
      weapons.map((name) => cell(person, name)),
    ),
  );
  const titles = ["Player", ...weapons].map((name) => h("th", { scope: "col" }, name));
  return h(
    "details",
    { class: "weapons" },
    h("summary", {}, "Accuracy and kills (†) by weapon"),
    scrolls("By weapon", h("table", {}, h("thead", {}, h("tr", {}, titles)), h("tbody", {}, rows))),
  );
}

/**
 * @param {Game} game
 * @param {GameEvent[]} kills those of the game
 */
export function killTable(game, kills) {
  const players = ranking(game);
  const personOf = new Map(players.flatMap((person, place) => person.stays.map((stay) => [stay, place])));
  /** @type {Map<string, number>} by the places of the killer, which is -1 for the map, and of the victim */
  const counts = new Map();
  for (const { by, victim } of kills) {
    const pair = `${by ? personOf.get(by.player) : -1} ${victim && personOf.get(victim.player)}`;
    counts.set(pair, (counts.get(pair) ?? 0) + 1);
  }
  const most = Math.max(...counts.values());
  const cells = (/** @type {number} */ killer, /** @type {string} */ name, /** @type {string} */ color) =>
    players.map((victim, place) => {
      const count = counts.get(`${killer} ${place}`);
      return count
        ? h("td", { style: { "--color": color, "--share": count / most }, title: `${name} → ${victim.name}: ${count}` }, count)
        : h("td", {});
    });
  const rows = players.map((person, place) =>
    h("tr", {}, h("th", { scope: "row" }, personWithDot(person)), cells(place, person.name, colorOf(person))),
  );
  if (kills.some(({ by }) => !by))
    rows.push(h("tr", {}, h("th", { scope: "row", class: "muted" }, "The map"), cells(-1, "The map", "#8b96a8")));
  const victims = players.map((person) => h("th", { scope: "col" }, coloredName(person.coloredName)));
  const table = h(
    "table",
    {},
    h("thead", {}, h("tr", {}, h("th", { class: "muted" }, "Killer ↓ Victim →"), victims)),
    h("tbody", {}, rows),
  );
  return panel(
    `matrix${players.length > 3 ? " crowded" : ""}${players.length > 16 ? " wide" : ""}`,
    "Who killed whom",
    scrolls("Who killed whom", table),
  );
}
