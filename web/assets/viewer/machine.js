// The viewer's state machine, for a replay and for a live match alike. It has no DOM, makes no request and reads
// no clock: it is told what the user does, what the service answers and what time it is. status.js names its states.

import { isLive, wordsOf } from "../text.js";
import { Feed } from "./feed.js";
import { Recording } from "./recording.js";
import { countUpTo, standings } from "./scene.js";
import { isThere, staysOf } from "./stats.js";
import { exactClock, parseLinkTime } from "./times.js";

/** @import { Match } from "../api.js" */
/** @import { Update } from "./recording.js" */
/** @import { GameEvent } from "./scene.js" */

/** @typedef {{next: string, pauseMs: number, stamp: string, dueInMs?: number, updates?: Update[]}} News */
/** @typedef {{kind: "index" | "overview", recording: Recording} | {kind: "run", recording: Recording, run: number}} Want */
/** @typedef {{recording?: string, game?: string, t?: string, follow?: string}} Opening the parameters of the page's address */

const speeds = [0.25, 0.5, 1, 2, 4, 8];
/** A live picture that falls further behind than this, beyond the cushion, has missed play. It then plays that. */
const longestDrift = 3000;
/** With no tick for this long, the page was hidden or the machine asleep. */
const asleep = 5000;
/** A replay does not skip what a slow screen could not show. */
const longestStep = 250;
const noteTime = 5000;

export class Viewer {
  /** @type {Recording[]} in the order played */
  recordings = [];
  /** @type {Recording | undefined} the one that is shown */
  recording;
  time = 0;
  speed = 1;
  playing = false;
  /** Whether it keeps up with a running match. */
  atEdge = false;
  /** Whether it has done so. It then goes on to the next map by itself, and says when the match ends. */
  watchedLive = false;
  /** Whether it waits for news, to jump to the present. */
  joining = false;
  /** @type {{slot: number, t: number} | null} whoever had that slot at that time */
  followed = null;
  /** @type {{from?: number, to?: number}} both ends are included */
  clip = {};
  /** The number of the game that the user chose for the scoreboard and the charts, or 0. */
  game = 0;
  /** @type {GameEvent | undefined} what the last jump led to, until the user goes elsewhere */
  event;
  /** What came of the user's last action. It goes away by itself. */
  note = "";
  /** What is wrong with the page's address, or "". */
  badOpening = "";
  /** Whether the match has been deleted. */
  gone = false;
  /** @type {Partial<Record<Want["kind"], string>>} why the last request of each kind failed */
  failures = {};
  feed = new Feed();

  /** Frames to step by, once they are loaded. */
  #steps = 0;
  #seeksGame = false;
  #noteEnds = 0;

  /**
   * @param {Match} match
   * @param {Opening} opening
   * @param {number} now in milliseconds, on any steady clock
   */
  constructor(match, { recording, game, t, follow }, now) {
    this.match = match;
    this.now = now;
    this.takeMatch(match);
    const [asked, time] = [this.recordings.find(({ number }) => number === Number(recording)), parseLinkTime(t || "0")];
    if (recording && !asked) this.badOpening = `This match has no recording ${recording}.`;
    else if (Number.isNaN(time)) this.badOpening = `The address has the time "${t}". Write one such as 1:30.`;
    if (this.running && !asked && (t === undefined || this.badOpening)) this.goLive();
    else if (asked && Number(game) > 0 && t === undefined) this.showGame(asked, Number(game));
    else this.show(asked ?? this.recordings[0], this.badOpening ? 0 : time);
    if (/^\d+$/.test(follow ?? "") && !this.badOpening) this.follow(Number(follow));
  }

  /** Whether the match is being played, as far as this caller may know. */
  get running() {
    return isLive(this.match) && !this.gone;
  }

  /** Whether more news can come. */
  get changing() {
    return this.running || (wordsOf(this.match.state) === "finalizing" && !this.gone);
  }

  /** The recording after the one shown. */
  get next() {
    return this.recording && this.recordings[this.recordings.indexOf(this.recording) + 1];
  }

  get frames() {
    return this.recording?.around(this.time) ?? [];
  }

  /** The frame that is shown, unless it is still loading. */
  get frame() {
    const { frames } = this;
    return frames[countUpTo(frames, this.time) - 1];
  }

