// The file, its conversions and any player's view, whole or as a clip.

import { asPublic, root } from "../api.js";
import { field, fill, h, icon, panel, select } from "../dom.js";
import { clock, parseClock } from "../text.js";

/** @import { Recording, Session, Standing } from "../api.js" */
/** @import { Viewer } from "../viewer/viewer.js" */

/**
 * @param {string} path of the recording
 * @param {Session} session
 * @param {Recording} recording
 * @param {Standing[]} players
 * @param {Viewer} viewer
 */
export function downloads(path, session, recording, players, viewer) {
  const links = h("div", { class: "files" });
  const views = h("div", { class: "files" });
  const link = (/** @type {string} */ name, /** @type {string} */ note, /** @type {Record<string, string>} */ query) => {
    const { from, to } = viewer.clip;
    const range = { ...(from && { from: `${from / 1000}s` }), ...(to && { to: `${to / 1000}s` }) };
    const href = `${root}${path}?${new URLSearchParams({ ...query, ...range, ...(publicCopy.checked && { public: "true" }) })}`;
    return h("a", { class: "button", href, download: true }, icon("download"), h("span", {}, name, h("small", {}, note)));
  };
  const update = () => {
    const whole = !viewer.clip.from && !viewer.clip.to;
    const size = `${(Number(recording.sizeBytes) / 1e6).toFixed(1)} MB`;
    fill(
      links,
      link("MVD", whole ? `All players, ${size}` : "All players", { format: "mvd" }),
      link("TVD", "For Trinity", { format: "tvd" }),
    );
    fill(
      views,
      link("dm_68", "Quake 3", { format: "dm_68", player: player.value }),
      link("dm_71", "OpenArena", { format: "dm_71", player: player.value }),
      link("CSV", "Aim by frame", { format: "csv", player: player.value }),
    );
  };
  const publicCopy = h("input", { type: "checkbox", checked: asPublic, change: update });
  const player = select({ name: "player", change: update }, choicesOf(players));
  const ends = [clipEnd(viewer, "from", "Clip from"), clipEnd(viewer, "to", "to")];
  viewer.addEventListener("clip", update);
  update();
  return panel(
    "downloads",
    "Downloads",
    h("div", { class: "choices" }, ends),
    links,
    player.length > 0 && [field("One player's view", player), views],
    session.staff
      ? h("label", { class: "check" }, publicCopy, "Leave out team chat and other private text")
      : h("p", { class: "muted" }, "These copies have no team chat or other private text."),
  );
}

/**
 * A slot is the surest way to name a player, unless it changed hands or the player came back in another.
 * @param {Standing[]} players
 * @returns {[string, string][]}
 */
function choicesOf(players) {
  const playing = players.filter((player) => player.team !== "spectator" || player.kills + player.deaths > 0);
  const choices = playing.map(({ slot, name }) => {
    const shared = players.some((other) => other.slot === slot && other.name !== name);
    return /** @type {[string, string]} */ ([shared && !/^\d*$/.test(name) ? name : String(slot), name]);
  });
  return [...new Map(choices)];
}

/**
 * @param {Viewer} viewer
 * @param {"from" | "to"} end
 * @param {string} label
 */
function clipEnd(viewer, end, label) {
  const change = () => {
    const time = input.value.trim() ? parseClock(input.value) : 0;
    input.setCustomValidity(Number.isNaN(time) ? "Write a time such as 1:30." : "");
    if (input.reportValidity()) viewer.mark(end, time);
  };
  const input = h("input", {
    name: end,
    placeholder: end === "from" ? "0:00" : clock(viewer.source.end),
    autocomplete: "off",
    change,
  });
  viewer.addEventListener("clip", () => {
    const time = viewer.clip[end];
    input.value = time ? clock(time) + String((time % 1000) / 1000).slice(1) : "";
  });
  const here = h(
    "button",
    { type: "button", title: "Where the replay stands", click: () => viewer.mark(end, viewer.time) },
    "Here",
  );
  return field(label, h("span", { class: "joined" }, input, here));
}
