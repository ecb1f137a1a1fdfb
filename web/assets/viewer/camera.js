// From the map's units to the canvas's CSS pixels.

/** @import { Bounds } from "./scene.js" */

/** Room around the map for names, in pixels. */
const margin = 26;
/** A smaller map is not blown up to fill the canvas. */
const leastSpan = 768;

/**
 * Clears a canvas, sized to the screen's own pixels, and returns a context that counts in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function surfaceOf(canvas) {
  const ratio = Math.min(devicePixelRatio, 2);
  const [width, height] = [Math.round(canvas.clientWidth * ratio), Math.round(canvas.clientHeight * ratio)];
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.setTransform(ratio, 0, 0, ratio, 0, 0);
  context.clearRect(0, 0, canvas.clientWidth, canvas.clientHeight);
  return context;
}

/**
 * A canvas to paint on once, and to draw from many times.
 * @param {number} width
 * @param {number} height
 */
export const canvasOf = (width, height) => Object.assign(document.createElement("canvas"), { width, height });

export class Camera {
  zoom = 1;
  /** @type {{x: number, y: number} | null} what is in the middle, or null for the middle of the map */
  focus = null;
  /** Pixels for one unit. */
  scale = 1;
  matrix = new DOMMatrix();
  #turned = false;
  #middle = { x: 0, y: 0 };

  /**
   * Fits the map to a canvas, turned by a quarter if that makes it much larger.
   * @param {HTMLCanvasElement} canvas
   * @param {Bounds} bounds
   */
  aim(canvas, [left, bottom, right, top]) {
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    const [across, along] = [Math.max(right - left, leastSpan), Math.max(top - bottom, leastSpan)];
    const fit = (/** @type {number} */ w, /** @type {number} */ h) =>
      Math.max(Math.min((width - 2 * margin) / w, (height - 3 * margin) / h), 1e-4);
    this.#turned = fit(along, across) > 1.3 * fit(across, along);
    this.scale = this.zoom * (this.#turned ? fit(along, across) : fit(across, along));
    const { x, y } = this.focus ?? { x: (left + right) / 2, y: (bottom + top) / 2 };
    this.#middle = { x, y };
    this.matrix = new DOMMatrix()
      .translate(width / 2, (height + margin) / 2)
      .scale(this.scale, -this.scale)
      .rotate(this.#turned ? 90 : 0)
      .translate(-x, -y);
  }

  /**
   * @param {number} x
   * @param {number} y
   * @returns {[number, number]}
   */
  project(x, y) {
    const { a, b, c, d, e, f } = this.matrix;
    return [a * x + c * y + e, b * x + d * y + f];
  }

  /**
   * Turns a yaw in degrees into an angle on the canvas.
   * @param {number} yaw
   */
  angle(yaw) {
    return (-(yaw + (this.#turned ? 90 : 0)) * Math.PI) / 180;
  }

  /**
   * Moves the map by so many pixels.
   * @param {number} dx
   * @param {number} dy
   */
  pan(dx, dy) {
    const step = this.matrix.inverse().transformPoint({ x: dx, y: dy, w: 0 });
    this.#middle = this.focus = { x: this.#middle.x - step.x, y: this.#middle.y - step.y };
  }

  /** @param {number} factor */
  magnify(factor) {
    this.zoom = Math.min(Math.max(this.zoom * factor, 1), 10);
    if (this.zoom === 1) this.focus = null;
  }
}
