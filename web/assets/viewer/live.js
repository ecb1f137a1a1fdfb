// A running match. The last minutes are kept, so that the viewer can look back, also over a break in the stream.

import { open, Refusal, sleep } from "../api.js";
import { messageOf } from "../dom.js";
import { Floor } from "./floor.js";
import { countUpTo, unpack } from "./scene.js";

/** @import { Bounds, Chunk, Frame, GameEvent, PackedFrame, Source } from "./scene.js" */

const framesKept = 5400;
/** The service says something every 10 s, so a stream that is silent for longer than this is dead. */
const longestSilence = 30_000;
/** In a cluster, frames with no delay arrive about this far apart. */
const longestCushion = 14_000;
/** A break of no more milliseconds than this is not worth a mark on the timeline. */
const shortBreak = 250;

/** @implements {Source} */
export class Live {
  start = 0;
  end = 0;
  epoch = 0;
  running = true;
  status = "Connecting…";
  floor = new Floor();
  /** @type {Bounds} */
  bounds = [0, 0, 0, 0];
  /** @type {GameEvent[]} */
  events = [];
  /** @type {Source["gaps"]} */
  gaps = [];

  /** @type {Frame[]} */
  #frames = [];
  #recording = 0;
  /** What is added to the stream's times, since each stream counts from a start of its own. */
  #shift = 0;
  #arrived = 0;
  /** The longest recent wait between two batches. Playing that far behind the last frame keeps the picture moving. */
  #cushion = 0;

  /** @param {string} path */
  constructor(path) {
    void this.#follow(path);
  }

  get edge() {
    return Math.max(Math.min(this.end - this.#cushion - 200 + performance.now() - this.#arrived, this.end), this.start);
  }

  around() {
    return this.#frames;
  }

  /** @param {string} path */
  async #follow(path) {
    for (let pause = 500; this.running; pause = Math.min(2 * pause, 10_000)) {
      const arrived = this.#arrived;
      try {
        await this.#read(path);
      } catch (error) {
        const refused = error instanceof Refusal;
        if (refused && error.status === 409) return this.#take({ ended: true });
        this.status = refused ? messageOf(error) : "Connecting again…";
        if (refused && error.status < 429) return;
      }
      if (this.#arrived !== arrived) pause = 500;
      await sleep(pause * (0.5 + Math.random()));
    }
  }

  /** @param {string} path */
  async #read(path) {
    const abort = new AbortController();
    const { body } = await open(path, { signal: abort.signal });
    const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
    this.status = "Waiting for the game…";
    for (let rest = ""; reader; ) {
      const watchdog = setTimeout(() => abort.abort(), longestSilence);
      const { value, done } = await reader.read().finally(() => clearTimeout(watchdog));
      if (done) return;
      const lines = (rest + value).split("\n");
      rest = lines.pop() ?? "";
      for (const line of lines) this.#take(JSON.parse(line));
    }
  }

  /** @param {Chunk} chunk */
  #take({ begins, frames, events = [], floor = [], ended }) {
    if (ended) {
      this.running = false;
      this.status = "The match is over.";
    }
    if (!frames) {
      if (!ended) this.status = "Waiting for the game…";
      return;
    }
    const now = performance.now();
    const afresh = begins !== undefined && begins !== this.#recording;
    if (afresh) this.#begin(begins);
    else if (begins) this.#bridge(frames[0]);
    else this.#cushion = Math.min(Math.max(now - this.#arrived, this.#cushion * 0.98), longestCushion);
    this.#arrived = now;
    this.status = "";

    for (const timed of [...frames, ...events]) timed.t += this.#shift;
    if (begins) this.#frames.push(...unpack(frames, []));
    else unpack(frames, this.#frames);
    this.#frames.splice(0, this.#frames.length - framesKept);
    this.start = this.#frames[0]?.t ?? 0;
    this.end = this.#frames.at(-1)?.t ?? 0;
    if (events.length > 0) this.events = [...this.events.slice(countUpTo(this.events, this.start)), ...events];
    this.floor.add(floor);
    this.#widen(afresh);
  }

  /** @param {number} recording */
  #begin(recording) {
    this.epoch++;
    this.#recording = recording;
    this.#shift = 0;
    this.#frames = [];
    this.events = [];
    this.gaps = [];
    this.floor = new Floor();
  }

  /**
   * Joins a new stream to the frames before a break. The game's clock tells how much was missed.
   * @param {PackedFrame | undefined} first
   */
  #bridge(first) {
    const last = this.#frames.at(-1);
    if (!first || !last) return;
    const length = Math.max(first.clock - last.clock, 1);
    this.#shift = last.t + length - first.t;
    first.cut = true;
    this.gaps = this.gaps.filter((gap) => gap.t >= this.start);
    if (length > shortBreak) this.gaps.push({ t: last.t, length });
  }

  /**
   * The items show how far the map reaches before anyone has walked there.
   * @param {boolean} afresh
   */
  #widen(afresh) {
    const first = afresh ? this.#frames[0] : undefined;
    const points = first
      ? [...[...first.items.values()].map(([, , x, y]) => [x, y]), ...first.players.map(({ x, y }) => [x, y])]
      : [this.bounds.slice(0, 2), this.bounds.slice(2)];
    if (this.floor.bounds) points.push(this.floor.bounds.slice(0, 2), this.floor.bounds.slice(2));
    const [xs, ys] = [points.map(([x = 0]) => x), points.map(([, y = 0]) => y)];
    if (points.length > 0) this.bounds = [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
  }
}
