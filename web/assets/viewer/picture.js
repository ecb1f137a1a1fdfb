// The map from above: it paints the viewer's moment on a canvas, and owns the camera.

import { Camera, surfaceOf } from "./camera.js";
import { afterglow, Painter } from "./draw.js";
import { floorOf } from "./floor.js";
import { listenToGestures } from "./gestures.js";
import { sameInputs } from "./memo.js";
import { between, countUpTo } from "./scene.js";

/** @import { Viewer } from "./machine.js" */
/** @import { Frame } from "./scene.js" */

export class Picture {
  /** @type {Frame | undefined} what is on the canvas. It stays there while another moment loads. */
  frame;

  #viewer;
  #camera = new Camera();
  /** @type {HTMLCanvasElement | null} */
  #canvas = null;
  /** @type {unknown[]} what the canvas was painted from */
  #painted = [];
  /** @type {Pick<Viewer, "recording" | "followed">} what the camera was set for */
  #seen = { recording: undefined, followed: null };

  /** @param {Viewer} viewer */
  constructor(viewer) {
    this.#viewer = viewer;
  }

  /** @param {HTMLCanvasElement | null} canvas */
  attach = (canvas) => {
    this.#canvas = canvas;
    if (canvas) listenToGestures(canvas, this);
  };

  /** @param {number} factor */
  zoom(factor) {
    this.#camera.magnify(factor);
  }

  showWholeMap() {
    this.#viewer.follow(null);
    this.#camera.magnify(0);
  }

  /**
   * Follows a player, or stops if they are the one who is followed.
   * @param {number} slot
   */
  choose = (slot) => (slot === this.#viewer.followedSlot ? this.showWholeMap() : this.#viewer.follow(slot));

  /**
   * @param {number} dx
   * @param {number} dy
   */
  pan(dx, dy) {
    if (this.#camera.zoom === 1) return;
    this.#viewer.follow(null);
    this.#camera.pan(dx, dy);
  }

  /**
   * Follows the player at a point of the canvas. Anywhere else, it plays or pauses a replay.
   * @param {number} x
   * @param {number} y
   */
  tap(x, y) {
    const player = this.frame?.players.find((player) => {
      const [atX, atY] = this.#camera.project(player.x, player.y);
      return !player.away && Math.hypot(atX - x, atY - y) < 18;
    });
    if (player) this.choose(player.slot);
    else if (!this.#viewer.atEdge) this.#viewer.toggle();
  }

  paint() {
    const [viewer, canvas, camera] = [this.#viewer, this.#canvas, this.#camera];
    const { recording, followed, playing } = viewer;
    if (!canvas) return;
    if (recording !== this.#seen.recording) {
      this.frame = undefined;
      camera.magnify(0);
      surfaceOf(canvas);
    }
    if (followed && followed !== this.#seen.followed && camera.zoom === 1) camera.magnify(2);
    this.#seen = { recording, followed };

    const frames = viewer.joining ? [] : viewer.frames;
    const count = countUpTo(frames, viewer.time);
    const [frame, next] = [frames[count - 1], frames[count]];
    if (!recording || !frame) return;
    // A picture that stands still is a frame of the recording, and nothing between two.
    const [time, floor, slot] = [playing ? viewer.time : frame.t, floorOf(recording), viewer.followedSlot];
    const inputs = [frame, time, slot, recording.bounds, canvas.clientWidth, canvas.clientHeight, camera.zoom];
    if (!floor.due && sameInputs([...inputs, camera.focus], this.#painted)) return;

    const now = between(frame, next, time);
    const star = now.players.find((player) => player.slot === slot && !player.away);
    if (star && camera.zoom > 1) camera.focus = star;
    const context = surfaceOf(canvas);
    camera.aim(canvas, recording.bounds);
    floor.draw(context, camera);
    new Painter(context, camera).paint(now, frames.slice(countUpTo(frames, time - afterglow), count), time, slot);
    // On a phone, the page scrolls over the map until that is magnified.
    canvas.classList.toggle("magnified", camera.zoom > 1);
    Object.assign(canvas.dataset, { time: Math.round(time), matrix: camera.matrix });
    this.frame = now;
    this.#painted = [...inputs, camera.focus];
  }
}
