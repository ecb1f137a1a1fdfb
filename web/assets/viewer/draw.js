// Paints one moment on the canvas. Sizes are in pixels, so that a marker reads alike at any zoom.

import { plainName } from "../text.js";
import { colorOf, itemOf, lightningGun, machineGun, plasmaGun, powerupsOf, railgun, weaponOf } from "./looks.js";
import { walked } from "./scene.js";

/** @import { Camera } from "./camera.js" */
/** @import { ItemLook } from "./looks.js" */
/** @import { Frame, Player } from "./scene.js" */

/** How long trails, rails and blasts stay, in milliseconds. */
export const afterglow = 900;
const blastTime = 350;
/** With more players than this, names would hide the game until the map is magnified. */
const crowd = 16;
const ink = "#0a0d12";
const widestText = 120;
const fontOf = (/** @type {number} */ size) => `600 ${size}px Inter, system-ui, sans-serif`;

const shapes = {
  dot: new Path2D("M-1.6 0a1.6 1.6 0 1 0 3.2 0a1.6 1.6 0 1 0-3.2 0"),
  armor: new Path2D("M-5-5 0-6.5 5-5V0Q5 4.5 0 7-5 4.5-5 0z"),
  health: new Path2D("M-2-6h4v4h4v4H2v4h-4V2h-4v-4h4z"),
  power: new Path2D("M0-8 7 0 0 8-7 0z"),
  flag: new Path2D("M-1 2v-19h2l12 5-12 5v9z"),
  weapon: new Path2D(),
};

