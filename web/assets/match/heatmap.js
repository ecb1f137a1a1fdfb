// Where players died, or stood when they killed.

import { h, panel, select } from "../dom.js";
import { Camera, surfaceOf } from "../viewer/camera.js";
import { ranking } from "./tables.js";

/** @import { Stats } from "../api.js" */
/** @import { Source } from "../viewer/scene.js" */

/** How far one death spreads, in the game's units. */
const reach = 170;

/**
 * @param {Stats} stats
 * @param {Source} source
 */
export function heatMap(stats, source) {
  const canvas = h("canvas", { role: "img", "aria-label": "The map, hotter where more happened" });
  const camera = new Camera();
  const draw = () => {
    const context = surfaceOf(canvas);
    camera.aim(canvas, source.bounds);
    source.floor.draw(context, camera);
    const deaths = what.value === "deaths";
    const spots = stats.kills
      .filter((kill) => who.value === "" || Number(who.value) === (deaths ? kill.victimPlayer : kill.attackerPlayer))
      .map((kill) => (deaths ? kill.position : kill.attackerPlayer !== kill.victimPlayer && kill.attackerPosition))
      .flatMap((at) => (at ? [camera.project(at[0] ?? 0, at[1] ?? 0)] : []));
    const { clientWidth: width, clientHeight: height } = canvas;
    if (width && height) context.drawImage(heatOf(spots, Math.max(reach * camera.scale, 10), width, height), 0, 0);
  };
  const what = select({ "aria-label": "What", change: draw }, [
    ["deaths", "Died here"],
    ["kills", "Killed from here"],
  ]);
  const names = ranking(stats).map((player) => /** @type {[number, string]} */ ([player.index, player.name]));
  const who = select({ "aria-label": "Who", change: draw }, [["", "Everyone"], ...names]);
  new ResizeObserver(draw).observe(canvas);
  return panel("heat", "Heat map", h("div", { class: "choices" }, who, what), canvas);
}

/**
 * @param {[number, number][]} spots
 * @param {number} radius
 * @param {number} width
 * @param {number} height
 */
function heatOf(spots, radius, width, height) {
  const heat = new Float32Array(width * height);
  for (const [cx, cy] of spots) {
    for (let y = Math.max(Math.ceil(cy - radius), 0); y < Math.min(cy + radius, height); y++) {
      for (let x = Math.max(Math.ceil(cx - radius), 0); x < Math.min(cx + radius, width); x++) {
        const nearness = Math.max(1 - ((x - cx) ** 2 + (y - cy) ** 2) / radius ** 2, 0);
        heat[y * width + x] = (heat[y * width + x] ?? 0) + nearness ** 2;
      }
    }
  }
  const hottest = heat.reduce((a, b) => Math.max(a, b), 1.5);
  const image = new ImageData(width, height);
  heat.forEach((value, i) => {
    const level = value / hottest; // from a clear red through orange to a pale yellow
    if (level > 0)
      image.data.set([225 + 60 * level, 40 + 215 * level, 70 - 150 * level + 240 * level ** 3, 250 * Math.sqrt(level)], 4 * i);
  });
  const canvas = h("canvas", { width, height });
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return canvas;
}
