// What the viewer shows as text: the score, the feed and the list of players.

import { fill, h, setText } from "../dom.js";
import { clock, coloredName } from "../text.js";
import { eventLine } from "./events.js";
import { colorOf, powerupsOf, weaponOf } from "./looks.js";
import { countUpTo } from "./scene.js";

/** @import { Frame, GameEvent, Player, Seat } from "./scene.js" */

/** How long a line stays in the feed, in milliseconds. */
const feedTime = 6000;
const feedLines = 4;

export class Hud {
  #red = h("b", { class: "points red" });
  #blue = h("b", { class: "points blue" });
  #clock = h("span", { class: "game-clock" });
  #kills = h("ol", { class: "feed kills" });
  #chat = h("ol", { class: "feed talk" });
  /** @type {GameEvent[]} */
  #shown = [];
  /** @type {Map<string, Row>} */
  #rows = new Map();
  #follow;

  /** Lies over the map. */
  overlay = [h("div", { class: "score" }, this.#red, this.#clock, this.#blue), this.#kills, this.#chat];
  roster = h("div", { class: "roster", role: "group", "aria-label": "Players: choose one to follow" });

  /** @param {(slot: number) => void} follow */
  constructor(follow) {
    this.#follow = follow;
  }

  /**
   * @param {Frame} frame
   * @param {GameEvent[]} events
   * @param {number} time
   * @param {number | null} followed
   */
  update(frame, events, time, followed) {
    setText(this.#red, frame.game.teams ? frame.game.red : "");
    setText(this.#blue, frame.game.teams ? frame.game.blue : "");
    setText(this.#clock, frame.game.over ? "Final" : clock(frame.clock));
    this.#updateFeed(events.slice(countUpTo(events, time - feedTime), countUpTo(events, time)));
    this.#updateRoster(frame, followed);
  }

  /** @param {GameEvent[]} events */
  #updateFeed(events) {
    if (events.length === this.#shown.length && events[0] === this.#shown[0]) return;
    this.#shown = events;
    for (const feed of [this.#kills, this.#chat]) {
      const own = events.filter((event) => (event.kind === "chat") === (feed === this.#chat));
      fill(
        feed,
        own.slice(-feedLines).map((event) => h("li", {}, eventLine(event))),
      );
    }
  }

  /**
   * @param {Frame} frame
   * @param {number | null} followed
   */
  #updateRoster(frame, followed) {
    const rows = new Map();
    for (const player of standings(frame)) {
      const seat = frame.roster.get(player.slot) ?? { slot: player.slot, name: `Player ${player.slot}`, team: "free" };
      const key = JSON.stringify(seat);
      const row = this.#rows.get(key) ?? new Row(seat, this.#follow);
      row.update(player, player.slot === followed);
      rows.set(key, row);
    }
    this.#rows = rows;
    const order = [...rows.values()].map((row) => row.element);
    if (order.length === this.roster.children.length && order.every((element, i) => element === this.roster.children[i])) return;
    const focused = order.find((element) => element === document.activeElement);
    fill(this.roster, order);
    focused?.focus({ preventScroll: true });
  }
}

/**
 * Red before blue, and the best first.
 * @param {Frame} frame
 */
export function standings({ players, roster }) {
  const side = (/** @type {Player} */ player) => Number(roster.get(player.slot)?.team === "blue");
  return players.toSorted((a, b) => side(a) - side(b) || b.score - a.score);
}

class Row {
  #score = h("b", { class: "frags" });
  #weapon = h("span", { class: "weapon" });
  #powerups = h("span", { class: "powerups" });
  #health = h("span", { class: "meter health", title: "Health" });
  #armor = h("span", { class: "meter armor", title: "Armour" });
  #state = "";

  /**
   * @param {Seat} seat
   * @param {(slot: number) => void} follow
   */
  constructor(seat, follow) {
    this.element = h(
      "button",
      {
        type: "button",
        class: `seat ${seat.team}`,
        "data-slot": seat.slot,
        "--color": colorOf(seat),
        click: () => follow(seat.slot),
      },
      h("span", { class: "line" }, coloredName(seat.name), this.#powerups, this.#score),
      h("span", { class: "line" }, this.#health, this.#armor, this.#weapon),
    );
  }

  /**
   * @param {Player} player
   * @param {boolean} followed
   */
  update({ score, weapon, health, armor, powerups }, followed) {
    const state = [score, weapon, health, armor, powerups, followed].join();
    if (state === this.#state) return;
    this.#state = state;
    this.element.ariaPressed = String(followed);
    this.element.classList.toggle("dead", health <= 0);
    setText(this.#score, score);
    setText(this.#weapon, weaponOf(weapon).short);
    this.#weapon.style.color = weaponOf(weapon).color;
    fill(
      this.#powerups,
      powerupsOf(powerups).map((look) => h("i", { class: look.shape, "--color": look.color })),
    );
    for (const meter of [this.#health, this.#armor]) {
      const value = health <= 0 ? 0 : meter === this.#health ? health : armor;
      setText(meter, value);
      meter.style.setProperty("--share", String(Math.min(value / 200, 1)));
    }
  }
}
