// The floor plan: the cells in which someone has stood, lighter the higher they lie.

import { canvasOf } from "./camera.js";
import { cellSize } from "./scene.js";

/** @import { Camera } from "./camera.js" */
/** @import { Bounds, Cell } from "./scene.js" */

/** The plan is painted once, at most this many pixels wide, and then only scaled. */
const largestImage = 2048;
/** A live plan grows all the time, and is painted again after this many milliseconds. */
const repaintAfter = 1500;
/** In cells: how far the floor is taken to reach beyond a footstep, and the widest hole between two that is filled. */
const [reach, widestHole] = [0.55, 3];

/** @type {WeakMap<object, Floor>} */
const floors = new WeakMap();

/**
 * A recording's plan, with all the cells that it has so far.
 * @param {{floor: Cell[]}} recording
 */
export function floorOf(recording) {
  const floor = floors.get(recording) ?? new Floor();
  floors.set(recording, floor);
  floor.extend(recording.floor);
  return floor;
}

class Floor {
  /** @type {Bounds | null} */
  bounds = null;
  #cells = 0;
  /** @type {Map<number, Set<number>>} by height, each cell as one number */
  #levels = new Map();
  #stale = false;
  #painted = Number.NEGATIVE_INFINITY;
  /** @type {{image: HTMLCanvasElement, left: number, bottom: number, pixels: number} | null} */
  #plan = null;

  /** @param {Cell[]} cells beginning with those that it has */
  extend(cells) {
    for (const [x, y, z] of cells.slice(this.#cells)) {
      this.#cells++;
      this.#levels.set(z, (this.#levels.get(z) ?? new Set()).add(keyOf(x, y)));
      const [left, bottom, right, top] = this.bounds ?? [Infinity, Infinity, -Infinity, -Infinity];
      const [atX, atY] = [x * cellSize, y * cellSize];
      this.bounds = [Math.min(left, atX), Math.min(bottom, atY), Math.max(right, atX + cellSize), Math.max(top, atY + cellSize)];
      this.#stale = true;
    }
  }

  /** Whether drawing it now would show more than last time. */
  get due() {
    return this.#stale && performance.now() - this.#painted > repaintAfter;
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Camera} camera
   */
  draw(context, camera) {
    if (this.due && this.bounds) {
      this.#plan = paint(this.#levels, this.bounds);
      this.#stale = false;
      this.#painted = performance.now();
    }
    if (!this.#plan) return;
    const { image, left, bottom, pixels } = this.#plan;
    const { a, b, c, d, e, f } = camera.matrix;
    context.save();
    context.transform(a, b, c, d, e, f);
    context.scale(cellSize, cellSize);
    context.drawImage(image, left, bottom, image.width / pixels, image.height / pixels);
    context.restore();
  }
}

const row = 1 << 14;
const keyOf = (/** @type {number} */ x, /** @type {number} */ y) => (y + row / 2) * row + x + row / 2;
const cellOf = (/** @type {number} */ key) => ({ x: (key % row) - row / 2, y: Math.floor(key / row) - row / 2 });

/**
 * @param {Map<number, Set<number>>} levels
 * @param {Bounds} bounds
 */
function paint(levels, bounds) {
  const border = 2;
  const [left, bottom] = [bounds[0] / cellSize - border, bounds[1] / cellSize - border];
  const [width, height] = [bounds[2] / cellSize + border - left, bounds[3] / cellSize + border - bottom];
  const pixels = Math.min(largestImage / Math.max(width, height), 20);
  const image = canvasOf(Math.ceil(width * pixels), Math.ceil(height * pixels));
  const context = /** @type {CanvasRenderingContext2D} */ (image.getContext("2d"));
  context.scale(pixels, pixels);
  context.translate(-left, -bottom);

  // A level's shade goes by how much floor lies below it, so that one pit or tower does not flatten the rest.
  const total = [...levels.values()].reduce((sum, cells) => sum + cells.size, 0);
  let below = 0;
  const layers = [...levels]
    .sort(([a], [b]) => a - b)
    .map(([, cells]) => {
      below += cells.size;
      return { cells: [...closed(cells)].map(cellOf), share: (below - cells.size / 2) / total };
    });
  const cover = (/** @type {{x: number, y: number}[]} */ cells, /** @type {number} */ beyond, /** @type {string} */ color) => {
    context.fillStyle = color;
    for (const { x, y } of cells) context.fillRect(x - beyond, y - beyond, 1 + 2 * beyond, 1 + 2 * beyond);
  };
  for (const { cells } of layers) cover(cells, reach + 0.16, "#56698a");
  for (const { cells, share } of layers) {
    cover(cells, reach + 0.08, `hsl(218 26% ${20 + 26 * share}%)`);
    cover(cells, reach, `hsl(218 ${30 - 8 * share}% ${14 + 22 * share}%)`);
  }
  return { image, left, bottom, pixels };
}

/**
 * Fills the short stretches between two footsteps in a row or a column, over which players have jumped.
 * @param {Set<number>} cells
 */
function closed(cells) {
  const all = new Set(cells);
  for (const key of cells) {
    for (const step of [1, row]) {
      let distance = widestHole + 1;
      while (distance > 1 && !cells.has(key + distance * step)) distance--;
      while (--distance > 0) all.add(key + distance * step);
    }
  }
  return all;
}
