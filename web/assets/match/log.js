// The referee's list: all that happened in a recording. A click goes to that frame, and to that player.

import { Component, createRef, h } from "../render.js";
import { counted, plainName } from "../text.js";
import { eventLine } from "../viewer/events.js";
import { involves, showEvent } from "../viewer/jumps.js";
import { itemName } from "../viewer/looks.js";
import { memo } from "../viewer/memo.js";
import { countUpTo } from "../viewer/scene.js";
import { staysOf } from "../viewer/stats.js";
import { clockAt, exactClock, gameAt, stretchesOf } from "../viewer/times.js";
import { panel, select } from "../widgets.js";
import { checkbox, entered } from "./choices.js";

/** @import { Viewer } from "../viewer/machine.js" */
/** @import { Recording } from "../viewer/recording.js" */
/** @import { GameEvent } from "../viewer/scene.js" */
/** @import { Stats } from "../viewer/stats.js" */

const kindNames = { kill: "Kills", hit: "Hits", flag: "Flags", pickup: "Pickups", chat: "Chat" };
/** A long match has tens of thousands of hits, so the list has this many rows at a time. */
const pageSize = 150;

/**
 * Each person once, by their first entry in the statistics.
 * @param {Stats} stats
 */
function peopleOf(stats) {
  const people = stats.players.map(({ slot, joinedMs, name }, index) => ({ name, index, stays: staysOf(stats, slot, joinedMs) }));
  return people.filter(({ index, stays }) => stays[0] === index).sort((a, b) => a.name.localeCompare(b.name));
}

/** @param {GameEvent} event */
const searchText = ({ kind, text, detail, by, victim }) =>
  plainName([kind === "pickup" ? itemName(text) : text, detail, by?.name, victim?.name].join(" ")).toLowerCase();

/** @typedef {{viewer: Viewer, recording: Recording, stats: Stats, complete: boolean, reveal: () => void}} Props */
/** @typedef {{kinds: string[], who: string, text: string, first: number}} State */

/** @extends {Component<Props, State>} */
export class Log extends Component {
  state = { kinds: ["kill", "flag", "chat"], who: "", text: "", first: 0 };
  #list = createRef();

  /** @param {Partial<State>} change */
  #filter(change) {
    this.setState({ first: 0, ...change }, () => this.#list.current.scrollTo(0, 0));
  }

  render() {
    const [{ viewer, recording, stats, complete }, { kinds, who, text, first }] = [this.props, this.state];
    const people = peopleOf(stats);
    const [stays, words] = [people.find(({ index }) => `${index}` === who)?.stays, text.trim().toLowerCase()];
    const found = recording.events.filter(
      (event) =>
        kinds.includes(event.kind) && (!stays || involves(event, stays)) && (!words || searchText(event).includes(words)),
    );
    const shown = found.slice(first, first + pageSize);
    const turn = (/** @type {string} */ name, /** @type {() => number} */ to, /** @type {boolean} */ possible) =>
      h(
        "button",
        { type: "button", "aria-disabled": !possible, onClick: () => possible && this.#filter({ first: Math.max(to(), 0) }) },
        name,
      );
    const kindBox = (/** @type {[string, string]} */ [kind, name]) =>
      checkbox(name, kinds.includes(kind), (on) =>
        this.#filter({ kinds: on ? [...kinds, kind] : kinds.filter((other) => other !== kind) }),
      );
    const range = shown.length < found.length ? `${first + 1}–${first + shown.length} of ` : "";
    return panel(
      "log",
      "What happened",
      h("div", { class: "kinds" }, Object.entries(kindNames).map(kindBox)),
      h(
        "div",
        { class: "choices" },
        select(
          {
            "aria-label": "Whose events",
            value: who,
            onChange: (/** @type {Event} */ event) => this.#filter({ who: entered(event) }),
          },
          [["", "Everyone"], ...people.map(({ index, name }) => /** @type {[number, string]} */ ([index, name]))],
        ),
        h("input", {
          type: "search",
          placeholder: "Weapon, item or words",
          "aria-label": "Search the events",
          value: text,
          onInput: (event) => this.#filter({ text: entered(event) }),
        }),
      ),
      h(
        "ol",
        { class: "lines", ref: this.#list },
        shown.map((event, i) => memo([event, stats, event === viewer.event], () => this.#row(event), first + i)),
      ),
      h(
        "div",
        { class: "pages" },
        h("span", { class: "muted" }, range + counted(found.length, "event")),
        turn("Earlier", () => first - pageSize, first > 0),
        turn("Later", () => first + pageSize, first + pageSize < found.length),
        turn("At the picture", () => countUpTo(found, viewer.time) - 5, found.length > 0),
      ),
      h(
        "p",
        { class: "muted legend" },
        kinds.includes("hit") && "Hits are derived from the players' states. ",
        !complete && "Only public chat is listed.",
      ),
    );
  }

  /** @param {GameEvent} event */
  #row(event) {
    const { viewer, recording, reveal } = this.props;
    const { games, whole } = recording;
    // The statistics of a running game are a few seconds old.
    const game = gameAt(games, event.t) ?? games.slice(-1).find(({ ended, startMs }) => !whole && !ended && startMs <= event.t);
    const around = stretchesOf(games, recording.end, !whole).find(({ from, to }) => from <= event.t && event.t <= to);
    const place = game ? games.length > 1 && `game ${game.number}` : games.length > 0 && around?.name.toLowerCase();
    const onClick = () => {
      showEvent(viewer, event);
      reveal();
    };
    return h(
      "li",
      {},
      h(
        "button",
        { type: "button", class: "row", "aria-current": event === viewer.event ? "true" : undefined, onClick },
        h("span", { class: "when" }, exactClock(game ? clockAt(game, event.t) : event.t)),
        eventLine(event),
        place && h("small", { class: "place", title: game ? undefined : "This is the time in the recording" }, place),
      ),
    );
  }
}
