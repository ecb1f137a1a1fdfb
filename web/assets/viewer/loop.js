// Runs the page at the screen's own rate while the picture moves, and lets the processor rest while it does not.

import { signal } from "../caller.js";

/** While the picture stands still, what the service answers shows within this many milliseconds. */
const restTime = 150;
/** What a user does shows in the next frame. */
const actions = ["click", "keydown", "input", "submit", "pointermove", "pointerup", "wheel", "resize"];

/**
 * Calls a function until the page ends. A hidden page has no frames.
 * @param {() => boolean} draw reports whether the picture moves
 */
export function onEachFrame(draw) {
  let [requested, rest] = [false, 0];
  const wake = () => {
    if (!requested) requestAnimationFrame(frame);
    requested = true;
  };
  const frame = () => {
    requested = false;
    clearTimeout(rest);
    if (signal.aborted) return;
    rest = setTimeout(wake, restTime);
    if (draw()) wake();
  };
  for (const action of actions) addEventListener(action, wake, { signal, capture: true, passive: true });
  frame();
}
