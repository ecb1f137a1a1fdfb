// How players, weapons, items and power-ups are shown. The service says which class name each of a mod's numbers stands for.

const teamColors = new Map([
  ["red", "#ff5c5c"],
  ["blue", "#4da3ff"],
  ["neutral", "#ffffff"],
]);
const slotColors = ["#ffb224", "#3ddbd9", "#ff7eb6", "#8fe05a", "#b392ff", "#ff8a50", "#6fb7ff", "#f1e65c", "#4ee6a4", "#e98bff"];

/** @param {{team: string, slot: number}} seat */
export const colorOf = ({ team, slot }) => teamColors.get(team) ?? slotColors[slot % slotColors.length] ?? "#8b96a8";

/** @type {Map<string, {short: string, color: string}>} */
const weapons = new Map([
  ["none", { short: "", color: "#8b96a8" }],
  ["weapon_gauntlet", { short: "G", color: "#7fd4ff" }],
  ["weapon_machinegun", { short: "MG", color: "#f1e65c" }],
  ["weapon_shotgun", { short: "SG", color: "#ff9f43" }],
  ["weapon_grenadelauncher", { short: "GL", color: "#3fbf6a" }],
  ["weapon_rocketlauncher", { short: "RL", color: "#ff6b4a" }],
  ["weapon_lightning", { short: "LG", color: "#e6f0ff" }],
  ["weapon_railgun", { short: "RG", color: "#5cff9d" }],
  ["weapon_plasmagun", { short: "PG", color: "#c77dff" }],
  ["weapon_bfg", { short: "BFG", color: "#5c8dff" }],
  ["weapon_grapplinghook", { short: "HK", color: "#b9a58a" }],
  ["weapon_nailgun", { short: "NG", color: "#5fd0c0" }],
  ["weapon_prox_launcher", { short: "PL", color: "#ff7eb6" }],
  ["weapon_chaingun", { short: "CG", color: "#c8ccd4" }],
]);
export const machineGun = "weapon_machinegun";
export const lightningGun = "weapon_lightning";
export const railgun = "weapon_railgun";
export const plasmaGun = "weapon_plasmagun";

/** @param {string} name */
export const weaponOf = (name) => weapons.get(name) ?? { short: "?", color: "#8b96a8" };

/** @typedef {{shape: "dot" | "armor" | "health" | "weapon" | "power" | "flag", color: string, short?: string}} ItemLook */

/** @type {Map<string, ItemLook>} */
const items = new Map([
  ["item_armor_shard", { shape: "dot", color: "#5fbf8f" }],
  ["item_armor_jacket", { shape: "armor", color: "#5fbf8f" }],
  ["item_armor_combat", { shape: "armor", color: "#f1d44c" }],
  ["item_armor_body", { shape: "armor", color: "#ff5c5c" }],
  ["item_health_small", { shape: "dot", color: "#7fbf5f" }],
  ["item_health", { shape: "dot", color: "#d8c95a" }],
  ["item_health_large", { shape: "dot", color: "#e8a04a" }],
  ["item_health_mega", { shape: "health", color: "#6fb7ff" }],
  ["item_quad", { shape: "power", color: "#4de1ff" }],
  ["item_enviro", { shape: "power", color: "#ffcf4d" }],
  ["item_haste", { shape: "power", color: "#f1e65c" }],
  ["item_invis", { shape: "power", color: "#c8ccd4" }],
  ["item_regen", { shape: "power", color: "#ff6b6b" }],
  ["item_flight", { shape: "power", color: "#c77dff" }],
  ["team_CTF_redflag", { shape: "flag", color: colorOf({ team: "red", slot: 0 }) }],
  ["team_CTF_blueflag", { shape: "flag", color: colorOf({ team: "blue", slot: 0 }) }],
  ["team_CTF_neutralflag", { shape: "flag", color: colorOf({ team: "neutral", slot: 0 }) }],
]);
for (const [name, look] of weapons) if (look.short) items.set(name, { shape: "weapon", ...look });

/**
 * Ammunition and the rest are faint dots.
 * @param {string} name
 * @returns {ItemLook}
 */
export const itemOf = (name) => items.get(name) ?? { shape: "dot", color: "#7c889c" };

/** @param {string[]} names */
export const powerupsOf = (names) => names.map(itemOf);
