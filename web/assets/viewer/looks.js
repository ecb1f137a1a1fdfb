// How the game's numbers for players, weapons, items and power-ups are shown.

const teamColors = new Map([
  ["red", "#ff5c5c"],
  ["blue", "#4da3ff"],
  ["neutral", "#ffffff"],
]);
const slotColors = ["#ffb224", "#3ddbd9", "#ff7eb6", "#8fe05a", "#b392ff", "#ff8a50", "#6fb7ff", "#f1e65c", "#4ee6a4", "#e98bff"];

/** @param {{team: string, slot: number}} seat */
export const colorOf = ({ team, slot }) => teamColors.get(team) ?? slotColors[slot % slotColors.length] ?? "#8b96a8";

/** @type {[short: string, color: string][]} */
const weapons = [
  ["", "#8b96a8"],
  ["G", "#7fd4ff"],
  ["MG", "#f1e65c"],
  ["SG", "#ff9f43"],
  ["GL", "#3fbf6a"],
  ["RL", "#ff6b4a"],
  ["LG", "#e6f0ff"],
  ["RG", "#5cff9d"],
  ["PG", "#c77dff"],
  ["BFG", "#5c8dff"],
  ["HK", "#b9a58a"],
  ["NG", "#5fd0c0"],
  ["PL", "#ff7eb6"],
  ["CG", "#c8ccd4"],
];
export const [machineGun, lightningGun, plasmaGun] = [2, 6, 8];

/** @param {number} number */
export function weaponOf(number) {
  const [short, color] = weapons[number] ?? ["?", "#8b96a8"];
  return { short, color };
}

/** @typedef {{shape: "dot" | "armor" | "health" | "weapon" | "power" | "flag", color: string, short?: string}} ItemLook */

/** @type {Map<number, ItemLook>} */
const items = new Map([
  [1, { shape: "dot", color: "#5fbf8f" }],
  [2, { shape: "armor", color: "#f1d44c" }],
  [3, { shape: "armor", color: "#ff5c5c" }],
  [4, { shape: "dot", color: "#7fbf5f" }],
  [5, { shape: "dot", color: "#d8c95a" }],
  [6, { shape: "dot", color: "#e8a04a" }],
  [7, { shape: "health", color: "#6fb7ff" }],
  [28, { shape: "power", color: "#4de1ff" }],
  [29, { shape: "power", color: "#ffcf4d" }],
  [30, { shape: "power", color: "#f1e65c" }],
  [31, { shape: "power", color: "#c8ccd4" }],
  [32, { shape: "power", color: "#ff6b6b" }],
  [33, { shape: "power", color: "#c77dff" }],
  [34, { shape: "flag", color: colorOf({ team: "red", slot: 0 }) }],
  [35, { shape: "flag", color: colorOf({ team: "blue", slot: 0 }) }],
  [46, { shape: "flag", color: colorOf({ team: "neutral", slot: 0 }) }],
]);
// The weapons in the order of their items, which Team Arena's follow at a distance.
[1, 3, 2, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13].forEach((weapon, i) => {
  items.set(i < 10 ? 8 + i : 39 + i, { shape: "weapon", ...weaponOf(weapon) });
});

/**
 * Ammunition and the rest are faint dots.
 * @param {number} number
 * @returns {ItemLook}
 */
export const itemOf = (number) => items.get(number) ?? { shape: "dot", color: "#7c889c" };

/** The item that gives each power-up, from power-up 1 on. */
const powerupItems = [28, 29, 30, 31, 32, 33, 34, 35, 46];

/** @param {number} mask */
export const powerupsOf = (mask) => powerupItems.filter((_, i) => mask & (2 << i)).map(itemOf);
