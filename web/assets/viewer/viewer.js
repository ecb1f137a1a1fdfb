// The top-down viewer, for a replay and for a live match alike. It owns the playhead and what is followed.

import { h, iconButton, setText } from "../dom.js";
import { Camera, surfaceOf } from "./camera.js";
import { Controls } from "./controls.js";
import { afterglow, Painter } from "./draw.js";
import { listenToGestures } from "./gestures.js";
import { Hud, standings } from "./hud.js";
import { between, countUpTo } from "./scene.js";

/** @import { Frame, Source } from "./scene.js" */

/** How long before a kill a jump to it lands, in milliseconds. */
const runUp = 3000;
/** A live picture that is further than this from where it should be jumps there, and otherwise drifts. */
const longestDrift = 3000;

/** Sends the event "clip" when the clip changes. */
export class Viewer extends EventTarget {
  time = 0;
  speed = 1;
  /** @type {number | null} a slot */
  followed = null;
  /** An end that is 0 is open. */
  clip = { from: 0, to: 0 };

  #camera = new Camera();
  #canvas = h("canvas", { role: "img", "aria-label": "The match from above" });
  #status = h("p", { class: "status", role: "status" });
  #hud = new Hud((slot) => this.follow(slot === this.followed ? null : slot));
  #controls;
  /** @type {Frame | undefined} */
  #now;
  #epoch = 0;
  #lastTick = 0;
  /** @type {unknown[]} what the picture was painted from */
  #painted = [];

