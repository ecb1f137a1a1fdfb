// Links to a recording's files, which say what came of a click.

import { matchPath, open, root } from "../api.js";
import { Component, h } from "../render.js";
import { failure, icon } from "../widgets.js";

/** @import { Children } from "../render.js" */
/** @import { Viewer } from "../viewer/machine.js" */

/** @typedef {{name: string, note: string, query: Record<string, string>}} Format */

/** @type {Format[]} the files that show one player's view */
export const viewFormats = [
  { name: "dm_68", note: "Quake 3", query: { format: "dm_68" } },
  { name: "dm_71", note: "OpenArena", query: { format: "dm_71" } },
  { name: "dm_71", note: "ioquake3", query: { format: "dm_71", baseq3: "true" } },
  { name: "urtdemo", note: "Urban Terror", query: { format: "urtdemo" } },
];

/**
 * The parameters that cut a file to a stretch of the recording. Both ends are included.
 * @param {{from?: number, to?: number}} clip
 */
export const rangeOf = ({ from, to }) => ({ ...(from && { from: `${from / 1000}s` }), ...(to && { to: `${to / 1000}s` }) });

/**
 * A panel with downloads. A browser says nothing while a file is being converted, nor why one is refused. So the
 * page asks for the file's first byte too, which shares the conversion.
 * @template {{viewer: Viewer}} Props
 * @template State
 * @extends {Component<Props, State>}
 */
export class FilePanel extends Component {
  /** @type {Children} what came of the last click */
  outcome = null;
  #clicks = 0;

  /**
   * @param {Record<string, string>} query
   * @param {Record<string, unknown>} attributes
   * @param {Children} face
   */
  link(query, attributes, face) {
    const { match, recording } = this.props.viewer;
    const file = `v1/${matchPath(match.matchId)}/recordings/${recording?.number}?${new URLSearchParams(query)}`;
    return h(
      "a",
      { class: "button", href: root + file, download: "", onClick: () => this.#report(file), ...attributes },
      icon("download"),
      face,
    );
  }

  /** @param {string} file */
  async #report(file) {
    const click = ++this.#clicks;
    const say = (/** @type {Children} */ outcome) => {
      if (click === this.#clicks) this.outcome = outcome;
      this.forceUpdate();
    };
    const notice = (/** @type {string} */ words) => h("p", { class: "notice", role: "status" }, words);
    say(notice("Preparing the file…"));
    try {
      await open(file, { headers: { Range: "bytes=0-0" } });
      say(notice("The download has begun."));
    } catch (error) {
      say(failure(error));
    }
  }

  /** @returns {Children} */
  render() {
    return null;
  }
}
