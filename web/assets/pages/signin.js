import { signIn } from "../caller.js";
import { Refusal } from "../http.js";
import { Component, createRef, h } from "../render.js";
import { failure, field } from "../widgets.js";

/** @typedef {{why?: string, optional?: boolean}} Props */
/** @typedef {{busy?: boolean, error?: unknown}} State */

/**
 * Asks for a token, and then loads the page that was asked for. It is optional where the public may read that page.
 * @extends {Component<Props, State>}
 */
export class SignIn extends Component {
  /** @type {{current: HTMLInputElement | null}} */
  #token = createRef();

  componentDidMount() {
    document.title = "Sign in · mvd";
    this.#token.current?.focus();
  }

  /** @param {Event} event */
  async #submit(event) {
    event.preventDefault();
    this.setState({ busy: true, error: undefined });
    try {
      await signIn(this.#token.current?.value ?? "");
      loadAgain();
    } catch (error) {
      const unknown = error instanceof Refusal && error.status === 401;
      this.setState({ busy: false, error: unknown ? "This token is not known here, or has been revoked." : error });
    }
  }

  render() {
    const { why, optional } = this.props;
    const { busy, error } = this.state;
    const token = { type: "password", name: "token", required: true, autocomplete: "current-password", placeholder: "mvd_…" };
    return h(
      "form",
      { class: "panel sign-in", method: "post", onSubmit: (/** @type {Event} */ event) => this.#submit(event) },
      h("h1", {}, "Sign in"),
      h("p", { class: "muted" }, why && `${why} `, "Use the token that the league's admin gave you."),
      h("input", { name: "username", autocomplete: "username", value: "mvd", hidden: true }), // for password managers
      field("Token", h("input", { ...token, ref: this.#token })),
      error ? failure(error) : null,
      h("button", { class: "primary" }, busy ? "Signing in…" : "Sign in"),
      optional && h("button", { type: "button", onClick: loadAgain }, "Go on without signing in"),
    );
  }
}

/** Loads the page that was asked for, for whoever is signed in now. */
export function loadAgain() {
  const wanted = new URL(location.href);
  wanted.searchParams.delete("sign-in");
  history.replaceState(history.state, "", wanted);
  location.reload();
}
