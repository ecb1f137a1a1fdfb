// Asks before an action, shows its progress, and says what came of it.

import { open, root } from "./api.js";
import { slowAfter } from "./fresh.js";
import { messageOf } from "./http.js";
import { Component, createRef, h } from "./render.js";
import { failure } from "./widgets.js";

/** @import { Children } from "./render.js" */

/** @typedef {{words: Children, bad?: boolean}} Outcome */
/**
 * @typedef {object} Props
 * @property {string} title
 * @property {string} verb the button's label
 * @property {string} doing its label meanwhile
 * @property {boolean} [destroys] makes the button red, and gives Cancel the focus
 * @property {(form: FormData) => Promise<unknown>} action
 * @property {() => void} onClose
 * @property {(outcome: Outcome) => void} report tells of a failure that came after the dialog was closed
 * @property {Children} [aside] a further button
 * @property {Children} [children]
 */
/** @typedef {{busy?: boolean, slow?: boolean, error?: unknown}} State */

/**
 * A dialog that closes when its action has succeeded, and otherwise stays open with the error.
 * @extends {Component<Props, State>}
 */
export class Ask extends Component {
  /** @type {{current: HTMLDialogElement | null}} */
  #dialog = createRef();

  componentDidMount() {
    this.#dialog.current?.showModal();
  }

  componentWillUnmount() {
    this.#dialog.current?.close(); // which gives the focus back
  }

  /** @param {SubmitEvent} event */
  async #submit(event) {
    event.preventDefault();
    if (this.state.busy) return;
    const { action, report } = this.props;
    this.setState({ busy: true, slow: false, error: undefined });
    const timer = setTimeout(() => this.setState({ slow: true }), slowAfter);
    try {
      await action(new FormData(/** @type {HTMLFormElement} */ (event.target)));
      this.#dialog.current?.close();
    } catch (error) {
      const words = messageOf(error) + (error instanceof DOMException ? " It may still do this when it comes back." : "");
      if (this.#dialog.current?.open) this.setState({ busy: false, error: words });
      else report({ words, bad: true });
    } finally {
      clearTimeout(timer);
    }
  }

  render() {
    const { title, verb, doing, destroys, aside, children, onClose } = this.props;
    const { busy, slow, error } = this.state;
    // The second half of a double click that opened the dialog is no answer to it.
    const onClick = (/** @type {MouseEvent} */ event) => event.detail > 1 && event.preventDefault();
    return h(
      "dialog",
      { ref: this.#dialog, "aria-labelledby": "question", onClose: () => this.#dialog.current && onClose() },
      h(
        "form",
        { onSubmit: (/** @type {SubmitEvent} */ event) => this.#submit(event) },
        h("h2", { id: "question" }, title),
        children,
        busy && slow && h("p", { class: "notice", role: "status" }, "The service is slow to answer. Still waiting…"),
        error ? failure(error) : null,
        h(
          "div",
          { class: "buttons" },
          !busy && aside,
          h(
            "button",
            { type: "button", autofocus: destroys, onClick: () => this.#dialog.current?.close() },
            busy ? "Close" : "Cancel",
          ),
          h(
            "button",
            { class: destroys ? "danger" : "primary", autofocus: !destroys, "aria-disabled": busy, onClick },
            busy ? doing : verb,
          ),
        ),
      ),
    );
  }
}

/**
 * A link to a file. A browser says only that a download failed, so the page asks the service why.
 * @param {string} path
 * @param {string} label
 * @param {(outcome: Outcome | undefined) => void} report
 */
export function downloadLink(path, label, report) {
  const onClick = () =>
    open(path, { method: "HEAD" })
      .catch(async () => (await open(path)).body?.cancel()) // the answer to HEAD has no message
      .then(
        () => report(undefined),
        (error) => report({ words: messageOf(error), bad: true }),
      );
  return h("a", { href: root + path, download: "", onClick }, label);
}

/**
 * Messages that float above the page, so that they move nothing on it.
 * @param {Outcome | undefined} outcome of the last action
 * @param {(outcome: undefined) => void} report
 * @param {Children} warning
 */
export function toasts(outcome, report, warning) {
  const close = h("button", { type: "button", onClick: () => report(undefined) }, "OK");
  return h(
    "div",
    { class: "toasts" },
    h(
      "div",
      { role: "status" },
      outcome && h("p", { class: `toast ${outcome.bad ? "bad" : "good"}` }, h("span", {}, outcome.words), close),
    ),
    warning,
  );
}
