// The viewer's jumps: to a kill, to any event, and to a time on the game's clock. Like the machine, they have no DOM.

import { clock } from "../text.js";
import { countUpTo } from "./scene.js";
import { elapsedAt, exactClock, parseTime } from "./times.js";

/** @import { Viewer } from "./machine.js" */
/** @import { GameEvent } from "./scene.js" */

/** How long before a kill a jump to it lands, in milliseconds. */
const runUp = 3000;

/**
 * Whether one of some players took part in an event.
 * @param {GameEvent} event
 * @param {number[]} stays their entries in the statistics
 */
export const involves = ({ by, victim }, stays) => stays.some((stay) => stay === by?.player || stay === victim?.player);

/**
 * Goes to just before a kill; while a player is followed, one of theirs. It counts from the kill that it last
 * led to and not from the time, so that each has its turn, however close they lie.
 * @param {Viewer} viewer
 * @param {number} way 1 or -1
 */
export function seekKill(viewer, way) {
  const { recording, time, event, followedStays: stays } = viewer;
  if (!recording?.stats) return viewer.tell("The kills are not known yet.");
  const kills = recording.events.filter((kill) => kill.kind === "kill" && (stays.length === 0 || involves(kill, stays)));
  const last = event && time <= event.t ? kills.indexOf(event) : -1;
  const place = last >= 0 ? last + way : way > 0 ? countUpTo(kills, time - 1) : countUpTo(kills, time) - 1;
  const kill = kills[place];
  if (!kill) return viewer.tell(`There is no ${way > 0 ? "later" : "earlier"} kill.`);
  viewer.seek(kill.t - runUp);
  viewer.event = kill;
  viewer.tell(`Kill ${place + 1} of ${kills.length}`);
}

/**
 * Stands still at an event's frame, and follows whoever caused it.
 * @param {Viewer} viewer
 * @param {GameEvent} event
 */
export function showEvent(viewer, event) {
  viewer.show(viewer.recording, event.t);
  viewer.follow([event.by, event.victim].find((actor) => actor && actor.slot >= 0)?.slot ?? null);
  viewer.event = event;
}

/**
 * The game that the picture is in, or else the next one, or else the last.
 * @param {Viewer} viewer
 */
export const gameInView = ({ recording, time }) => recording?.games.find(({ endMs }) => time <= endMs) ?? recording?.games.at(-1);

/**
 * Goes to a time on the clock of the game in view. With no game it is an elapsed time.
 * @param {Viewer} viewer
 * @param {string} text
 * @returns {string} what is wrong with it, or ""
 */
export function goTo(viewer, text) {
  const [asked, { recording }] = [parseTime(text), viewer];
  if (Number.isNaN(asked)) return "Write a time such as 3:12, or 3:12.350.";
  if (!recording?.stats) return "The game's clock is not known yet.";
  const { games, whole } = recording;
  const game = gameInView(viewer);
  const time = game ? elapsedAt(game, asked) : asked;
  const over = game && (whole || game.ended || game !== games.at(-1));
  if (game && time < game.startMs) return `Game ${game.number} is recorded from ${exactClock(game.startClockMs)} on.`;
  if (over && time > game.endMs) return `Game ${game.number} ends at ${exactClock(game.endClockMs)}.`;
  if (time > recording.end) return `The recording does not reach ${clock(asked)}.`;
  viewer.show(recording, time);
  return "";
}
