// The file, its conversions and any player's view, whole or as a clip.

import { asPublic, open, root } from "../api.js";
import { failure, field, fill, h, icon, panel, select } from "../dom.js";
import { clock, parseClock } from "../text.js";

/** @import { Recording, Caller, Standing } from "../api.js" */
/** @import { Viewer } from "../viewer/viewer.js" */

/**
 * @param {string} path of the recording
 * @param {Caller} caller
 * @param {Recording} recording
 * @param {Standing[]} players
 * @param {Viewer} viewer
 */
export function downloads(path, caller, recording, players, viewer) {
  const links = h("div", { class: "files" });
  const views = h("div", { class: "files" });
  const outcome = h("div");
  const link = (/** @type {string} */ name, /** @type {string} */ note, /** @type {Record<string, string>} */ query) => {
    const { from, to } = viewer.clip;
    const range = { ...(from && { from: `${from / 1000}s` }), ...(to && { to: `${to / 1000}s` }) };
    const file = `${path}?${new URLSearchParams({ ...query, ...range, ...(publicCopy.checked && { public: "true" }) })}`;
    const attributes = { class: "button", href: root + file, download: true, click: () => report(file, outcome) };
    return h("a", attributes, icon("download"), h("span", {}, name, h("small", {}, note)));
  };
  const update = () => {
    const whole = !viewer.clip.from && !viewer.clip.to;
    const size = `${(Number(recording.sizeBytes) / 1e6).toFixed(1)} MB`;
    const content = recording.oneView ? "One view" : "All players";
    /** @type {Record<string, string>} */
    const whose = recording.oneView ? {} : { player: player.value }; // a client's demo has only its own view to give
    fill(
      links,
      link("MVD", whole ? `${content}, ${size}` : content, { format: "mvd" }),
      link("TVD", "For Trinity", { format: "tvd" }),
    );
    fill(
      views,
      link("dm_68", "Quake 3", { format: "dm_68", ...whose }),
      link("dm_71", "OpenArena", { format: "dm_71", ...whose }),
      link("CSV", "Aim by frame", { format: "csv", ...whose }),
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
    recording.oneView ? views : player.length > 0 && [field("One player's view", player), views],
    outcome,
    caller.staff
      ? h("label", { class: "check" }, publicCopy, "Leave out team chat and other private text")
      : h("p", { class: "muted" }, "These copies have no team chat or other private text."),
  );
}

/**
 * A browser says nothing while a download is being converted, nor why one is refused. So the page asks for the file's
 * first byte too, which shares the conversion.
 * @param {string} file
 * @param {HTMLElement} outcome
 */
function report(file, outcome) {
  fill(outcome, h("p", { class: "notice", role: "status" }, "Preparing the file…"));
  open(file, { headers: { Range: "bytes=0-0" } }).then(
    () => fill(outcome),
    (error) => fill(outcome, failure(error)),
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
