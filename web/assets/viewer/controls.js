// The viewer's buttons.

import { queryOf } from "../api.js";
import { Fragment, h } from "../render.js";
import { icon, iconButton } from "../widgets.js";
import { goTo, seekKill } from "./jumps.js";
import { bindings } from "./keys.js";

/** @import { Parts } from "./keys.js" */
/** @import { Viewer } from "./machine.js" */
/** @import { Children } from "../render.js" */

const glyphs = {
  back: "M15 6l-6 6 6 6",
  on: "M9 6l6 6-6 6",
  begin: "M15 5H9v14h6",
  end: "M9 5h6v14H9",
  map: "M3 6l6-2 6 2 6-2v14l-6 2-6-2-6 2zM9 4v14M15 6v14",
};

/** @param {keyof typeof glyphs} name */
const glyph = (name) => h("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, h("path", { d: glyphs[name] }));

/**
 * @param {string} label
 * @param {string} key
 * @param {() => unknown} onClick
 * @param {Children} face
 */
const button = (label, key, onClick, face) =>
  h("button", { type: "button", class: "plain", "aria-label": label, title: `${label} (${key})`, onClick }, face);

/**
 * Two buttons around the name of what they go through.
 * @param {string} name
 * @param {[string, string]} keys
 * @param {(way: number) => unknown} act
 */
function stepper(name, [back, on], act) {
  return h(
    "div",
    { class: "group" },
    button(`Previous ${name}`, back, () => act(-1), glyph("back")),
    h("span", {}, name),
    button(`Next ${name}`, on, () => act(1), glyph("on")),
  );
}

/**
 * The buttons that lie on the map.
 * @param {Parts} parts
 */
export const cameraButtons = ({ picture }) =>
  h(
    "div",
    { class: "zoom" },
    button("Zoom in", "+", () => picture.zoom(1.4), icon("plus")),
    button("Zoom out", "−", () => picture.zoom(1 / 1.4), icon("minus")),
    button("The whole map", "Esc", () => picture.showWholeMap(), glyph("map")),
  );

/**
 * @param {Parts} parts
 * @param {boolean} live whether the picture is the present
 */
export function buttons({ viewer, toggleFullScreen }, live) {
  const skip = (/** @type {number} */ seconds) => {
    const [face, key] = seconds < 0 ? [`−${-seconds}`, "←"] : [`+${seconds}`, "→"];
    return button(
      `${face} seconds`,
      Math.abs(seconds) > 5 ? `Shift ${key}` : key,
      () => viewer.seek(viewer.time + 1000 * seconds),
      face,
    );
  };
  const play = viewer.playing ? "Pause" : "Play";
  return h(
    "div",
    { class: "buttons-row" },
    h(
      "button",
      { type: "button", class: "primary play", "aria-label": play, title: `${play} (Space)`, onClick: () => viewer.toggle() },
      icon(viewer.playing ? "pause" : "play"),
    ),
    viewer.running &&
      h(
        "button",
        { type: "button", class: live ? "badge recording" : "badge", title: "Back to live (L)", onClick: () => viewer.goLive() },
        "Live",
      ),
    h("div", { class: "group skips" }, [-30, -5, 5, 30].map(skip)),
    stepper("frame", [",", "."], (way) => viewer.step(way)),
    stepper("kill", ["P", "N"], (way) => seekKill(viewer, way)),
    stepper("player", ["[", "]"], (way) => viewer.followNext(way)),
    h(
      "div",
      { class: "group" },
      button("Begin the clip here", "I", () => viewer.mark("from"), glyph("begin")),
      h("span", {}, "clip"),
      button("End the clip here", "O", () => viewer.mark("to"), glyph("end")),
    ),
    goToForm(viewer),
    h(
      "div",
      { class: "group speed" },
      button("Slower", "<", () => viewer.changeSpeed(-1), icon("minus")),
      h("span", {}, `${viewer.speed}×`),
      button("Faster", ">", () => viewer.changeSpeed(1), icon("plus")),
    ),
    h(
      "div",
      { class: "tools" },
      iconButton("link", "Copy a link to this moment", () => share(viewer)),
      h(
        "details",
        { class: "help" },
        h("summary", { title: "Keys", "aria-label": "Keys" }, icon("keys")),
        h(
          "dl",
          { class: "keys" },
          bindings.map(({ shown, meaning }) => h(Fragment, {}, h("dt", {}, shown), h("dd", {}, meaning))),
        ),
      ),
      document.fullscreenEnabled && button("Full screen", "F", toggleFullScreen, icon("expand")),
    ),
  );
}

/** @param {Viewer} viewer */
function goToForm(viewer) {
  const onSubmit = (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    const input = /** @type {HTMLInputElement} */ (/** @type {HTMLFormElement} */ (event.target).elements[0]);
    const problem = goTo(viewer, input.value);
    viewer.tell(problem);
    if (problem) return;
    input.value = "";
    /** @type {HTMLElement | null} */ (input.closest(".viewer"))?.focus({ preventScroll: true }); // so that the keys work again
  };
  const field = {
    name: "go-to",
    placeholder: "Go to 3:12",
    "aria-label": "Go to a time on the game's clock",
    autocomplete: "off",
  };
  return h("form", { class: "go-to", onSubmit }, h("input", { ...field, enterkeyhint: "go" }));
}

/**
 * The query that opens what the viewer shows.
 * @param {Viewer} viewer
 */
export function momentQuery({ recording, followedSlot, frame, time }) {
  const follow = followedSlot === null ? "" : `&follow=${followedSlot}`;
  return queryOf(`recording=${recording?.number}&t=${(frame?.t ?? Math.round(time)) / 1000}${follow}`);
}

/**
 * Browsers keep the clipboard from pages without TLS, so the link also goes into the address bar.
 * @param {Viewer} viewer
 */
async function share(viewer) {
  history.replaceState(null, "", momentQuery(viewer));
  try {
    await navigator.clipboard.writeText(location.href);
    viewer.tell("Link copied.");
  } catch {
    viewer.tell("The link is in the address bar.");
  }
}
