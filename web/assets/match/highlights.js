// One game's moments that are worth watching, each with its clip.

import { asPublic } from "../api.js";
import { h } from "../render.js";
import { clock } from "../text.js";
import { nameWithDot } from "../viewer/events.js";
import { panel, select } from "../widgets.js";
import { entered } from "./choices.js";
import { FilePanel, rangeOf, viewFormats } from "./files.js";

/** @import { Viewer } from "../viewer/machine.js" */
/** @import { Recording } from "../viewer/recording.js" */
/** @import { Game, Highlight } from "../viewer/stats.js" */

/** @typedef {{viewer: Viewer, recording: Recording, game: Game, highlights: Highlight[], downloads: boolean, reveal: () => void}} Props */
/** @typedef {{format?: string}} State */

/** @extends {FilePanel<Props, State>} */
export class Highlights extends FilePanel {
  render() {
    const { recording, highlights, downloads } = this.props;
    const format =
      viewFormats.find(({ note }) => note === this.state.format) ??
      viewFormats.find(({ name }) => name === recording.stats?.viewFormat);
    const onChange = (/** @type {Event} */ event) => this.setState({ format: entered(event) });
    const formats = viewFormats.map(({ name, note }) => /** @type {[string, string]} */ ([note, `Clips for ${note} (${name})`]));
    return panel(
      "highlights",
      "Highlights",
      downloads &&
        h("div", { class: "choices" }, select({ "aria-label": "The clips' format", value: format?.note, onChange }, formats)),
      h(
        "ol",
        { class: "lines" },
        highlights.map((highlight) => this.#row(highlight, format?.query ?? {})),
      ),
      this.outcome,
    );
  }

  /**
   * @param {Highlight} highlight
   * @param {Record<string, string>} format
   */
  #row({ kind, player, slot, name, words, fromMs, toMs, clockMs = 0 }, format) {
    const { viewer, recording, game, downloads, reveal } = this.props;
    const team = game.players.find(({ stays }) => stays.includes(player))?.team ?? "free";
    const watch = () => {
      viewer.show(recording, fromMs);
      viewer.followed = { slot, t: recording.stats?.players[player]?.joinedMs ?? fromMs };
      viewer.toggle();
      reveal();
    };
    const query = {
      from: "0s",
      ...format,
      player: `${slot}`,
      ...rangeOf({ from: fromMs, to: toMs }),
      ...(asPublic && { public: "true" }),
    };
    return h(
      "li",
      { key: `${kind} ${player} ${fromMs}` },
      h(
        "button",
        { type: "button", class: "row", title: "Watch it", onClick: watch },
        h("span", { class: "when" }, clock(clockMs)),
        h("span", { class: "event" }, nameWithDot({ slot, team, name }), h("bdi", {}, words)),
      ),
      downloads && this.link(query, { title: "Download the clip", "aria-label": `Download the clip: ${name}, ${words}` }, null),
    );
  }
}
