// The viewer's keys. controls.js has a button for each of them.

import { seekKill } from "./jumps.js";

/** @import { Viewer } from "./machine.js" */
/** @import { Picture } from "./picture.js" */

/** @typedef {{viewer: Viewer, picture: Picture, toggleFullScreen: () => void}} Parts */
/**
 * @typedef {object} Binding
 * @property {string[]} keys one, or one to go back and one to go on
 * @property {string} shown
 * @property {string} meaning
 * @property {(parts: Parts, way: number, shift: boolean) => void} act way is -1 for the first key, and 1 for the second
 */

/** @type {Binding[]} */
export const bindings = [
  { keys: [" "], shown: "Space", meaning: "Play or pause", act: ({ viewer }) => viewer.toggle() },
  {
    keys: ["ArrowLeft", "ArrowRight"],
    shown: "← →",
    meaning: "5 s, or 30 s with Shift",
    act: ({ viewer }, way, shift) => viewer.seek(viewer.time + way * (shift ? 30_000 : 5000)),
  },
  { keys: [",", "."], shown: ", .", meaning: "One frame", act: ({ viewer }, way) => viewer.step(way) },
  { keys: ["p", "n"], shown: "P N", meaning: "The previous or next kill", act: ({ viewer }, way) => seekKill(viewer, way) },
  {
    keys: ["<", ">"],
    shown: "< >",
    meaning: "Slower or faster",
    act: ({ viewer }, way) => viewer.changeSpeed(way),
  },
  { keys: ["[", "]"], shown: "[ ]", meaning: "Follow a player", act: ({ viewer }, way) => viewer.followNext(way) },
  { keys: ["Escape"], shown: "Esc", meaning: "The whole map", act: ({ picture }) => picture.showWholeMap() },
  { keys: ["-", "+"], shown: "− +", meaning: "Zoom", act: ({ picture }, way) => picture.zoom(1.4 ** way) },
  {
    keys: ["i", "o"],
    shown: "I O",
    meaning: "Begin or end the clip here",
    act: ({ viewer }, way) => viewer.mark(way < 0 ? "from" : "to"),
  },
  { keys: ["l"], shown: "L", meaning: "Back to live", act: ({ viewer }) => viewer.goLive() },
  { keys: ["f"], shown: "F", meaning: "Full screen", act: (parts) => parts.toggleFullScreen() },
];

/**
 * A control that was reached with the keyboard keeps the keys that work it. One that was clicked has the focus
 * only by the way, and leaves them to the viewer.
 * @param {Parts} parts
 * @param {AbortSignal} signal ends the listening
 */
export function listenToKeys(parts, signal) {
  let clicked = false;
  const press = (/** @type {KeyboardEvent} */ event) => {
    const target = /** @type {Element} */ (event.target);
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    clicked &&= key !== "Tab";
    const binding = bindings.find(({ keys }) => keys.includes(key));
    if (!binding || event.metaKey || ((event.ctrlKey || event.altKey) && !event.getModifierState("AltGraph"))) return;
    if (target.closest("input:not([type=range], [type=checkbox]), select, dialog")) return;
    if (!clicked && target.closest(key === " " ? "button, summary, [type=checkbox], .scrolls" : ".scrolls")) return;
    event.preventDefault();
    binding.act(parts, binding.keys[0] === key ? -1 : 1, event.shiftKey);
  };
  document.addEventListener("pointerdown", () => (clicked = true), { signal, capture: true });
  document.addEventListener("keydown", press, { signal });
}
