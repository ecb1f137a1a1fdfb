// What the page has of one recording. It is the same for a stored file and for one that still grows.

import { millisecondsOf, wordsOf } from "../text.js";
import { cellSize, countUpTo, unpack } from "./scene.js";

/** @import { Recording as Listing } from "../api.js" */
/** @import { Bounds, Cell, Frame, GameEvent, PackedFrame } from "./scene.js" */
/** @import { Stats } from "./stats.js" */

/** @typedef {{t: number, length: number, frames: number, cause: string}} Gap frames lost after a time; what is unknown is 0 */
/** @typedef {{durationMs: number, runsMs: number[], bounds: Bounds}} Index */
/** @typedef {{stats?: Stats, events?: GameEvent[], floor?: Cell[]}} Overview */
/** @typedef {Overview & {recording: number, runsMs?: number[], pieces?: {run: number, frames: PackedFrame[]}[], gaps?: Gap[], silentMs: number}} Update */

const runsKept = 40;
/** How much real time is loaded ahead, in milliseconds. */
const lead = 4000;

export class Recording {
  /** @type {Listing | undefined} what the match says of it */
  listing;
  /** The time of the last frame so far. */
  end = 0;
  /** Whether that is its last frame for good. */
  whole = false;
  /** Whether it is read from the stored file, and whether the overview of that has come. */
  indexed = false;
  surveyed = false;
  /** How long the service had had no new frame of it, at the last news. */
  silentMs = 0;
  /** @type {Bounds} */
  bounds = [0, 0, 0, 0];
  /** @type {Stats | undefined} */
  stats;
  /** @type {GameEvent[]} by time; a new list whenever it changes, as are the next two */
  events = [];
  /** @type {Cell[]} */
  floor = [];
  /** @type {Gap[]} */
  gaps = [];

  /** @type {{t: number}[]} where the keyframe runs begin */
  #starts = [];
  /** @type {Map<number, {frames: Frame[], whole: boolean}>} the least recently used first */
  #runs = new Map();

  /** @param {number} number */
  constructor(number) {
    this.number = number;
  }

  /** Whether anything is known of its frames. */
  get begun() {
    return this.#starts.length > 0;
  }

  get games() {
    return this.stats?.games ?? [];
  }

  /** @param {Listing} listing */
  takeListing(listing) {
    if (listing.stored && !this.listing?.stored) {
      this.gaps = listing.gaps.map(({ elapsed, duration, lostFrames, cause }) => {
        return { t: millisecondsOf(elapsed), length: millisecondsOf(duration), frames: lostFrames, cause: wordsOf(cause) };
      });
    }
    this.listing = listing;
  }

  /**
   * Goes over to the stored file. Runs that came live stay, so the picture does not blink.
   * @param {Index} index
   */
  takeIndex({ durationMs, runsMs, bounds }) {
    for (const run of [...this.#runs.keys()]) if (this.#starts[run]?.t !== runsMs[run]) this.#runs.delete(run);
    if (!this.begun && this.floor.length === 0) this.bounds = bounds;
    this.#starts = runsMs.map((t) => ({ t }));
    this.end = durationMs;
    this.indexed = this.whole = true;
  }

  /** @param {Overview} overview of the stored file */
  takeOverview({ stats, events = [], floor = [] }) {
    // The index's bounds also cover spectators, and players who fall into the void.
    if (floor.length > 0 && this.floor.length === 0) this.bounds = boundsOf(cornersOf(floor));
    Object.assign(this, { stats, events, floor, surveyed: true });
  }

  /**
   * @param {number} run
   * @param {PackedFrame[]} frames
   */
  takeRun(run, frames) {
    this.#keep(run, { frames: unpack(frames, []), whole: true });
  }

  /** @param {Update} update */
  takeUpdate({ runsMs = [], pieces = [], gaps = [], events = [], floor = [], stats, silentMs }) {
    if (this.indexed) return;
    const [first, growing] = [!this.begun, this.#starts.length - 1];
    this.#starts = this.#starts.concat(runsMs.map((t) => ({ t })));
    for (const { run, frames } of pieces) {
      const before = run === growing ? this.#runs.get(run)?.frames : undefined;
      this.#keep(run, { frames: unpack(frames, before ?? []), whole: run < this.#starts.length - 1 });
      this.end = frames.at(-1)?.t ?? this.end;
    }
    if (events.length > 0) this.events = this.events.concat(events);
    if (floor.length > 0) this.floor = this.floor.concat(floor);
    if (gaps.length > 0 && !this.listing?.stored) this.gaps = this.gaps.concat(gaps);
    this.stats = stats ?? this.stats;
    this.silentMs = silentMs;
    // The items show how far the map reaches before anyone has walked there.
    const known = first ? placesIn(this.around(this.end).at(-1)) : [this.bounds.slice(0, 2), this.bounds.slice(2)];
    if (first || floor.length > 0) this.bounds = boundsOf(known.concat(cornersOf(floor)));
  }

  /**
   * The frames near a time, or none while those are missing.
   * @param {number} time
   */
  around(time) {
    const run = this.#runAt(time);
    const [before, here, after] = [run - 1, run, run + 1].map((number) => this.#runs.get(number));
    if (!here || (!here.whole && time > (here.frames.at(-1)?.t ?? 0))) return [];
    return [...(before?.whole ? before.frames : []), ...here.frames, ...((here.whole && after?.frames.slice(0, 1)) || [])];
  }

  /**
   * The runs to fetch for playing from a time on, the most urgent first. Those that are there count as used.
   * @param {number} time
   * @param {number} speed
   */
  missing(time, speed) {
    const run = this.#runAt(time);
    const last = Math.min(Math.max(this.#runAt(time + lead * speed), run + 1), run + runsKept / 2);
    const needed = [...Array.from({ length: last - run + 1 }, (_, i) => run + i), run - 1];
    return needed.filter((number) => {
      const kept = this.#runs.get(number);
      if (kept) this.#keep(number, kept);
      return this.#starts[number] && !kept?.whole && number !== this.#growing;
    });
  }

  /** The run that comes piece by piece with the news. */
  get #growing() {
    return this.indexed ? -1 : this.#starts.length - 1;
  }

  /** @param {number} time */
  #runAt(time) {
    return countUpTo(this.#starts, time) - 1;
  }

  /**
   * @param {number} number
   * @param {{frames: Frame[], whole: boolean}} run
   */
  #keep(number, run) {
    this.#runs.delete(number);
    this.#runs.set(number, run);
    for (const old of this.#runs.keys()) if (this.#runs.size > runsKept && old !== this.#growing) this.#runs.delete(old);
  }
}

/** @param {Cell[]} cells */
const cornersOf = (cells) => cells.flatMap(([x, y]) => [0, 1].map((step) => [(x + step) * cellSize, (y + step) * cellSize]));

/** @param {Frame | undefined} frame */
const placesIn = (frame) =>
  frame ? [...[...frame.items.values()].map(([, , x, y]) => [x, y]), ...frame.players.map(({ x, y }) => [x, y])] : [];

/**
 * @param {number[][]} points
 * @returns {Bounds}
 */
function boundsOf(points) {
  const [firstX = 0, firstY = 0] = points[0] ?? [];
  let [left, bottom, right, top] = [firstX, firstY, firstX, firstY];
  for (const [x = 0, y = 0] of points) {
    [left, bottom, right, top] = [Math.min(left, x), Math.min(bottom, y), Math.max(right, x), Math.max(top, y)];
  }
  return [left, bottom, right, top];
}
