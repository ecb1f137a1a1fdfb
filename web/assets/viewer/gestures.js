// Dragging, pinching and tapping the map.

/**
 * @typedef {object} Target
 * @property {(factor: number) => void} zoom
 * @property {(dx: number, dy: number) => void} pan
 * @property {(x: number, y: number) => void} tap
 */

/** A pointer that moves fewer pixels than this has tapped. */
const slack = 6;

/**
 * The wheel zooms only with Ctrl, as a touchpad's pinch sends it, so that the page still scrolls.
 * @param {HTMLCanvasElement} canvas
 * @param {Target} target
 */
export function listenToGestures(canvas, target) {
  /** @type {Map<number, PointerEvent>} */
  const pointers = new Map();
  let travelled = 0;
  const distance = (/** @type {PointerEvent} */ a, /** @type {PointerEvent} */ b) => Math.hypot(a.x - b.x, a.y - b.y);

  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, event);
    travelled = pointers.size > 1 ? slack : 0;
  });
  canvas.addEventListener("pointermove", (event) => {
    const before = pointers.get(event.pointerId);
    if (!before) return;
    pointers.set(event.pointerId, event);
    travelled += distance(before, event);
    const other = [...pointers.values()].find((pointer) => pointer !== event);
    if (other) target.zoom(distance(event, other) / Math.max(distance(before, other), 1));
    else if (travelled >= slack) target.pan(event.x - before.x, event.y - before.y);
  });
  canvas.addEventListener("pointerup", (event) => {
    if (pointers.delete(event.pointerId) && travelled < slack) target.tap(event.offsetX, event.offsetY);
  });
  canvas.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
  canvas.addEventListener(
    "wheel",
    (event) => {
      if (!event.ctrlKey && !document.fullscreenElement) return;
      event.preventDefault();
      target.zoom(1.01 ** -Math.min(Math.max(event.deltaY, -25), 25));
    },
    { passive: false },
  );
}
