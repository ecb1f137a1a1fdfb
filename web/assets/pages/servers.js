// The fleet's health, with a button on each server to start or stop a match.

import { toasts } from "../actions.js";
import { get, matchPath, root } from "../api.js";
import { keepFresh, redraw, staleWarning } from "../fresh.js";
import { h } from "../render.js";
import { clock, counted, millisecondsOf } from "../text.js";
import { coloredName, failure, moment } from "../widgets.js";
import { Controls } from "./startstop.js";
import { welcome } from "./welcome.js";

/** @import { Server, Caller } from "../api.js" */
/** @import { Latest } from "../fresh.js" */
/** @import { Children } from "../render.js" */

/** More than a cluster keeps waiting for its next upload at any usual frame rate. */
const longBacklog = 2000;
const longSilence = 10_000;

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

/** @param {Server} server */
const rank = (server) => ["bad", "warning", "good"].indexOf(health(server)[0]);

/** @typedef {{name: string, level: string, has: (server: Server) => unknown}} Group */
/** @type {Group[]} */
const groups = [
  { name: "Connected", level: "", has: (server) => server.connected },
  { name: "Recording", level: "", has: (server) => server.connected && server.matchId },
  { name: "Need a look", level: "warning", has: (server) => rank(server) === 1 },
  { name: "Offline", level: "bad", has: (server) => !server.connected },
];

/**
 * @param {HTMLElement} container
 * @param {Caller} caller
 */
export function showServers(container, caller) {
  document.title = "Servers · mvd";
  /** @type {Latest<Server[]>} */
  let latest = {};
  /** @type {Group | undefined} */
  let chosen;
  /** The worst come first when the page opens. After that no card moves, as it might from under the mouse. */
  const places = new Map();

  const load = async (/** @type {AbortSignal} */ signal) => {
    /** @type {{servers: Server[]}} */
    const { servers } = await get("v1/servers", { signal });
    for (const { serverId } of servers.toSorted((a, b) => rank(a) - rank(b))) {
      if (!places.has(serverId)) places.set(serverId, places.size);
    }
    return servers.sort((a, b) => places.get(a.serverId) - places.get(b.serverId));
  };
  const tile = (/** @type {Group} */ group, /** @type {Server[]} */ servers) => {
    const count = servers.filter(group.has).length;
    const onClick = () => {
      chosen = chosen === group ? undefined : group;
      draw();
    };
    const attributes = { type: "button", class: count ? group.level : "", "aria-pressed": chosen === group, onClick };
    return h("button", attributes, h("b", {}, latest.trouble ? "?" : count), group.name);
  };
  const fleet = (/** @type {Server[]} */ servers) => {
    if (servers.length === 0) return welcome(caller, "No game server has connected yet");
    const shown = servers.filter((server) => chosen?.has(server) ?? true);
    const button = (/** @type {Server} */ server) => caller.staff && controls.button(server);
    return [
      h(
        "div",
        { class: "tiles" },
        groups.map((group) => tile(group, servers)),
      ),
      h(
        "ul",
        { class: "servers" },
        shown.map((server) => card(server, Boolean(latest.trouble), button(server))),
      ),
      shown.length === 0 && h("p", { class: "notice" }, `No server is under “${chosen?.name}”.`),
    ];
  };
  const draw = () => {
    const page = [
      h("h1", {}, "Servers"),
      h("div", {}, latest.data ? fleet(latest.data) : latest.trouble ? failure(latest.trouble) : null),
      controls.dialog(),
      toasts(controls.outcome, (none) => controls.report(none), staleWarning(latest)),
    ];
    redraw(page, container);
  };
  const refresh = keepFresh(load, 2000, (news) => {
    latest = news;
    draw();
  });
  const controls = new Controls(draw, refresh);
  draw();
  return refresh();
}

/**
 * @param {Server} server
 * @param {boolean} stale the service has not said for some time how the server is
 * @param {Children} button
 */
function card(server, stale, button) {
  const [level, words] = stale ? ["", "Not known"] : health(server);
  const fact = (/** @type {string} */ name, /** @type {Children} */ value) =>
    value ? h("div", {}, h("dt", {}, name), h("dd", {}, value)) : null;
  const facts = server.connected
    ? [
        fact("Map", server.map),
        fact("Backlog", server.backlog.toLocaleString()),
        fact("Lost", counted(server.lostFrames, "frame")),
        fact("Node", server.node),
        fact("Client", server.client),
      ]
    : [fact("Client", server.client), fact("Last seen", server.lastSeenTime && moment(server.lastSeenTime))];
  const players = server.players.map((player) => coloredName(player.coloredName));
  const match = h(
    "span",
    {},
    h("a", { href: root + matchPath(server.matchId) }, server.matchId),
    !server.connected && h("small", {}, " waits for this server"),
  );
  return h(
    "li",
    { class: "panel", key: server.serverId },
    h("header", {}, h("h2", {}, server.serverId), h("span", { class: `badge ${level}` }, words)),
    h("dl", {}, facts),
    server.connected &&
      h(
        "p",
        { class: "present", tabIndex: players.length > 4 ? 0 : undefined },
        h("span", {}, counted(players.length, "player")),
        players,
      ),
    h("footer", {}, server.matchId ? match : h("span", { class: "muted" }, "Not recording"), button),
  );
}
