// The fleet's health, and starting and stopping matches.

import { get, matchPath, nextLook, root, send } from "../api.js";
import { ask, failure, field, fill, h } from "../dom.js";
import { clock, coloredName, counted, millisecondsOf, moment } from "../text.js";
import { welcome } from "./welcome.js";

/** @import { Server, Caller } from "../api.js" */

/** More than a cluster keeps waiting for its next upload at any usual frame rate. */
const longBacklog = 2000;
const longSilence = 10_000;

/**
 * @param {HTMLElement} main
 * @param {Caller} caller
 */
export async function showServers(main, caller) {
  document.title = "Servers · mvd";
  const trouble = h("div");
  const content = h("div");
  fill(main, h("h1", {}, "Servers"), trouble, content);
  const refresh = async () => {
    try {
      /** @type {{servers: Server[]}} */
      const { servers } = await get("v1/servers");
      fill(trouble);
      show(content, servers.length ? fleet(servers, refresh) : welcome(caller, "No game server has connected yet"));
    } catch (error) {
      fill(trouble, failure(error));
    }
  };
  for (;;) {
    await refresh();
    await nextLook(2000);
  }
}

/**
 * Replaces the content if it differs, and keeps the keyboard's place.
 * @param {HTMLElement} content
 * @param {HTMLElement} next
 */
function show(content, next) {
  if (next.isEqualNode(content.firstChild)) return;
  const focused = document.activeElement?.id;
  fill(content, next);
  if (focused) document.getElementById(focused)?.focus();
}

/**
 * @param {Server} server
 * @returns {[level: "bad" | "warning" | "good", words: string]}
 */
function health(server) {
  const age = millisecondsOf(server.lastFrameAge);
  if (!server.connected) return ["bad", "Offline"];
  if (server.backlog > longBacklog) return ["warning", "Behind"];
  if (server.lostFrames > 0) return ["warning", "Lost frames"];
  if (!server.lastFrameAge) return ["warning", "No frames yet"];
  return age > longSilence ? ["warning", `Silent for ${clock(age)}`] : ["good", "Healthy"];
}

/**
 * @param {Server[]} servers
 * @param {() => Promise<void>} refresh
 */
function fleet(servers, refresh) {
  const rank = (/** @type {Server} */ server) => ["bad", "warning", "good"].indexOf(health(server)[0]);
  const tile = (/** @type {string} */ label, /** @type {(server: Server) => unknown} */ test, level = "") => {
    const count = servers.filter(test).length;
    return h("li", { class: `panel ${count ? level : ""}` }, h("b", {}, count), label);
  };
  return h(
    "div",
    {},
    h(
      "ul",
      { class: "tiles" },
      tile("Connected", (server) => server.connected),
      tile("Recording", (server) => server.connected && server.matchId),
      tile("Need a look", (server) => rank(server) === 1, "warning"),
      tile("Offline", (server) => !server.connected, "bad"),
    ),
    h(
      "ul",
      { class: "servers" },
      servers.toSorted((a, b) => rank(a) - rank(b)).map((server) => card(server, refresh)),
    ),
  );
}

/**
 * @param {Server} server
 * @param {() => Promise<void>} refresh
 */
function card(server, refresh) {
  const [level, words] = health(server);
  const fact = (/** @type {string} */ name, /** @type {Node | string | undefined} */ value) =>
    value ? h("div", {}, h("dt", {}, name), h("dd", {}, value)) : null;
  const click = () => (server.matchId ? stop(server, refresh) : start(server, refresh));
  return h(
    "li",
    { class: "panel" },
    h("header", {}, h("h2", {}, server.serverId), h("span", { class: `badge ${level}` }, words)),
    h(
      "dl",
      {},
      fact("Map", server.map),
      fact("Backlog", server.backlog.toLocaleString()),
      fact("Lost", counted(server.lostFrames, "frame")),
      fact("Node", server.node),
      fact("Client", server.client),
      !server.connected && fact("Last seen", server.lastSeenTime && moment(server.lastSeenTime)),
    ),
    h(
      "p",
      { class: "present" },
      server.players.length ? server.players.map((player) => coloredName(player.coloredName)) : "No players",
    ),
    h(
      "footer",
      {},
      server.matchId
        ? h("a", { href: root + matchPath(server.matchId) }, server.matchId)
        : h("span", { class: "muted" }, "Not recording"),
      h("button", { type: "button", id: `record ${server.serverId}`, click }, server.matchId ? "Stop" : "Start"),
    ),
  );
}

/**
 * @param {Server} server
 * @param {() => Promise<void>} refresh
 */
function start({ serverId }, refresh) {
  const name = h("input", {
    name: "match",
    maxlength: 128,
    placeholder: "Made from the server and the time",
    autocomplete: "off",
  });
  ask(`Record on ${serverId}`, [field("Name of the match", name)], "Start", () =>
    send("POST", "v1/matches", { serverId, matchId: name.value.trim() }).then(refresh),
  );
}

/**
 * @param {Server} server
 * @param {() => Promise<void>} refresh
 */
function stop({ matchId }, refresh) {
  const discard = h("input", { type: "checkbox" });
  ask(`Stop ${matchId}?`, [h("label", { class: "check" }, discard, "Discard what was recorded")], "Stop", () =>
    send("POST", `v1/${matchPath(matchId)}:stop`, { discard: discard.checked }).then(refresh),
  );
}
