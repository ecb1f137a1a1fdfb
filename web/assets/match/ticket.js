// The line that takes a viewer to the match in the real game.

import { asPublic, matchPath, send } from "../api.js";
import { failure, fill, h } from "../dom.js";

/** @import { Caller } from "../api.js" */

/**
 * A ticket lasts only minutes, so it is made when the viewer asks for it.
 * @param {Caller} caller
 * @param {string} id
 */
export function watchInGame(caller, id) {
  const outcome = h("div");
  const full = h("input", { type: "checkbox", change: () => outcome.firstChild && make() });
  const make = async () => {
    try {
      const ticket = await (await send("POST", `v1/${matchPath(id)}/tickets`, { full: full.checked })).json();
      const line = h("input", { readonly: true, value: ticket.command, "aria-label": "Line for the game's console" });
      const note = h("p", { class: "muted" }, "Paste this into the game's console within five minutes.");
      fill(outcome, line, note);
      line.select();
      // Browsers keep the clipboard from pages without TLS. The line is then only selected.
      navigator.clipboard?.writeText(ticket.command).then(
        () => note.prepend("Copied. "),
        () => {},
      );
    } catch (error) {
      fill(outcome, failure(error));
    }
  };
  return h(
    "div",
    { class: "ticket" },
    h("button", { type: "button", click: make }, "Watch in the game"),
    caller.staff && !asPublic && h("label", { class: "check" }, full, "With no delay, and with team chat"),
    outcome,
  );
}
