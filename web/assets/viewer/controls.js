// The viewer's buttons, its timeline and its keys.

import { queryOf } from "../api.js";
import { fill, h, icon, iconButton, select, setText } from "../dom.js";
import { clock } from "../text.js";
import { surfaceOf } from "./camera.js";
import { colorOf } from "./looks.js";

/** @import { Viewer } from "./viewer.js" */

const speeds = [0.25, 0.5, 1, 2, 4, 8];

/** @type {[keys: string[], shown: string, meaning: string, act: (viewer: Viewer, way: number, event: KeyboardEvent) => void][]} */
const keys = [
  [[" "], "Space", "Play or pause", (viewer) => viewer.toggle()],
  [
    ["ArrowLeft", "ArrowRight"],
    "← →",
    "5 s, or 30 s with Shift",
    (viewer, way, event) => viewer.seek(viewer.time + way * (event.shiftKey ? 30_000 : 5000)),
  ],
  [[",", "."], ", .", "One frame", (viewer, way) => viewer.step(way)],
  [["p", "n"], "P N", "The previous or next kill", (viewer, way) => viewer.seekKill(way)],
  [
    ["<", ">"],
    "< >",
    "Slower or faster",
    (viewer, way) => viewer.setSpeed(speeds[speeds.indexOf(viewer.speed) + way] ?? viewer.speed),
  ],
  [["[", "]"], "[ ]", "Follow a player", (viewer, way) => viewer.followNext(way)],
  [["Escape"], "Esc", "The whole map", (viewer) => viewer.follow(null)],
  [["-", "+"], "− +", "Zoom", (viewer, way) => viewer.zoom(1.4 ** way)],
  [["i", "o"], "I O", "Begin or end the clip here", (viewer, way) => viewer.mark(way < 0 ? "from" : "to", viewer.time)],
  [["f"], "F", "Full screen", (viewer) => toggleFullScreen(viewer)],
];

/** @param {Viewer} viewer */
function toggleFullScreen(viewer) {
  if (document.fullscreenEnabled)
    void (document.fullscreenElement ? document.exitFullscreen() : viewer.element.requestFullscreen());
}

export class Controls {
  #viewer;
  #play = h("button", { type: "button", class: "primary play" });
  #time = h("span", { class: "time" });
  #marks = h("canvas");
  #slider = h("input", { type: "range", step: "any", "aria-label": "Time" });
  #speed = select(
    { "aria-label": "Speed" },
    speeds.map((speed) => [speed, `${speed}×`]),
    1,
  );
  #live = h("button", { type: "button", class: "badge" }, "Live");
  /** @type {unknown[]} what the marks were drawn from */
  #marked = [];

  /**
   * @param {Viewer} viewer
   * @param {number | undefined} recording its number, or none for a live match
   */
  constructor(viewer, recording) {
    this.#viewer = viewer;
    this.#play.addEventListener("click", () => viewer.toggle());
    this.#slider.addEventListener("input", () => viewer.seek(this.#slider.valueAsNumber));
    this.#speed.addEventListener("change", () => viewer.setSpeed(Number(this.#speed.value)));
    this.#live.addEventListener("click", () => viewer.goLive());
    document.addEventListener("keydown", (event) => this.#press(event));

    const help = h(
      "dl",
      { class: "keys", hidden: true },
      keys.flatMap(([, shown, meaning]) => [h("dt", {}, shown), h("dd", {}, meaning)]),
    );
    const told = h("span", { class: "told", role: "status" });
    this.element = h(
      "div",
      { class: "controls" },
      this.#play,
      recording ? this.#time : this.#live,
      h("div", { class: "timeline" }, this.#marks, this.#slider),
      this.#speed,
      h(
        "div",
        { class: "tools" },
        recording && iconButton("link", "Copy a link to this moment", () => this.#share(recording, told)),
        iconButton("keys", "Keys", () => help.toggleAttribute("hidden")),
        document.fullscreenEnabled && iconButton("expand", "Full screen", () => toggleFullScreen(viewer)),
      ),
      help,
      told,
    );
  }

  update() {
    const { time, playing, speed, source, atEdge } = this.#viewer;
    const label = playing ? "Pause" : "Play";
    if (this.#play.ariaLabel !== label) fill(this.#play, icon(playing ? "pause" : "play")).ariaLabel = label;
    setText(this.#time, `${clock(time)} / ${clock(source.end)}`);
    const value = atEdge ? source.end : time;
    Object.assign(this.#slider, { min: source.start, max: source.end, value, ariaValueText: clock(time) });
    this.#slider.style.setProperty("--share", String((value - source.start) / Math.max(source.end - source.start, 1)));
    if (this.#speed.value !== String(speed)) this.#speed.value = String(speed);
    this.#live.classList.toggle("recording", atEdge);
    this.#live.hidden = !source.running;
    this.#drawMarks();
  }

  #drawMarks() {
    const { source, clip, followed } = this.#viewer;
    const width = this.#marks.clientWidth;
    const inputs = [source.events, source.end, clip, followed, width];
    if (inputs.every((input, i) => input === this.#marked[i])) return;
    this.#marked = inputs;
    const context = surfaceOf(this.#marks);
    const x = (/** @type {number} */ time) => (width * (time - source.start)) / Math.max(source.end - source.start, 1);
    const band = (/** @type {number} */ from, /** @type {number} */ to, /** @type {string} */ color) => {
      context.fillStyle = color;
      context.fillRect(x(from), 0, Math.max(x(to) - x(from), 3), this.#marks.clientHeight);
    };
    if (clip.from || clip.to) band(clip.from, clip.to || source.end, "#ffb22438");
    for (const gap of source.gaps) band(gap.t, gap.t + gap.length, "#ff5c5c60");
    for (const { t, kind, text, by, victim } of source.events) {
      if (kind !== "kill" && text !== "captured") continue;
      context.globalAlpha = followed === null || followed === by?.slot || followed === victim?.slot ? 1 : 0.2;
      context.fillStyle = by && by.slot !== victim?.slot ? colorOf(by) : "#8b96a8";
      if (kind === "kill") context.fillRect(x(t) - 1, 5, 2, 8);
      else if (kind === "flag") context.fillRect(x(t) - 3, 0, 6, 13);
    }
    context.globalAlpha = 1;
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const target = /** @type {Element} */ (event.target);
    const typing = target !== this.#slider && target.closest("input, select, dialog, .scrolls");
    const pressing = event.key === " " && target.closest("button");
    if (typing || pressing || event.ctrlKey || event.metaKey || event.altKey) return;
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const [names, , , act] = keys.find(([names]) => names.includes(key)) ?? [];
    if (!act) return;
    event.preventDefault();
    act(this.#viewer, names?.[0] === key ? -1 : 1, event);
  }

  /**
   * Browsers keep the clipboard from pages without TLS, so the link also goes into the address bar.
   * @param {number} recording
   * @param {HTMLElement} told
   */
  async #share(recording, told) {
    const { time, followed } = this.#viewer;
    const follow = followed === null ? "" : `&follow=${followed}`;
    history.replaceState(null, "", queryOf(`recording=${recording}&t=${Math.round(time) / 1000}${follow}`));
    try {
      await navigator.clipboard.writeText(location.href);
      told.textContent = "Link copied";
    } catch {
      told.textContent = "The link is in the address bar";
    }
    setTimeout(() => fill(told), 2500);
  }
}
