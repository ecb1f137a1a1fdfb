// What the viewer draws. The service decodes the recording, and sends these shapes: see internal/scene.

/** @import { Floor } from "./floor.js" */

/** @typedef {[x: number, y: number, z: number]} Cell */
/** @typedef {[left: number, bottom: number, right: number, top: number]} Bounds */
/** @typedef {[slot: number, kind: number, x: number, y: number]} PackedThing */
/** @typedef {[slot: number, kind: string, x: number, y: number]} Thing */
/** @typedef {{items: string[], weapons: string[], powerups: string[]}} Names the class names behind a mod's numbers */
/** @typedef {[x1: number, y1: number, x2: number, y2: number]} Rail */
/** @typedef {[number, number, number, number, number, number, number, number, number, number, number]} PackedPlayer */
/** @typedef {{slot: number, name: string, team: string}} Seat */
/** @typedef {{teams: boolean, red: number, blue: number, over: boolean}} Game */
/** @typedef {{t: number, kind: "kill" | "flag" | "chat", text: string, by?: Seat, victim?: Seat, detail?: string}} GameEvent */
/**
 * @typedef {object} PackedFrame
 * @property {number} t
 * @property {number} clock
 * @property {boolean} [cut]
 * @property {Names} [names]
 * @property {Game} [game]
 * @property {Seat[]} [roster]
 * @property {PackedPlayer[]} [players]
 * @property {PackedThing[]} [missiles]
 * @property {PackedThing[]} [items]
 * @property {number[]} [gone]
 * @property {Rail[]} [rails]
 * @property {PackedThing[]} [blasts]
 */
/** @typedef {{begins?: number, frames?: PackedFrame[], events?: GameEvent[], floor?: Cell[], ended?: boolean}} Chunk */
/** @typedef {ReturnType<typeof unpackPlayer>} Player */
/**
 * A frame that stands alone. It shares with the one before whatever did not change.
 * @typedef {object} Frame
 * @property {number} t
 * @property {number} clock
 * @property {boolean} cut
 * @property {Names} names
 * @property {Game} game
 * @property {Map<number, Seat>} roster
 * @property {Player[]} players
 * @property {Thing[]} missiles
 * @property {Map<number, Thing>} items
 * @property {Rail[]} rails
 * @property {Thing[]} blasts
 */
/**
 * A replay or a live match.
 * @typedef {object} Source
 * @property {number} start
 * @property {number} end
 * @property {number | null} edge where a live match is best played from now, and null in a replay
 * @property {number} epoch counts the times that it began afresh
 * @property {boolean} running whether more frames can come
 * @property {string} status what keeps it from playing, if anything
 * @property {Bounds} bounds
 * @property {Floor} floor
 * @property {GameEvent[]} events by time; a new list whenever it changes
 * @property {{t: number, length: number}[]} gaps
 * @property {(time: number, speed: number) => Frame[]} around frames near a time, or none while they load
 */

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
      game: game ?? before?.game ?? { teams: false, red: 0, blue: 0, over: false },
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
