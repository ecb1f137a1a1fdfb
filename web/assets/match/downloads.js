// The file, its conversions and any player's view: whole, for one game, or as a clip.

import { asPublic } from "../api.js";
import { h } from "../render.js";
import { exactClock, parseTime } from "../viewer/times.js";
import { field, panel, select } from "../widgets.js";
import { checkbox, entered } from "./choices.js";
import { FilePanel, rangeOf, viewFormats } from "./files.js";

/** @import { Caller } from "../api.js" */
/** @import { Viewer } from "../viewer/machine.js" */
/** @import { Recording } from "../viewer/recording.js" */
/** @import { Format } from "./files.js" */

/** @typedef {{from: string, to: string}} Typed */

const spectators = 3;

/**
 * Those whose view can be had. A slot is the surest way to name one, unless it changed hands.
 * @param {Recording} recording
 */
function playersOf({ stats, listing }) {
  const players = stats
    ? stats.players.map((stay) => ({ ...stay, played: stay.team !== "spectator" || stay.kills + stay.deaths > 0 }))
    : (listing?.players ?? []).map((player) => ({ ...player, played: player.team !== spectators }));
  return players.map(({ slot, name, played }) => {
    const shared = players.some((other) => other.slot === slot && other.name !== name);
    return { value: shared && !/^\d*$/.test(name) ? name : String(slot), name, slot, played };
  });
}

/**
 * Reads the clip's fields.
 * @param {Typed} typed
 * @param {number} end of the recording
 * @returns {{clip: Viewer["clip"], problem: string}}
 */
function readClip(typed, end) {
  /** @type {Viewer["clip"]} */
  const clip = {};
  for (const key of /** @type {const} */ (["from", "to"])) {
    if (!typed[key].trim()) continue;
    clip[key] = parseTime(typed[key]);
    if (Number.isNaN(clip[key])) return { clip: {}, problem: `"${typed[key]}" is no time. Write one such as 1:05 or 1:05.250.` };
    if (clip[key] > end)
      return { clip: {}, problem: `${typed[key]} is past the recording's end, which is at ${exactClock(end)}.` };
  }
  return clip.to !== undefined && clip.to <= (clip.from ?? 0)
    ? { clip: {}, problem: "The clip must end after it begins." }
    : { clip, problem: "" };
}

/** @typedef {{viewer: Viewer, recording: Recording, caller: Caller}} Props */

/** @extends {FilePanel<Props, {}>} */
export class Downloads extends FilePanel {
  #game = "";
  #player = "";
  #publicCopy = asPublic;
  /** @type {Typed} */
  #typed = { from: "", to: "" };
  #problem = "";
  /** @type {Partial<Pick<Viewer, "clip" | "followed">>} what the choices last followed */
  #seen = {};

