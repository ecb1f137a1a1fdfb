import { send } from "../api.js";
import { failure, field, fill, h } from "../dom.js";

/**
 * The token goes into a cookie that no script can read, and the page that was asked for loads again.
 * @param {HTMLElement} main
 * @param {boolean} forStaff
 */
export function showSignIn(main, forStaff) {
  document.title = "Sign in · mvd";
  const token = h("input", {
    type: "password",
    name: "token",
    required: true,
    autocomplete: "current-password",
    placeholder: "mvd_…",
  });
  const outcome = h("div");
  const submit = async (/** @type {Event} */ event) => {
    event.preventDefault();
    try {
      await send("POST", "viewer/session", { token: token.value });
      const wanted = new URL(location.href);
      wanted.searchParams.delete("sign-in");
      history.replaceState(null, "", wanted);
      location.reload();
    } catch (error) {
      fill(outcome, failure(error));
    }
  };
  const why = forStaff ? "The servers are shown to admins and bots only." : "Use the token that the league's admin gave you.";
  fill(
    main,
    h(
      "form",
      { class: "panel sign-in", method: "post", submit },
      h("h1", {}, "Sign in"),
      h("p", { class: "muted" }, why),
      h("input", { name: "username", autocomplete: "username", value: "mvd", hidden: true }), // for password managers
      field("Token", token),
      outcome,
      h("button", { class: "primary" }, "Sign in"),
    ),
  );
  token.focus();
}
