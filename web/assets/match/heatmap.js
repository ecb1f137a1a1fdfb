// Where players died in one game, or stood when they killed.

import { Component, createRef, h } from "../render.js";
import { Camera, canvasOf, surfaceOf } from "../viewer/camera.js";
import { floorOf } from "../viewer/floor.js";
import { panel, select } from "../widgets.js";
import { entered } from "./choices.js";
import { ranking } from "./tables.js";

/** @import { Recording } from "../viewer/recording.js" */
/** @import { GameEvent } from "../viewer/scene.js" */
/** @import { Game } from "../viewer/stats.js" */

/** How far one death spreads, in the game's units. */
const reach = 170;

/** @typedef {{recording: Recording, game: Game, kills: GameEvent[]}} Props */
/** @typedef {{who: string, what: string}} State */

/** @extends {Component<Props, State>} */
export class HeatMap extends Component {
  state = { who: "", what: "deaths" };
  #canvas = createRef();
  #sizes = new ResizeObserver(() => this.#draw());

  componentDidMount() {
    this.#sizes.observe(this.#canvas.current);
  }

  componentDidUpdate() {
    this.#draw();
  }

  componentWillUnmount() {
    this.#sizes.disconnect();
  }

  #draw() {
    const [{ recording, game, kills }, canvas, camera] = [this.props, this.#canvas.current, new Camera()];
    const { clientWidth: width, clientHeight: height } = canvas;
    const context = surfaceOf(canvas);
    camera.aim(canvas, recording.bounds);
    floorOf(recording).draw(context, camera);
    const [deaths, person] = [this.state.what === "deaths", game.players.find(({ stays }) => `${stays[0]}` === this.state.who)];
    const spots = kills
      .filter(({ by, victim }) => !person || person.stays.includes((deaths ? victim : by)?.player ?? -1))
      .map(({ by, victim, at, from }) => (deaths ? at : by?.player !== victim?.player && from))
      .flatMap((at) => (at ? [camera.project(at[0] ?? 0, at[1] ?? 0)] : []));
    if (width && height) context.drawImage(heatOf(spots, Math.max(reach * camera.scale, 10), width, height), 0, 0);
  }

  render() {
    const names = ranking(this.props.game).map(({ stays, name }) => /** @type {[string, string]} */ ([`${stays[0]}`, name]));
    const choice = (/** @type {"who" | "what"} */ key, /** @type {string} */ label, /** @type {[string, string][]} */ options) =>
      select(
        {
          "aria-label": label,
          value: this.state[key],
          onChange: (/** @type {Event} */ event) => this.setState({ [key]: entered(event) }),
        },
        options,
      );
    return panel(
      "heat",
      "Heat map",
      h(
        "div",
        { class: "choices" },
        choice("who", "Who", [["", "Everyone"], ...names.sort(([, a], [, b]) => a.localeCompare(b))]),
        choice("what", "What", [
          ["deaths", "Died here"],
          ["kills", "Killed from here"],
        ]),
      ),
      h("canvas", { role: "img", "aria-label": "The map, hotter where more happened", ref: this.#canvas }),
    );
  }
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
  const canvas = canvasOf(width, height);
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return canvas;
}