export class Painter {
  #context;
  #camera;
  /** Markers shrink on a small canvas. */
  #size;
  /** @type {{x: number, y: number, width: number}[]} the markers and the names written so far */
  #occupied = [];

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Camera} camera
   */
  constructor(context, camera) {
    this.#context = context;
    this.#camera = camera;
    this.#size = Math.min(Math.max(0.55 + 2 * camera.scale, 0.72), 1.2);
    Object.assign(context, { lineCap: "round", lineJoin: "round", textAlign: "center", textBaseline: "middle" });
  }

  /**
   * @param {Frame} now
   * @param {Frame[]} recent the frames within the afterglow
   * @param {number} time
   * @param {number | null} followed
   */
  paint(now, recent, time, followed) {
    const present = now.players.filter((player) => !player.away).sort((a, b) => a.z - b.z);
    const seatOf = (/** @type {Player} */ { slot }) => now.roster.get(slot) ?? { slot, name: "", team: "free" };
    const alive = present.filter((player) => player.health > 0);
    for (const [, kind, x, y] of now.items.values()) this.#at(x, y, () => this.#item(itemOf(kind)));
    for (const player of present) this.#trail(player, colorOf(seatOf(player)), recent, time);
    for (const frame of recent) this.#flashes(frame, time - frame.t);
    for (const [, kind, x, y] of now.missiles) this.#at(x, y, () => this.#missile(kind));
    for (const player of present) this.#at(player.x, player.y, () => this.#surroundings(player, colorOf(seatOf(player))));
    this.#occupied = alive.map((player) => ({ ...this.#placeOf(player), width: 17 }));
    for (const player of alive.toSorted((a, b) => a.slot - b.slot)) {
      const named = present.length <= crowd || this.#camera.zoom > 1.5 || player.slot === followed;
      if (named) this.#at(player.x, player.y, () => this.#tag(player, plainName(seatOf(player).name)));
    }
    for (const player of alive)
      this.#at(player.x, player.y, () => this.#body(player, colorOf(seatOf(player)), player.slot === followed));
  }

  /**
   * Draws around a point of the map.
   * @param {number} x
   * @param {number} y
   * @param {() => void} draw
   */
  #at(x, y, draw) {
    this.#context.save();
    this.#context.translate(...this.#camera.project(x, y));
    this.#context.scale(this.#size, this.#size);
    draw();
    this.#context.restore();
  }

  /**
   * A length in the map, as it is measured around a point.
   * @param {number} units
   */
  #length(units) {
    return (units * this.#camera.scale) / this.#size;
  }

  /**
   * @param {number} radius
   * @param {string} color
   * @param {number} [alpha]
   */
  #disc(radius, color, alpha = 1) {
    const c = Object.assign(this.#context, { fillStyle: color, globalAlpha: alpha });
    c.beginPath();
    c.arc(0, 0, radius, 0, 2 * Math.PI);
    c.fill();
  }

  /**
   * @param {[number, number]} from
   * @param {[number, number]} to
   * @param {string} color
   * @param {number} width
   * @param {number} alpha
   */
  #line(from, to, color, width, alpha) {
    const c = Object.assign(this.#context, { strokeStyle: color, lineWidth: width, globalAlpha: alpha });
    c.beginPath();
    c.moveTo(...from);
    c.lineTo(...to);
    c.stroke();
    c.globalAlpha = 1;
  }

  /**
   * @param {string} text
   * @param {number} y
   * @param {number} size
   * @param {string} color
   */
  #text(text, y, size, color) {
    const c = Object.assign(this.#context, { font: fontOf(size), fillStyle: color, strokeStyle: ink, lineWidth: 3 });
    c.strokeText(text, 0, y, widestText);
    c.fillText(text, 0, y, widestText);
  }

  /** @param {ItemLook} look */
  #item({ shape, color, short }) {
    const c = Object.assign(this.#context, {
      fillStyle: color,
      strokeStyle: ink,
      lineWidth: 2,
      globalAlpha: shape === "dot" ? 0.7 : 1,
    });
    if (shape !== "dot") c.stroke(shapes[shape]);
    c.fill(shapes[shape]);
    if (short) this.#text(short, 0, 9, color);
  }

  /** @param {string} weapon */
  #missile(weapon) {
    const [radius, { color }] = [weapon === plasmaGun ? 2 : 3, weaponOf(weapon)];
    this.#disc(2.4 * radius, color, 0.25);
    this.#disc(radius, color);
    this.#disc(radius / 2, "#fff");
  }

  /**
   * @param {Frame} frame
   * @param {number} age
   */
  #flashes({ rails, blasts }, age) {
    for (const [x1, y1, x2, y2] of rails) {
      this.#line(
        this.#camera.project(x1, y1),
        this.#camera.project(x2, y2),
        weaponOf(railgun).color,
        2,
        Math.max(1 - age / afterglow, 0),
      );
    }
    for (const [, weapon, x, y] of age < blastTime ? blasts : []) {
      const radius = this.#length(weapon === plasmaGun || weapon === lightningGun ? 20 : 110) * Math.sqrt(0.2 + age / blastTime);
      this.#at(x, y, () => this.#disc(radius, weaponOf(weapon).color, 0.55 * (1 - age / blastTime)));
    }
  }

  /**
   * @param {Player} player
   * @param {string} color
   * @param {Frame[]} recent
   * @param {number} time
   */
  #trail(player, color, recent, time) {
    const stride = 60;
    let later = { t: time, player };
    for (const frame of recent.toReversed()) {
      const earlier = frame.players.find((other) => other.slot === player.slot);
      if (!earlier || frame.cut || !walked(earlier, later.player, later.t - frame.t + stride)) return;
      if (later.t - frame.t < stride) continue;
      const left = 1 - (time - frame.t) / afterglow;
      this.#line(
        this.#camera.project(earlier.x, earlier.y),
        this.#camera.project(later.player.x, later.player.y),
        color,
        1 + 2 * left,
        0.5 * left,
      );
      later = { t: frame.t, player: earlier };
    }
  }

  /**
   * The view, the shots and the glow of a living player, or the cross of a dead one.
   * @param {Player} player
   * @param {string} color
   */
  #surroundings(player, color) {
    if (player.health <= 0) {
      this.#line([-4, -4], [4, 4], color, 2.5, 0.8);
      this.#line([4, -4], [-4, 4], color, 2.5, 0.8);
      return;
    }
    const [c, sight] = [this.#context, 52];
    c.rotate(this.#camera.angle(player.yaw));
    const fade = c.createRadialGradient(0, 0, 0, 0, 0, sight);
    fade.addColorStop(0, `${color}90`);
    fade.addColorStop(1, `${color}00`);
    c.fillStyle = fade;
    c.beginPath();
    c.moveTo(0, 0);
    c.arc(0, 0, sight, -0.6, 0.6);
    c.fill();
    if (player.firing && (player.weapon === lightningGun || player.weapon === machineGun)) {
      const beam = player.weapon === lightningGun;
      c.setLineDash(beam ? [] : [3, 7]);
      this.#line([0, 0], [this.#length(300), 0], weaponOf(player.weapon).color, beam ? 2 : 1.2, 0.7);
    }
    for (const look of powerupsOf(player.powerups)) this.#disc(15, look.color, 0.35);
  }

  /**
   * @param {Player} player
   * @param {string} color
   * @param {boolean} followed
   */
  #body(player, color, followed) {
    if (followed) this.#disc(10.5, "#fff");
    this.#disc(8.5, ink);
    this.#disc(6.5, color);
    const angle = this.#camera.angle(player.yaw);
    this.#line([0, 0], [11 * Math.cos(angle), 11 * Math.sin(angle)], color, 3, 1);
    this.#context.translate(9, 2);
    for (const look of powerupsOf(player.powerups)) if (look.shape === "flag") this.#item(look);
  }

  /**
   * Where a player is on the canvas, in a marker's own pixels.
   * @param {Player} player
   */
  #placeOf(player) {
    const [x, y] = this.#camera.project(player.x, player.y);
    return { x: x / this.#size, y: y / this.#size };
  }

  /**
   * Writes a name on the lowest free line above its player.
   * @param {Player} player
   * @param {string} name
   */
  #name(player, name) {
    const [size, line] = [12, 13];
    this.#context.font = fontOf(size);
    const width = Math.min(this.#context.measureText(name).width, widestText);
    const { x, y } = this.#placeOf(player);
    const taken = (/** @type {number} */ height) =>
      this.#occupied.some((other) => Math.abs(other.x - x) < (other.width + width) / 2 && Math.abs(other.y - y - height) < size);
    let height = -19;
    while (taken(height)) height -= line;
    this.#occupied.push({ x, y: y + height, width });
    this.#text(name, height, size, "#f2f5fa");
  }

  /**
   * @param {Player} player
   * @param {string} name
   */
  #tag(player, name) {
    this.#name(player, name);
    const bar = (/** @type {number} */ y, /** @type {number} */ value, /** @type {string} */ color) => {
      this.#line([-13, y], [13, y], ink, 4, 0.85);
      if (value > 0) this.#line([-13, y], [-13 + 26 * Math.min(value / 200, 1), y], color, 2, 1);
    };
    bar(14, player.health, player.health > 30 ? "#6fe08a" : "#ff8a50");
    if (player.armor > 0) bar(17.5, player.armor, "#f1d44c");
  }
}
