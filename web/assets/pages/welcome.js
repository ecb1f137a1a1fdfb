import { h } from "../dom.js";

/** @import { Session } from "../api.js" */

/**
 * Stands in for a list with nothing in it yet, and tells staff how to change that.
 * @param {Session} session
 * @param {string} title
 */
export function welcome(session, title) {
  const section = h("section", { class: "panel welcome" }, h("h2", {}, title));
  if (!session.staff) {
    section.append(h("p", { class: "muted" }, "They appear here as soon as a game server records one."));
    return section;
  }
  const address = `${location.hostname}:${session.grpc}`;
  const code = (/** @type {(string | false)[]} */ ...lines) => h("pre", { tabindex: 0 }, lines.filter(Boolean).join("\n"));
  section.append(
    h(
      "ol",
      {},
      h(
        "li",
        {},
        h("h3", {}, "Give the game server the recorder"),
        "Put the tap in place of its game library, or build the engine with the glue. docs/game-server.md has both ways.",
      ),
      h(
        "li",
        {},
        h("h3", {}, "Point it at this service"),
        code(`set sv_mvdaddr "${address}"`, 'set sv_mvdserver "my-server"', !session.open && 'set sv_mvdtokenfile "mvd.token"'),
      ),
      h(
        "li",
        {},
        h("h3", {}, "Record"),
        "Start a match on the Servers page, or at the game's console:",
        code("sv_mvdrecord my-first-match"),
      ),
    ),
    h("p", { class: "muted" }, "No game server at hand? ", h("code", {}, "mvd-server --demo"), " plays a sample match."),
  );
  return section;
}
