// A match's page is rendered at every frame of the screen while it plays. This keeps that cheap.

import { Component, h } from "../render.js";

/** @import { Children } from "../render.js" */

/**
 * @param {unknown[]} a
 * @param {unknown[]} b
 */
export const sameInputs = (a, b) => a.length === b.length && a.every((input, i) => input === b[i]);

/** @typedef {{inputs: unknown[], draw: () => Children}} Props */

/** @extends {Component<Props>} */
class Memo extends Component {
  /** @param {{inputs: unknown[]}} next */
  shouldComponentUpdate(next) {
    return !sameInputs(next.inputs, this.props.inputs);
  }

  render() {
    return this.props.draw();
  }
}

/**
 * Draws a part of the page again only when one of its inputs has changed.
 * @param {unknown[]} inputs
 * @param {() => Children} draw
 * @param {string | number} [key]
 */
export const memo = (inputs, draw, key) => h(Memo, { inputs, draw, key });
