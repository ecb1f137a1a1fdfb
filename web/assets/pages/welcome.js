import { h } from "../dom.js";

/** @import { Caller } from "../api.js" */

/**
 * Stands in for a list with nothing in it yet, and tells staff how to change that.
 * @param {Caller} caller
 * @param {string} title
 */
export function welcome(caller, title) {
  const section = h("section", { class: "panel welcome" }, h("h2", {}, title));
  if (!caller.staff) {
    section.append(h("p", { class: "muted" }, "They appear here as soon as a game server records one."));
    return section;
  }
  const address = `${location.hostname}:${caller.grpc}`;
  const tls = location.protocol === "https:" ? ["--tls"] : [];
  const token = caller.open ? [] : ["--token-file ~/my-server.token"];
  const code = (/** @type {string} */ line) => h("pre", { tabindex: 0 }, line);
  section.append(
    h(
      "ol",
      {},
      h(
        "li",
        {},
        h("h3", {}, "Give the game server the recorder"),
        "Run this on its machine, with your mod's folder. docs/game-server.md has the rest, and the way with only FTP.",
        code(["mvd install MOD_FOLDER", `--addr ${address}`, "--server my-server", ...tls, ...token].join(" ")),
      ),
      h("li", {}, h("h3", {}, "Start it"), "Put the line that the command prints in the server's cfg, and start the server."),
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