  /** A mark in the viewer fills in the clip's fields, and following a player chooses their view. */
  #followViewer() {
    const { viewer, recording } = this.props;
    const { clip, followed, followedStays } = viewer;
    if (clip !== this.#seen.clip) {
      const text = (/** @type {number | undefined} */ time) => (time === undefined ? "" : exactClock(time));
      [this.#typed, this.#problem, this.#game] = [{ from: text(clip.from), to: text(clip.to) }, "", ""];
    }
    const players = playersOf(recording);
    const star = players[followedStays[0] ?? -1] ?? players.find(({ slot }) => slot === followed?.slot);
    if (star && followed !== this.#seen.followed) this.#player = star.value;
    this.#seen = { clip, followed: recording.stats ? followed : null };
  }

  /**
   * @param {Typed} typed
   * @param {string} game
   */
  #choosePart(typed, game) {
    const { viewer, recording } = this.props;
    const { clip, problem } = readClip(typed, recording.end);
    [this.#typed, this.#problem, this.#game, this.outcome] = [typed, problem, game, null];
    viewer.clip = this.#seen.clip = clip;
    this.forceUpdate();
  }

  /**
   * @param {"from" | "to"} end
   * @param {string} label
   */
  #clipField(end, label) {
    const { viewer, recording } = this.props;
    const input = h("input", {
      name: end,
      value: this.#typed[end],
      placeholder: end === "from" ? "0:00" : recording.whole ? exactClock(recording.end) : "now",
      autocomplete: "off",
      "aria-invalid": Boolean(this.#problem),
      onInput: (event) => this.#choosePart({ ...this.#typed, [end]: entered(event) }, ""),
    });
    const here = h("button", { type: "button", title: "Where the picture stands", onClick: () => viewer.mark(end) }, "Here");
    return field(label, h("span", { class: "joined" }, input, here));
  }

  render() {
    this.#followViewer();
    const { viewer, recording, caller } = this.props;
    const { listing, games } = recording;
    // Of a recording that is not stored yet, the service gives only clips.
    const range = { ...(!listing?.stored && { from: "0s" }), ...rangeOf(viewer.clip) };
    const part = { ...(this.#game && { game: this.#game }), ...range };
    const players = [...new Map(playersOf(recording).flatMap(({ value, name, played }) => (played ? [[value, name]] : [])))];
    const player = (players.find(([value]) => value === this.#player) ?? players[0])?.[0];
    /** @type {Record<string, string>} */
    const whose = listing?.oneView ? {} : { player: player ?? "" }; // a client's demo has only its own view to give
    const links = (/** @type {Format[]} */ formats, /** @type {Record<string, string>} */ more) =>
      h(
        "div",
        { class: "files" },
        formats.map(({ name, note, query }) => {
          const refused = this.#problem
            ? { "aria-disabled": true, onClick: (/** @type {Event} */ event) => event.preventDefault() }
            : {};
          const face = h("span", {}, name, h("small", {}, note));
          return this.link({ ...query, ...more, ...part, ...(this.#publicCopy && { public: "true" }) }, refused, face);
        }),
      );
    const size = listing?.stored && Object.keys(part).length === 0 ? `, ${(Number(listing.sizeBytes) / 1e6).toFixed(1)} MB` : "";
    const everyone = [
      { name: "MVD", note: `${listing?.oneView ? "One view" : "All players"}${size}`, query: { format: "mvd" } },
      { name: "MVDZ", note: "Compressed", query: { format: "mvdz" } },
      { name: "TVD", note: "For Trinity", query: { format: "tvd" } },
    ];
    /** @type {[string, string][]} */
    const parts = [
      ["", "The whole recording"],
      ...games.map(({ number }) => /** @type {[string, string]} */ ([`${number}`, `Game ${number}`])),
    ];
    const clipped = Boolean(this.#typed.from || this.#typed.to);
    if (clipped) parts.push(["clip", "The clip"]);
    const set = (/** @type {() => unknown} */ change) => {
      change();
      this.forceUpdate();
    };
    return panel(
      "downloads",
      listing?.stored ? "Downloads" : "Download what has been played",
      field(
        "Part",
        select(
          {
            name: "part",
            value: clipped ? "clip" : this.#game,
            onChange: (/** @type {Event} */ event) => this.#choosePart({ from: "", to: "" }, entered(event)),
          },
          parts,
        ),
      ),
      h("div", { class: "choices" }, this.#clipField("from", "Clip from (time in the recording)"), this.#clipField("to", "to")),
      this.#problem && h("p", { class: "notice bad", role: "alert" }, this.#problem),
      links(everyone, {}),
      !listing?.oneView &&
        player !== undefined &&
        field(
          "One player's view",
          select(
            {
              name: "player",
              value: player,
              onChange: (/** @type {Event} */ event) => set(() => (this.#player = entered(event))),
            },
            players,
          ),
        ),
      (listing?.oneView || player !== undefined) &&
        links([...viewFormats, { name: "CSV", note: "Aim by frame", query: { format: "csv" } }], whose),
      caller.seesAll && !asPublic
        ? checkbox("Leave out team chat and other private text", this.#publicCopy, (on) => set(() => (this.#publicCopy = on)))
        : h("p", { class: "muted" }, "These copies have no team chat or other private text."),
      this.outcome,
    );
  }
}