  /** How much play lies between the picture and the present. */
  get lag() {
    const ahead = this.recordings.slice(this.recording ? this.recordings.indexOf(this.recording) : 0);
    const reach = (/** @type {Recording} */ { whole, end }) => (whole ? end : this.feed.edge(end, this.now));
    return ahead.reduce((sum, recording) => sum + reach(recording), -this.time);
  }

  /** The followed person's entries in the statistics, or none while those are not known. */
  get followedStays() {
    const [stats, followed] = [this.recording?.stats, this.followed];
    return stats && followed ? staysOf(stats, followed.slot, followed.t) : [];
  }

  /** The slot that the followed person has now, or null. Someone else who takes their slot is not followed. */
  get followedSlot() {
    const [stats, stays] = [this.recording?.stats, this.followedStays];
    if (!stats || stays.length === 0) return this.followed?.slot ?? null;
    return stats.players.find((stay, index) => stays.includes(index) && isThere(stats, stay, this.time))?.slot ?? null;
  }

  // What the service answers.

  /** @param {Match} match */
  takeMatch(match) {
    this.match = match;
    const listed = match.recordings.map((listing) => {
      const recording = this.recordings.find(({ number }) => number === listing.number) ?? new Recording(listing.number);
      recording.takeListing(listing);
      return recording;
    });
    // The news can tell of a recording before the match does.
    this.recordings = this.changing
      ? [...listed, ...this.recordings.filter(({ listing }) => !listing)]
      : listed.filter(({ listing }) => listing?.stored);
    if (!this.changing) this.joining = false;
    if (this.recording && this.recordings.includes(this.recording)) return;
    if (this.atEdge && this.running) this.goLive();
    else this.show(this.recordings[0]);
  }

  /** @param {News} news */
  takeNews({ updates = [], ...news }) {
    let growth = 0;
    for (const update of updates) {
      const recording = this.recordings.find(({ number }) => number === update.recording) ?? new Recording(update.recording);
      if (!this.recordings.includes(recording)) this.recordings = [...this.recordings, recording];
      const { end } = recording;
      recording.takeUpdate(update);
      recording.whole ||= update !== updates.at(-1);
      growth += update.gaps?.length ? 1 : recording.end - end; // a gap is no play to keep in hand
    }
    this.feed.take(news, growth, this.now);
    // News with no update comes from a service that is still reading its way to the present.
    if (this.joining && (updates.length > 0 || this.recordings.at(-1)?.whole)) this.#join();
  }

  /** @returns {Want[]} what to fetch, the most urgent first */
  wants() {
    const { recording } = this;
    if (!recording || this.gone) return [];
    /** @type {Want[]} */
    const wants = [];
    const stored = recording.listing?.stored;
    if (stored && !recording.indexed) wants.push({ kind: "index", recording });
    else if (!this.joining)
      for (const run of recording.missing(this.time, this.speed)) wants.push({ kind: "run", recording, run });
    if (stored && recording.indexed && !recording.surveyed) wants.push({ kind: "overview", recording });
    return wants;
  }

  /** @param {number} now */
  tick(now) {
    const passed = Math.max(now - this.now, 0);
    this.now += passed;
    if (this.now > this.#noteEnds) this.note = "";
    if (passed > asleep) {
      this.feed.forgetWait();
      this.feed.heard = undefined;
      this.joining ||= this.atEdge && this.changing;
    }
    const { recording } = this;
    if (!recording?.begun || this.joining) return;
    this.time = Math.min(this.time, recording.end);
    if (this.#seeksGame && recording.stats) this.seek(recording.games.find(({ number }) => number === this.game)?.startMs ?? 0);
    this.#takeSteps();
    if (this.playing && this.frames.length > 0) this.#play(recording, this.atEdge ? passed : Math.min(passed, longestStep));
  }

  /**
   * @param {Recording} recording
   * @param {number} passed
   */
  #play(recording, passed) {
    const [{ frames, time }, lag] = [this, this.lag];
    const gap = recording.gaps.some(({ t }) => t === this.frame?.t);
    if (this.atEdge && gap)
      this.time = frames[countUpTo(frames, time)]?.t ?? time; // a live viewer has sat through it already
    else if (this.atEdge && lag > longestDrift + this.feed.cushion) this.atEdge = false;
    else if (!this.atEdge && this.running && lag <= 0) this.#keepUp();
    const haste = this.atEdge && !recording.whole ? Math.min(Math.max(lag / 2000, -0.5), 0.5) : 0;
    this.time = Math.min(this.time + passed * (this.speed + haste), recording.end);
    if (this.time < recording.end || !recording.whole) return;
    if (this.next && this.watchedLive) this.#open(this.next, 0);
    else if (this.next || !this.changing) this.playing = this.atEdge = false;
  }

  #join() {
    const present = this.recordings.at(-1);
    if (present !== this.recording) this.#open(present, 0);
    if (!present?.begun) return;
    this.time = 0;
    this.time = this.lag;
    this.joining = false;
  }

