// What the viewer draws. The service decodes the recording, and sends these shapes: see internal/scene.

/** @typedef {[x: number, y: number, z: number]} Cell */
/** @typedef {[left: number, bottom: number, right: number, top: number]} Bounds */
/** @typedef {[slot: number, kind: number, x: number, y: number]} PackedThing */
/** @typedef {[slot: number, kind: string, x: number, y: number]} Thing */
/** @typedef {{items: string[], weapons: string[], powerups: string[]}} Names the class names behind a mod's numbers */
/** @typedef {[x1: number, y1: number, x2: number, y2: number]} Rail */
/** @typedef {[number, number, number, number, number, number, number, number, number, number, number]} PackedPlayer */
/** @typedef {{slot: number, name: string, team: string}} Seat */
/** @typedef {{teams: boolean, red: number, blue: number, phase: string}} Standing */
/** @typedef {Seat & {player: number}} Actor */
/**
 * @typedef {object} GameEvent
 * @property {number} t
 * @property {"hit" | "kill" | "flag" | "pickup" | "chat" | "score"} kind
 * @property {string} text
 * @property {Actor} [by]
 * @property {Actor} [victim]
 * @property {string} [detail]
 * @property {number} [amount]
 * @property {number[]} [at]
 * @property {number[]} [from]
 */
/**
 * @typedef {object} PackedFrame
 * @property {number} t
 * @property {number} clock
 * @property {boolean} [cut]
 * @property {Names} [names]
 * @property {Standing} [game]
 * @property {Seat[]} [roster]
 * @property {PackedPlayer[]} [players]
 * @property {PackedThing[]} [missiles]
 * @property {PackedThing[]} [items]
 * @property {number[]} [gone]
 * @property {Rail[]} [rails]
 * @property {PackedThing[]} [blasts]
 */
/** @typedef {ReturnType<typeof unpackPlayer>} Player */
/**
 * A frame that stands alone. It shares with the one before whatever did not change.
 * @typedef {object} Frame
 * @property {number} t
 * @property {number} clock
 * @property {boolean} cut
 * @property {Names} names
 * @property {Standing} game
 * @property {Map<number, Seat>} roster
 * @property {Player[]} players
 * @property {Thing[]} missiles
 * @property {Map<number, Thing>} items
 * @property {Rail[]} rails
 * @property {Thing[]} blasts
 */

/** The side of a cell of the floor plan, in the game's units. */
export const cellSize = 32;

/**
 * @param {PackedPlayer} packed
 * @param {Names} names
 */
function unpackPlayer([slot, x, y, z, yaw, health, armor, inHand, score, held, signals], names) {
  const [weapon, powerups] = [names.weapons[inHand] ?? "", names.powerups.filter((_, i) => i > 0 && held & (1 << i))];
  const [firing, teleport, away] = [(signals & 1) > 0, (signals & 2) > 0, (signals & 4) > 0];
  return { slot, x, y, z, yaw, health, armor, weapon, score, powerups, firing, teleport, away };
}

/**
 * @param {PackedThing[]} things
 * @param {string[]} names
 * @returns {Thing[]}
 */
const named = (things, names) => things.map(([slot, kind, x, y]) => [slot, names[kind] ?? "", x, y]);

/**
 * Adds frames to a list, each building on the one before.
 * @param {PackedFrame[]} packed
 * @param {Frame[]} frames
 */
export function unpack(packed, frames) {
  for (const {
    t,
    clock,
    cut = false,
    names: newNames,
    game,
    roster,
    players = [],
    missiles = [],
    items,
    gone,
    rails = [],
    blasts = [],
  } of packed) {
    const before = frames.at(-1);
    const names = newNames ?? before?.names ?? { items: [], weapons: [], powerups: [] };
    const lying = items || gone || !before ? new Map(before?.items) : before.items;
    for (const slot of gone ?? []) lying.delete(slot);
    for (const item of named(items ?? [], names.items)) lying.set(item[0], item);
    frames.push({
      ...{ t, clock, cut, names, rails },
      missiles: named(missiles, names.weapons),
      blasts: named(blasts, names.weapons),
      game: game ?? before?.game ?? { teams: false, red: 0, blue: 0, phase: "playing" },
      roster: roster || !before ? new Map(roster?.map((seat) => [seat.slot, seat])) : before.roster,
      players: players.map((player) => unpackPlayer(player, names)),
      items: lying,
    });
  }
  return frames;
}

/**
 * Counts the entries of a sorted list up to a time, which is included.
 * @param {{t: number}[]} list
 * @param {number} time
 */
export function countUpTo(list, time) {
  let [low, high] = [0, list.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((list[middle]?.t ?? 0) <= time) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Nothing in the game moves faster than this, in units a millisecond. */
const topSpeed = 4;

/**
 * Whether a player moved from one state to the other, and did not teleport or respawn.
 * @param {Player} a
 * @param {Player} b
 * @param {number} span in milliseconds
 */
export const walked = (a, b, span) =>
  a.teleport === b.teleport && a.away === b.away && Math.hypot(b.x - a.x, b.y - a.y) <= topSpeed * span;

/**
 * The state at a time between two frames.
 * @param {Frame} a
 * @param {Frame | undefined} b
 * @param {number} time
 * @returns {Frame}
 */
export function between(a, b, time) {
  if (!b || b.cut || b.t <= a.t || time <= a.t) return a;
  const span = b.t - a.t;
  const mix = (/** @type {number} */ from, /** @type {number} */ to) => from + ((to - from) * (time - a.t)) / span;
  const players = a.players.map((p) => {
    const q = b.players.find((other) => other.slot === p.slot);
    if (!q || !walked(p, q, span)) return p;
    const turn = ((q.yaw - p.yaw + 540) % 360) - 180;
    return { ...p, x: mix(p.x, q.x), y: mix(p.y, q.y), z: mix(p.z, q.z), yaw: mix(p.yaw, p.yaw + turn) };
  });
  const later = new Map(b.missiles.map((missile) => [missile[0], missile]));
  const missiles = a.missiles.map(([slot, kind, x, y]) => {
    const [, , toX, toY] = later.get(slot) ?? [slot, kind, x, y];
    return /** @type {Thing} */ ([slot, kind, mix(x, toX), mix(y, toY)]);
  });
  return { ...a, players, missiles };
}

/**
 * Red before blue, and the best first.
 * @param {Frame} frame
 */
export function standings({ players, roster }) {
  const side = (/** @type {Player} */ player) => Number(roster.get(player.slot)?.team === "blue");
  return players.toSorted((a, b) => side(a) - side(b) || b.score - a.score);
}
