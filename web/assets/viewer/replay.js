// A stored recording, loaded one keyframe run at a time.

import { get, sleep } from "../api.js";
import { messageOf } from "../dom.js";
import { Floor } from "./floor.js";
import { countUpTo, unpack } from "./scene.js";

/** @import { Bounds, Cell, Frame, GameEvent, Source } from "./scene.js" */

const runsKept = 40;
/** Dragging along the timeline must not queue a request for every run that it passes. */
const loadsAtOnce = 3;
/** How much real time is loaded ahead, in milliseconds. */
const lead = 4000;

/** @implements {Source} */
export class Replay {
  start = 0;
  edge = null;
  epoch = 0;
  running = false;
  status = "";
  floor = new Floor();
  /** @type {GameEvent[]} */
  events = [];
  /** @type {Source["gaps"]} */
  gaps = [];

  #path;
  #starts;
  /** @type {Map<number, Frame[]>} the least recently used first */
  #runs = new Map();
  /** @type {Set<number>} */
  #loading = new Set();

  /**
   * @param {string} path
   * @param {{durationMs: number, runsMs: number[], bounds: Bounds}} index
   */
  constructor(path, index) {
    this.#path = path;
    this.#starts = index.runsMs.map((t) => ({ t }));
    this.end = index.durationMs;
    this.bounds = index.bounds;
  }

  /**
   * Takes what only a pass over the whole recording can tell.
   * @param {GameEvent[]} events
   * @param {Cell[]} floor
   */
  describe(events, floor) {
    this.events = events;
    this.floor.add(floor);
    this.bounds = this.floor.bounds ?? this.bounds; // the index's bounds also cover spectators, and players who fall into the void
  }

  /**
   * @param {number} time
   * @param {number} speed
   */
  around(time, speed) {
    const run = countUpTo(this.#starts, time) - 1;
    const last = Math.min(Math.max(countUpTo(this.#starts, time + lead * speed) - 1, run + 1), run + runsKept / 2);
    for (let wanted = run; wanted <= last; wanted++) this.#want(wanted);
    const frames = this.#runs.get(run);
    return frames ? [...(this.#runs.get(run - 1) ?? []), ...frames, ...(this.#runs.get(run + 1)?.slice(0, 1) ?? [])] : [];
  }

  /** @param {number} run */
  #want(run) {
    const frames = this.#runs.get(run);
    if (frames) {
      this.#runs.delete(run);
      this.#runs.set(run, frames);
    } else if (this.#starts[run] && !this.#loading.has(run) && this.#loading.size < loadsAtOnce) {
      this.#loading.add(run);
      void this.#load(run);
    }
  }

  /** @param {number} run */
  async #load(run) {
    try {
      this.#runs.set(run, unpack((await get(`${this.#path}/${run}`)).frames, []));
      this.status = "";
      for (const old of [...this.#runs.keys()].slice(0, -runsKept)) this.#runs.delete(old);
    } catch (error) {
      this.status = `${messageOf(error)} Trying again…`;
      await sleep(2000);
    }
    this.#loading.delete(run);
  }
}
