// What the panels' forms share.

import { h } from "../render.js";

/** @import { Children } from "../render.js" */

/** @param {Event} event of a field or a list of options */
export const entered = (event) => /** @type {HTMLInputElement} */ (event.target).value;

/**
 * @param {Children} label
 * @param {boolean} checked
 * @param {(checked: boolean) => void} set
 */
export const checkbox = (label, checked, set) =>
  h("label", { class: "check" }, h("input", { type: "checkbox", checked, onChange: () => set(!checked) }), label);
