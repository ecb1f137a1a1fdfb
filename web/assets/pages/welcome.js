import { h } from "../render.js";
import { panel } from "../widgets.js";

/** @import { Caller } from "../api.js" */

/**
 * Stands in for a list with nothing in it yet, and tells staff how to change that.
 * @param {Caller} caller
 * @param {string} title
 */
export function welcome(caller, title) {
  if (!caller.staff)
    return panel("welcome", title, h("p", { class: "muted" }, "This page fills as soon as a game server records."));
  const address = `${location.hostname}:${caller.grpc}`;
  const tls = location.protocol === "https:" ? ["--tls"] : [];
  const token = caller.open ? [] : ["--token-file ~/my-server.token"];
  const code = (/** @type {string} */ line) => h("pre", { tabIndex: 0 }, line);
  return panel(
    "welcome",
    title,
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
}