  #keepUp() {
    this.atEdge = this.playing = this.watchedLive = true;
    this.speed = 1;
  }

  /**
   * @param {Recording | undefined} recording
   * @param {number} time
   */
  #open(recording, time) {
    if (recording !== this.recording) Object.assign(this, { recording, followed: null, clip: {}, game: 0, failures: {} });
    this.time = time;
    this.#steps = 0;
    this.#seeksGame = false;
    this.event = undefined;
  }

  // What the user does.

  /** @param {string} note */
  tell(note) {
    this.note = note;
    this.#noteEnds = this.now + noteTime;
  }

  /**
   * Stands still at a time in a recording.
   * @param {Recording | undefined} recording
   * @param {number} time
   */
  show(recording, time = 0) {
    this.#open(recording, time);
    this.playing = this.atEdge = this.joining = false;
  }

  goLive() {
    if (!this.running) return;
    this.#keepUp();
    this.#open(this.recordings.at(-1), this.time);
    this.joining = true;
    if (this.feed.heard !== undefined) this.#join();
    else if (!this.recording?.begun) this.time = 0;
  }

  toggle() {
    const { recording } = this;
    if (!this.playing && recording?.whole && this.time >= recording.end && (this.next || !this.changing)) {
      this.#open(this.next ?? this.recordings[0], 0);
    }
    this.playing = !this.playing;
    this.atEdge = this.joining = false;
  }

  /** @param {number} time */
  seek(time) {
    this.#open(this.recording, Math.min(Math.max(time, 0), this.recording?.begun ? this.recording.end : time));
    this.atEdge = this.joining = false;
  }

  /** @param {number} way 1 or -1 */
  changeSpeed(way) {
    this.speed = speeds[speeds.indexOf(this.speed) + way] ?? this.speed;
    this.atEdge = false;
  }

  /** @param {number} way 1 or -1 */
  step(way) {
    this.playing = this.atEdge = this.joining = false;
    this.#steps += way;
    this.#takeSteps();
  }

  #takeSteps() {
    while (this.#steps !== 0) {
      const [{ frames, frame }, way] = [this, Math.sign(this.#steps)];
      if (!frame) return;
      const beside = way > 0 ? frames[countUpTo(frames, frame.t)] : frames[countUpTo(frames, frame.t - 1) - 1];
      if (!beside && frame.t !== (way > 0 ? this.recording?.end : 0)) return; // it lies in a run that is on its way
      this.time = (beside ?? frame).t;
      this.#steps -= way;
    }
  }

  /**
   * Stands still at the start of a game, as soon as it is known where that is.
   * @param {Recording | undefined} recording
   * @param {number} number
   */
  showGame(recording, number) {
    this.show(recording, recording === this.recording ? this.time : 0);
    this.game = number;
    this.#seeksGame = true;
  }

  /** @param {number | null} slot */
  follow(slot) {
    this.followed = slot === null ? null : { slot, t: this.time };
  }

  /** @param {number} way 1 or -1 */
  followNext(way) {
    const { frame } = this;
    const slots = frame ? standings(frame).map((player) => player.slot) : [];
    const place = slots.indexOf(this.followedSlot ?? -1);
    this.follow(slots.at((place < 0 ? Math.min(way, 0) : place + way) % slots.length) ?? null);
  }

  /**
   * Puts one end of the clip on the frame that is shown. The other is opened if it would lie on the wrong side.
   * @param {"from" | "to"} end
   */
  mark(end) {
    const time = this.frame?.t ?? Math.floor(this.time);
    if (end === "to" && time === 0) return this.tell("A clip cannot end at the first frame.");
    const [alone, both] =
      end === "from" ? [{ from: time }, { ...this.clip, from: time }] : [{ to: time }, { ...this.clip, to: time }];
    this.clip = (both.from ?? -1) < (both.to ?? Number.POSITIVE_INFINITY) ? both : alone;
    this.tell(`The clip ${end === "from" ? "begins" : "ends"} at ${exactClock(time)} of the recording.`);
  }
}