  /**
   * @param {Source} source
   * @param {number} [recording] its number, for a replay
   */
  constructor(source, recording) {
    super();
    this.source = source;
    /** Whether it keeps up with a live match. */
    this.atEdge = source.edge !== null;
    this.playing = this.atEdge;
    this.#controls = new Controls(this, recording);
    listenToGestures(this.#canvas, this);
    const zoom = h(
      "div",
      { class: "zoom" },
      iconButton("plus", "Zoom in", () => this.zoom(1.4)),
      iconButton("minus", "Zoom out", () => this.zoom(1 / 1.4)),
    );
    this.element = h(
      "section",
      { class: "viewer", "aria-label": recording ? "Replay" : "Live view" },
      h("div", { class: "stage" }, this.#canvas, this.#hud.overlay, zoom, this.#status),
      this.#hud.roster,
      this.#controls.element,
    );
    requestAnimationFrame(this.#tick);
  }

  toggle() {
    if (!this.playing && this.source.edge === null && this.time >= this.source.end) this.time = 0;
    this.playing = !this.playing;
    this.atEdge = false;
  }

  /** @param {number} time */
  seek(time) {
    this.time = Math.min(Math.max(time, this.source.start), this.source.end);
    this.atEdge = false;
  }

  /** @param {number} speed */
  setSpeed(speed) {
    this.speed = speed;
    this.atEdge = false;
  }

  goLive() {
    this.atEdge = this.playing = true;
    this.speed = 1;
  }

  /** @param {number} way 1 or -1 */
  step(way) {
    const frames = this.source.around(this.time, this.speed);
    const frame = way > 0 ? frames[countUpTo(frames, this.time)] : frames[countUpTo(frames, this.time - 1) - 1];
    this.playing = false;
    this.seek(frame?.t ?? this.time + way);
  }

  /**
   * Goes to just before a kill; while a player is followed, one of theirs.
   * @param {number} way 1 or -1
   */
  seekKill(way) {
    const starts = this.source.events
      .filter(
        ({ kind, by, victim }) => kind === "kill" && (this.followed === null || [by?.slot, victim?.slot].includes(this.followed)),
      )
      .map(({ t }) => t - runUp);
    this.seek((way > 0 ? starts.find((t) => t > this.time) : starts.findLast((t) => t < this.time - 1000)) ?? this.time);
  }

  /** @param {number | null} slot */
  follow(slot) {
    if (slot === null) this.#camera.magnify(0);
    else if (this.#camera.zoom === 1) this.#camera.magnify(2);
    this.followed = slot;
  }

  /** @param {number} way 1 or -1 */
  followNext(way) {
    const slots = this.#now ? standings(this.#now).map((player) => player.slot) : [];
    const place = this.followed === null ? -Math.max(way, 0) : slots.indexOf(this.followed);
    this.follow(slots.at((place + way) % slots.length) ?? null);
  }

  /** @param {number} factor */
  zoom(factor) {
    this.#camera.magnify(factor);
  }

  /**
   * @param {number} dx
   * @param {number} dy
   */
  pan(dx, dy) {
    if (this.#camera.zoom === 1) return;
    this.followed = null;
    this.#camera.pan(dx, dy);
  }

  /**
   * Follows the player at a point of the canvas. Anywhere else, it plays or pauses a replay.
   * @param {number} x
   * @param {number} y
   */
  tap(x, y) {
    const player = this.#now?.players.find((player) => {
      const [atX, atY] = this.#camera.project(player.x, player.y);
      return !player.away && Math.hypot(atX - x, atY - y) < 18;
    });
    if (player) this.follow(player.slot === this.followed ? null : player.slot);
    else if (this.source.edge === null) this.toggle();
  }

  /**
   * Sets one end of the clip, and opens the other if it would lie on the wrong side.
   * @param {"from" | "to"} end
   * @param {number} time
   */
  mark(end, time) {
    if (this.source.edge !== null) return;
    this.clip = { ...this.clip, [end]: Math.floor(Math.min(time, this.source.end) / 100) * 100 };
    if (this.clip.to && this.clip.to <= this.clip.from) this.clip[end === "to" ? "from" : "to"] = 0;
    this.dispatchEvent(new Event("clip"));
  }

  /** @param {number} clock */
  #tick = (clock) => {
    requestAnimationFrame(this.#tick);
    const passed = Math.min(clock - this.#lastTick, 250);
    this.#lastTick = clock;
    if (this.#epoch !== this.source.epoch) {
      this.#epoch = this.source.epoch;
      this.time = this.source.start;
      this.goLive();
    }
    if (this.playing && this.source.around(this.time, this.speed).length > 0) this.#advance(passed);
    this.time = Math.min(Math.max(this.time, this.source.start), this.source.end);
    this.#show(this.source.around(this.time, this.speed));
  };

  /** @param {number} passed real milliseconds */
  #advance(passed) {
    const { edge, end } = this.source;
    this.time += passed * this.speed;
    if (edge === null) {
      this.playing = this.time < end;
    } else if (this.atEdge) {
      const behind = edge - this.time;
      this.time += behind > longestDrift ? behind : Math.max(behind / 1000, -0.5) * passed;
    } else if (this.time >= edge) {
      this.goLive();
    }
  }

  /** @param {Frame[]} frames */
  #show(frames) {
    const [{ source, time, followed }, canvas, camera] = [this, this.#canvas, this.#camera];
    const count = countUpTo(frames, time);
    const [frame, next] = [frames[count - 1], frames[count]];
    const stuck = !frame || (source.edge !== null && time >= source.end);
    setText(this.#status, stuck ? source.status || (frame ? "" : "Loading…") : "");

    const size = `${canvas.clientWidth} ${canvas.clientHeight}`;
    const inputs = [
      frame,
      next,
      time,
      followed,
      source.events,
      source.end,
      source.running,
      size,
      camera.zoom,
      this.playing,
      this.speed,
      this.clip,
    ];
    if (!source.floor.due && [...inputs, camera.focus].every((input, i) => input === this.#painted[i])) return;
    this.#controls.update();
    if (frame) this.#paint(between(frame, next, time), frames.slice(countUpTo(frames, time - afterglow), count));
    this.#painted = [...inputs, camera.focus];
  }

  /**
   * @param {Frame} now
   * @param {Frame[]} recent
   */
  #paint(now, recent) {
    const [{ source, time, followed }, canvas, camera] = [this, this.#canvas, this.#camera];
    this.#now = now;
    const star = now.players.find((player) => player.slot === followed && !player.away);
    if (star && camera.zoom > 1) camera.focus = star;
    const context = surfaceOf(canvas);
    camera.aim(canvas, source.bounds);
    source.floor.draw(context, camera);
    new Painter(context, camera).paint(now, recent, time, followed);
    this.#hud.update(now, source.events, time, followed);
    // On a phone, the page scrolls over the map until that is magnified.
    canvas.classList.toggle("magnified", camera.zoom > 1);
    Object.assign(canvas.dataset, { time: Math.round(time), matrix: camera.matrix });
  }
}
