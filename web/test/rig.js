// A viewer with a made-up service behind it, and a clock that the test moves.

import { Viewer } from "../assets/viewer/machine.js";
import { statusOf } from "../assets/viewer/status.js";

export const frameMs = 50;
export const runMs = 1000;
const pauseMs = 500;

/**
 * The frames from one time up to another, which is included.
 * @param {number} from
 * @param {number} to
 */
const framesOf = (from, to) =>
  Array.from({ length: Math.max((to - from) / frameMs + 1, 0) }, (_, i) => ({
    t: from + i * frameMs,
    clock: 0,
    players: [0, 1].map((slot) => [slot, 0, 0, 0, 0, 100, 0, 0, 0, 0, 0]),
  }));

/** @param {object} [changes] */
export const statsOf = (changes) => ({ durationMs: 0, games: [], players: [], highlights: [], omitted: [], ...changes });

/** One recording as the service has it. A hole is a gap, as the times of the frames before and after it. */
export class Tape {
  stored = false;
  events = [];
  stats = statsOf();
  /** @type {[number, number] | undefined} */
  hole;

  /**
   * @param {number} number
   * @param {number} end
   * @param {Partial<Tape>} [changes]
   */
  constructor(number, end, changes) {
    Object.assign(this, { number, end }, changes);
  }

  get gaps() {
    const [t, after] = this.hole ?? [];
    return this.hole ? [{ t, length: after - t, frames: (after - t) / frameMs - 1, cause: "dropped" }] : [];
  }

  /** @param {number} time */
  has(time) {
    return time <= this.end && !(time > this.hole?.[0] && time < this.hole?.[1]);
  }

  get starts() {
    return Array.from({ length: Math.floor(this.end / runMs) + 1 }, (_, run) => run * runMs).filter((t) => this.has(t));
  }

  /** @param {number} run */
  frames(run) {
    const start = this.starts[run];
    return framesOf(start, start + runMs - frameMs).filter(({ t }) => this.has(t));
  }

  get listing() {
    const gaps = this.gaps.map(({ t, length, frames }) => {
      return { elapsed: `${t / 1000}s`, duration: `${length / 1000}s`, lostFrames: frames, cause: "GAP_CAUSE_DROPPED" };
    });
    return { number: this.number, map: `map${this.number}`, stored: this.stored, gaps };
  }

  /** @param {number} sent the time of the last frame that the page has had, or -1 */
  update(sent) {
    const { starts } = this;
    const open = starts.findLastIndex((t) => t <= sent);
    const first = open >= 0 && open >= starts.length - 4 ? open : Math.max(starts.length - 2, 0);
    return {
      recording: this.number,
      runsMs: starts.filter((t) => t > sent),
      pieces: starts.slice(first).map((_, i) => ({ run: first + i, frames: this.frames(first + i).filter(({ t }) => t > sent) })),
      gaps: this.gaps.filter(({ t }) => t >= sent),
      stats: this.stats,
    };
  }
}

export class Rig {
  state = "RECORDING";
  continuedBy = [];
  /** Whether the game server plays, the service answers, and the page runs. */
  serving = true;
  answering = true;
  awake = true;
  dueInMs = 0;
  /** @type {string[]} the kinds of request that stay unanswered */
  slow = [];
  now = 0;

  #sent = new Map();
  #silentMs = 0;

  /**
   * @param {Tape[]} tapes
   * @param {Partial<Rig>} [changes]
   * @param {object} [opening]
   */
  constructor(tapes, changes = {}, opening = {}) {
    Object.assign(this, { tapes }, changes);
    this.viewer = new Viewer(this.match, opening, this.now);
  }

  /**
   * A stored match, once all that the viewer wants has come.
   * @param {Tape[]} tapes
   * @param {object} [opening]
   */
  static stored(tapes, opening) {
    for (const tape of tapes) tape.stored = true;
    return new Rig(tapes, { state: "STORED", serving: false }, opening).pass(200);
  }

  get match() {
    return {
      state: `MATCH_STATE_${this.state}`,
      endReason: "",
      continuedBy: this.continuedBy,
      recordings: this.tapes.map((tape) => tape.listing),
    };
  }

  /** The state and its words, as one line. */
  get status() {
    const { state, words } = statusOf(this.viewer);
    return `${state}: ${words}`.trim();
  }

  store() {
    Object.assign(this, { state: "STORED", serving: false });
    for (const tape of this.tapes) tape.stored = true;
  }

  /**
   * Lets time go by.
   * @param {number} ms
   * @param {() => void} [look] is called after each step
   */
  pass(ms, look) {
    for (const end = this.now + ms; this.now < end; look?.()) {
      this.now += frameMs;
      this.dueInMs = Math.max(this.dueInMs - frameMs, 0);
      const playing = this.serving && !this.dueInMs && this.tapes.length > 0;
      if (playing) this.tapes.at(-1).end += frameMs;
      this.#silentMs = playing ? 0 : this.#silentMs + frameMs;
      if (!this.awake) continue;
      this.viewer.tick(this.now);
      if (this.answering && this.now % pauseMs === 0) this.#sendNews();
      if (this.answering) for (const want of this.viewer.wants()) this.#answer(want);
    }
    return this;
  }

  #sendNews() {
    if (!this.viewer.changing) return;
    const live = this.dueInMs
      ? []
      : this.tapes.filter((tape) => !tape.stored && (this.#sent.has(tape) || tape === this.tapes.at(-1)));
    const updates = live.map((tape) => ({ ...tape.update(this.#sent.get(tape) ?? -1), silentMs: this.#silentMs }));
    for (const tape of live) this.#sent.set(tape, tape.end);
    this.viewer.takeNews({ pauseMs, dueInMs: this.dueInMs, updates });
    this.viewer.takeMatch(this.match);
  }

  #answer({ kind, recording, run }) {
    const tape = this.tapes.find(({ number }) => number === recording.number);
    if (this.slow.includes(kind)) return;
    if (kind === "run") recording.takeRun(run, tape.frames(run));
    if (kind === "index") recording.takeIndex({ durationMs: tape.end, runsMs: tape.starts, bounds: [0, 0, 0, 0] });
    if (kind === "overview") recording.takeOverview({ stats: { ...tape.stats, durationMs: tape.end }, events: tape.events });
  }
}
