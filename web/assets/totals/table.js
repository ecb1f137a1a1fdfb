// A table of players' or teams' totals, which any column sorts.

import { h } from "../render.js";

/** @import { Children } from "../render.js" */

/**
 * A figure that no game has is absent.
 * @typedef {object} Totals
 * @property {string} name
 * @property {string[]} otherNames
 * @property {boolean} bot
 * @property {number} matches
 * @property {number} matchWins
 * @property {number} games
 * @property {number} wins
 * @property {number} [kills]
 * @property {number} [deaths]
 * @property {number} [damage]
 * @property {number} [accuracy]
 * @property {number} gamesWithKills
 * @property {number} gamesWithDamage
 * @property {number} gamesWithAccuracy
 */
/** @typedef {"matches" | "matchWins" | "games" | "wins" | "kills" | "deaths" | "damage" | "accuracy"} Figure */
/** @typedef {{key: Figure, title: string, covers?: "gamesWithKills" | "gamesWithDamage" | "gamesWithAccuracy"}} Column */

/** @type {Column[]} */
const columns = [
  { key: "games", title: "Games" },
  { key: "wins", title: "Wins" },
  { key: "kills", title: "Kills", covers: "gamesWithKills" },
  { key: "deaths", title: "Deaths", covers: "gamesWithKills" },
  { key: "damage", title: "Damage", covers: "gamesWithDamage" },
  { key: "accuracy", title: "Accuracy", covers: "gamesWithAccuracy" },
  { key: "matches", title: "Matches" },
  { key: "matchWins", title: "Matches won" },
];

const whole = new Intl.NumberFormat();
const percent = new Intl.NumberFormat(undefined, { style: "percent", minimumFractionDigits: 1 });
const byName = new Intl.Collator(undefined, { numeric: true }).compare;

/**
 * An order is a column's key, with "-" before it for the reverse. Figures go from the highest, and names from A.
 * @param {Totals[]} rows
 * @param {string} order
 */
export function sorted(rows, order) {
  const sign = order.startsWith("-") ? -1 : 1;
  if (order.endsWith("name")) return rows.toSorted((a, b) => sign * byName(a.name, b.name));
  const key = columns.find((column) => [column.key, `-${column.key}`].includes(order))?.key;
  if (!key) return rows;
  const unknown = (/** @type {Totals} */ row) => Number(row[key] === undefined);
  return rows.toSorted((a, b) => unknown(a) - unknown(b) || sign * ((b[key] ?? 0) - (a[key] ?? 0)));
}

/**
 * Whether a figure leaves out some of the row's games.
 * @param {Totals} row
 * @param {Column} column
 */
const isPartial = (row, { key, covers }) => covers !== undefined && row[key] !== undefined && row[covers] < row.games;

/**
 * @param {Totals} row
 * @param {Column} column
 */
function cell(row, column) {
  const value = row[column.key];
  if (value === undefined) return h("td", { class: "muted", title: "Not known" }, "–");
  const text = (column.key === "accuracy" ? percent : whole).format(value);
  if (!column.covers || !isPartial(row, column)) return h("td", {}, text);
  return h("td", { title: `From ${row[column.covers]} of ${row.games} games` }, text, "*");
}

/**
 * @param {object} table
 * @param {string} table.title
 * @param {Totals[]} table.rows already sorted
 * @param {string} table.order
 * @param {(order: string) => void} table.onSort
 * @param {(row: Totals) => Children} table.nameOf
 */
export function totalsTable({ title, rows, order, onSort, nameOf }) {
  const heading = (/** @type {string} */ key, /** @type {string} */ text) => {
    const downward = (order === key) === (key !== "name");
    const direction = [key, `-${key}`].includes(order) ? (downward ? "descending" : "ascending") : undefined;
    const button = h("button", { type: "button", onClick: () => onSort(order === key ? `-${key}` : key) }, text);
    return h("th", { scope: "col", "aria-sort": direction }, button);
  };
  const line = (/** @type {Totals} */ row) =>
    h(
      "tr",
      { key: row.name },
      h("th", { scope: "row" }, nameOf(row)),
      columns.map((column) => cell(row, column)),
    );
  const head = h(
    "tr",
    {},
    heading("name", "Name"),
    columns.map(({ key, title }) => heading(key, title)),
  );
  const partial = rows.some((row) => columns.some((column) => isPartial(row, column)));
  return [
    h("div", { class: "totals" }, h("table", { "aria-label": title }, h("thead", {}, head), h("tbody", {}, rows.map(line)))),
    partial && h("p", { class: "muted footnote" }, "* Not every game recorded this figure."),
  ];
}
