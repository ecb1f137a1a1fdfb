// Other ways to watch: the line that opens the match in the real game, and the link to its overlay.

import { asPublic, matchPath, send } from "../api.js";
import { Component, createRef, Fragment, h } from "../render.js";
import { millisecondsOf } from "../text.js";
import { failure } from "../widgets.js";

/** @import { Caller } from "../api.js" */

/** @typedef {{kind: "ticket" | "overlay", text: string, words: string, linkId?: string}} Made */

/** @param {string | undefined} delay */
const delayWords = (delay) => (millisecondsOf(delay) ? `${millisecondsOf(delay) / 1000} s behind the play` : "with no delay");

/** @typedef {{caller: Caller, id: string, running: boolean}} Props */
/** @typedef {{made?: Made | undefined, copied?: boolean, said?: string, error?: unknown, full?: boolean}} State */

/**
 * A ticket lasts only minutes, and a link is on record until it is revoked. So each is made when it is asked for.
 * @extends {Component<Props, State>}
 */
export class Sharing extends Component {
  #line = createRef();

  /** @param {boolean} full */
  async #makeTicket(full) {
    this.setState({ full });
    const { command } = await this.#post(`v1/${matchPath(this.props.id)}/tickets`, { full });
    this.#show({ kind: "ticket", text: command, words: "Paste this into the game's console within five minutes." });
  }

  async #makeOverlay() {
    const { url, linkId, delay } = await this.#post(`v1/${matchPath(this.props.id)}/links`, { overlay: true });
    const words = `Add this as a browser source in your streaming program. It needs no sign-in, and shows the match ${delayWords(delay)}.`;
    this.#show({ kind: "overlay", text: url, words, linkId });
  }

  /** @param {string} linkId */
  async #revoke(linkId) {
    await this.#post(`v1/links/${linkId}:revoke`, {});
    this.setState({ made: undefined, said: "The overlay's link is revoked." });
  }

  /**
   * @param {string} path
   * @param {object} body
   */
  async #post(path, body) {
    this.setState({ error: undefined, said: "" });
    return (await send("POST", path, body)).json();
  }

  /** @param {Made} made */
  #show(made) {
    this.setState({ made, copied: false }, () => this.#line.current?.select());
    // Browsers keep the clipboard from pages without TLS. The line is then only selected.
    navigator.clipboard?.writeText(made.text).then(
      () => this.setState({ copied: true }),
      () => {},
    );
  }

  /** @param {Promise<void>} action */
  #report(action) {
    action.catch((error) => this.setState({ error, made: undefined }));
  }

  /**
   * @param {string} name
   * @param {() => Promise<void>} act
   */
  #button(name, act) {
    return h("button", { type: "button", onClick: () => this.#report(act()) }, name);
  }

  render() {
    const [{ caller, running }, { made, error, said, full = false }] = [this.props, this.state];
    return h(
      Fragment,
      {},
      h(
        "div",
        { class: "ticket" },
        caller.tv && this.#button("Watch in the game", () => this.#makeTicket(full)),
        running && (caller.name || caller.open) && this.#button("Overlay link", () => this.#makeOverlay()),
      ),
      h(
        "div",
        { class: "ticket made" },
        made && this.#outcome(made),
        said && h("p", { role: "status" }, said),
        Boolean(error) && failure(error),
      ),
    );
  }

  /** @param {Made} made */
  #outcome({ kind, text, words, linkId }) {
    const { copied, full = false } = this.state;
    const label = kind === "ticket" ? "Line for the game's console" : "Link to the overlay";
    const choice = h("input", { type: "checkbox", checked: full, onChange: () => this.#report(this.#makeTicket(!full)) });
    return [
      h("input", { readOnly: true, value: text, "aria-label": label, ref: this.#line }),
      h("p", { class: "muted", role: "status" }, copied && "Copied. ", words),
      kind === "ticket" &&
        this.props.caller.seesAll &&
        !asPublic &&
        h("label", { class: "check" }, choice, "With no delay, and with team chat"),
      linkId && this.#button("Revoke the link", () => this.#revoke(linkId)),
      h("button", { type: "button", onClick: () => this.setState({ made: undefined }) }, "Close"),
    ];
  }
}
