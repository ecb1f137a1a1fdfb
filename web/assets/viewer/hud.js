// What the viewer shows as text over and beside the map: the score, the clock, the feed and the players.

import { Component, h } from "../render.js";
import { clock } from "../text.js";
import { coloredName } from "../widgets.js";
import { eventLine } from "./events.js";
import { colorOf, powerupsOf, weaponOf } from "./looks.js";
import { memo } from "./memo.js";
import { countUpTo, standings } from "./scene.js";
import { clockAt, exactClock, gameAt } from "./times.js";

/** @import { Viewer } from "./machine.js" */
/** @import { Frame, GameEvent, Player, Seat } from "./scene.js" */
/** @import { Game } from "./stats.js" */

/** How long a line stays in the feed, in milliseconds. */
const feedTime = 6000;
const feedLines = 4;

/**
 * In the intermission, the game that has just ended. A mod may reset the scores while it still shows them.
 * @param {Game[]} games
 * @param {Frame} frame
 */
function gameJustEnded(games, frame) {
  const game = frame.game.phase === "intermission" ? games.findLast(({ startMs }) => startMs <= frame.t) : undefined;
  return game?.ended ? game : undefined;
}

/** @type {Record<string, string>} */
const phaseNames = {
  "warm-up": "Warm-up",
  countdown: "Countdown",
  overtime: "Overtime",
  "time-out": "Time-out",
  intermission: "Final",
};

/**
 * The teams' scores and the game's clock, which is to the frame while the picture stands still.
 * @param {Viewer} viewer
 * @param {Frame} frame
 */
export function scoreLine({ recording, playing }, frame) {
  const games = recording?.games ?? [];
  const [ended, game] = [gameJustEnded(games, frame), gameAt(games, frame.t)];
  const [red = frame.game.red, blue = frame.game.blue] = ended?.teams.map(({ score }) => score) ?? [];
  // Only a later game shows that play was a warm-up.
  const warmUp = !game && frame.game.phase === "playing" && games.some(({ startMs }) => startMs > frame.t);
  const phase = phaseNames[warmUp ? "warm-up" : frame.game.phase] ?? (game && games.length > 1 && `Game ${game.number}`);
  const shown = game ? clockAt(game, frame.t) : (ended?.endClockMs ?? frame.clock);
  return h(
    "div",
    { class: "score" },
    frame.game.teams && h("b", { class: "points red" }, red),
    h("span", { class: "game-clock" }, playing ? clock(shown) : exactClock(shown)),
    frame.game.teams && h("b", { class: "points blue" }, blue),
    phase && h("span", { class: "phase" }, phase),
  );
}

/**
 * @param {GameEvent[]} events
 * @param {number} time
 */
export function feeds(events, time) {
  const recent = events.slice(countUpTo(events, time - feedTime), countUpTo(events, time));
  const feed = (/** @type {string} */ name, /** @type {string[]} */ kinds) => {
    const shown = recent.filter(({ kind }) => kinds.includes(kind)).slice(-feedLines);
    return memo(shown, () =>
      h(
        "ol",
        { class: `feed ${name}` },
        shown.map((event) => h("li", {}, eventLine(event))),
      ),
    );
  };
  return [feed("kills", ["kill", "flag"]), feed("talk", ["chat"])];
}

/** @typedef {{viewer: Viewer, frame: Frame | undefined, choose: (slot: number) => void}} Props */

/** @extends {Component<Props>} */
export class Roster extends Component {
  /** @type {number[]} the slots as they were last listed */
  #order = [];

  render() {
    const { viewer, frame, choose } = this.props;
    const ended = frame && gameJustEnded(viewer.recording?.games ?? [], frame);
    const finalScore = (/** @type {Player} */ player) =>
      ended?.players.find(({ slot, left }) => slot === player.slot && !left)?.score;
    const scored = frame?.players.map((player) => (ended ? { ...player, score: finalScore(player) ?? player.score } : player));
    const players = frame && scored ? standings({ ...frame, players: scored }) : [];
    // A row must not move from under the mouse or the keyboard's focus.
    if (viewer.playing && this.#isInUse()) {
      const place = (/** @type {Player} */ { slot }) => this.#order.indexOf(slot) >>> 0; // a newcomer's -1 goes last
      players.sort((a, b) => place(a) - place(b));
    }
    this.#order = players.map(({ slot }) => slot);
    const { followedSlot } = viewer;
    const rows = players.map((player) => {
      const { slot, score, weapon, health, armor, powerups } = player;
      const seat = frame?.roster.get(slot) ?? { slot, name: `Player ${slot}`, team: "free" };
      const inputs = [seat.name, seat.team, score, weapon, health, armor, powerups.join(), slot === followedSlot];
      return memo(inputs, () => row(seat, player, slot === followedSlot, choose), slot);
    });
    const label = "Players: choose one to follow";
    return h(
      "div",
      { class: players.length > 16 ? "roster crowd" : "roster", role: "group", "aria-label": label, ref: this.#keep },
      rows,
    );
  }

  /** @type {Element | null} */
  #element = null;
  #keep = (/** @type {Element | null} */ element) => {
    this.#element = element;
  };

  #isInUse() {
    const pointed = matchMedia("(hover: hover)").matches ? ":hover" : ":active"; // after a tap, :hover stays
    return this.#element?.matches(`${pointed}, :has(:focus-visible)`);
  }
}

/**
 * @param {Seat} seat
 * @param {Player} player
 * @param {boolean} followed
 * @param {(slot: number) => void} choose
 */
function row(seat, { score, weapon, health, armor, powerups }, followed, choose) {
  const meter = (/** @type {string} */ name, /** @type {string} */ title, /** @type {number} */ value) =>
    h("span", { class: `meter ${name}`, title, style: { "--share": Math.min(value / 200, 1) } }, value);
  const held = powerupsOf(powerups).map(({ shape, color }) => h("i", { class: shape, style: { "--color": color } }));
  return h(
    "button",
    {
      type: "button",
      class: `seat ${seat.team}${health > 0 ? "" : " dead"}`,
      style: { "--color": colorOf(seat) },
      "data-slot": seat.slot,
      "aria-pressed": followed,
      onClick: () => choose(seat.slot),
    },
    h(
      "span",
      { class: "line" },
      coloredName(seat.name),
      h("span", { class: "powerups" }, held),
      h("b", { class: "frags" }, score),
    ),
    h(
      "span",
      { class: "line" },
      meter("health", "Health", Math.max(health, 0)),
      meter("armor", "Armour", health > 0 ? armor : 0),
      h("span", { class: "weapon", style: { color: weaponOf(weapon).color } }, weaponOf(weapon).short),
    ),
  );
}
