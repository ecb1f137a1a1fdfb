// How players, weapons, items and power-ups are shown. The service says which class name each of a mod's numbers stands for.

const teamColors = new Map([
  ["red", "#ff5c5c"],
  ["blue", "#4da3ff"],
  ["neutral", "#ffffff"],
]);
/** No two slots have the same colour, and the first ten are the easiest to tell apart. */
const slotColors = ["#ffb224", "#3ddbd9", "#ff7eb6", "#8fe05a", "#b392ff", "#ff8a50", "#6fb7ff", "#f1e65c", "#4ee6a4", "#e98bff"];
while (slotColors.length < 64)
  slotColors.push(shade((slotColors.length * 137.5) % 360, [0.55, 0.7, 0.85][slotColors.length % 3] ?? 0));

/**
 * A strong colour as "#rrggbb", to which the painter can add an opacity.
 * @param {number} hue in degrees
 * @param {number} lightness from 0.5 to 1
 */
function shade(hue, lightness) {
  const channels = [0, 8, 4].map((offset) => {
    const turn = (offset + hue / 30) % 12;
    return lightness - 0.8 * (1 - lightness) * Math.max(Math.min(turn - 3, 9 - turn, 1), -1);
  });
  return `#${channels
    .map((channel) =>
      Math.round(255 * channel)
        .toString(16)
        .padStart(2, "0"),
    )
    .join("")}`;
}

/** @param {{team: string, slot: number}} seat */
export const colorOf = ({ team, slot }) => teamColors.get(team) ?? slotColors[slot] ?? "#8b96a8";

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

/** What players call the items whose class names do not say it. */
const itemNames = new Map([
  ["item_armor_jacket", "green armour"],
  ["item_armor_combat", "yellow armour"],
  ["item_armor_body", "red armour"],
  ["item_armor_shard", "armour shard"],
  ["item_health_small", "5 health"],
  ["item_health", "25 health"],
  ["item_health_large", "50 health"],
  ["item_health_mega", "mega health"],
  ["item_quad", "quad damage"],
  ["item_enviro", "battle suit"],
  ["item_invis", "invisibility"],
  ["item_regen", "regeneration"],
  ["weapon_machinegun", "machine gun"],
  ["weapon_grenadelauncher", "grenade launcher"],
  ["weapon_rocketlauncher", "rocket launcher"],
  ["weapon_lightning", "lightning gun"],
  ["weapon_plasmagun", "plasma gun"],
]);

/** @param {string} name a class name, such as "ammo_slugs" */
export const itemName = (name) =>
  itemNames.get(name) ??
  name
    .replace(/^ammo_(.*)/, "$1 (ammo)")
    .replace(/^(item|weapon|holdable)_/, "")
    .replaceAll("_", " ");
