// The state that the viewer is in, and its words for the screen.

import { clock, counted, wordsOf } from "../text.js";
import { isThere } from "./stats.js";

/** @import { Viewer } from "./machine.js" */
/** @import { Gap, Recording } from "./recording.js" */

/** @typedef {"gone" | "empty" | "cut off" | "delayed" | "waiting" | "loading" | "saving" | "gap" | "over" | "paused" | "behind" | "live" | "playing"} State */
/** @typedef {{state: State, words: string}} Status */

/** A game server sends at least once a second, so one that is silent for longer than this is worth a word. */
const longestSilence = 3000;
/** How long the words about a gap stay while the picture moves on. */
const gapWordsTime = 2500;

/** @type {Record<string, string>} */
const causes = {
  dropped: "the game server had no room left for them",
  "server lost": "the game server went away",
  damaged: "stored data was damaged",
};

/** @param {Gap} gap */
export function gapWords({ frames, length, cause }) {
  const amount = frames ? counted(frames, "frame") : "Frames";
  return `${amount} missing${length ? ` (${(length / 1000).toFixed(1)} s)` : ""}: ${causes[cause] ?? "the cause is not known"}.`;
}

/** @type {(state: State, words: string) => Status} */
const status = (state, words) => ({ state, words });

/**
 * The first of these that applies is the state.
 * @param {Viewer} viewer
 * @returns {Status}
 */
export function statusOf(viewer) {
  const { recording, feed, now } = viewer;
  if (viewer.gone) return status("gone", "This match has been deleted.");
  const discarded = wordsOf(viewer.match.endReason) === "discarded"; // which can take a while to be carried out
  if (discarded || (!recording && !viewer.changing)) return status("empty", emptyWords(viewer));
  if (viewer.changing && (feed.failure || feed.isOverdue(now))) {
    return status("cut off", `${feed.failure || "The service does not answer."} Trying again. What you miss will be fetched.`);
  }
  if (!recording?.begun || viewer.joining) return beforeFrames(viewer);
  return whileStuck(viewer, recording) ?? inGap(viewer, recording) ?? whileShowing(viewer, recording);
}

/** @param {Viewer} viewer */
function emptyWords({ match }) {
  if (match.continuedBy.length > 0) return "This part of the match has no play. It goes on in the next part.";
  return wordsOf(match.state) === "failed" ? "This match could not be saved." : "Nothing was kept of this match.";
}

/** @param {Viewer} viewer */
function beforeFrames(viewer) {
  const { recording, feed, now, failures } = viewer;
  if (recording?.listing?.stored) return loading(failures.index);
  if (!viewer.running) return status("saving", "The match has ended and is being saved. Its replay appears here in a moment.");
  if (viewer.next) return status("saving", "This map is being saved. Its replay appears here in a moment.");
  if (feed.due > now)
    return status("delayed", `The match is shown with a delay. It begins here in ${clock(feed.due - now + 999)}.`);
  if (!recording) return status("waiting", "Waiting for the game server to begin the match.");
  return loading("");
}

/** @param {string | undefined} failure */
const loading = (failure) => (failure ? status("cut off", `${failure} Trying again.`) : status("loading", "Loading…"));

/**
 * @param {Viewer} viewer
 * @param {Recording} recording
 */
function whileStuck(viewer, recording) {
  const { next, failures } = viewer;
  if (!viewer.frame) return loading(failures.run);
  if (viewer.time < recording.end) return undefined;
  if (!recording.whole && recording.listing?.stored) return loading(failures.index);
  if (!recording.whole && next)
    return status("saving", "The match has gone on to its next map. The end of this one is being saved.");
  if (!recording.whole && !viewer.running) return status("saving", "The match has ended. Its last moments are being saved.");
  const lost = recording.gaps.find(({ t }) => t === recording.end);
  const ending = lost ? ` ${gapWords(lost)}` : "";
  if (next) return status("over", `This map is over. Play goes on with ${next.listing?.map || "the next"}.${ending}`);
  if (!viewer.running)
    return status("over", `${viewer.match.continuedBy.length ? "This part of the" : "The"} match is over.${ending}`);
  if (!viewer.playing) return undefined;
  if (recording.whole) return status("waiting", "Waiting for the game server to begin the next map.");
  if (recording.silentMs < longestSilence) return undefined;
  return status("waiting", `Waiting for the game server. It has sent no play for ${clock(recording.silentMs)}.`);
}

/**
 * @param {Viewer} viewer
 * @param {Recording} recording
 */
function inGap({ frame, time, playing }, { gaps }) {
  const gap = gaps.findLast(({ t }) => t <= time);
  if (!gap || (gap.t !== frame?.t && !(playing && time < gap.t + gap.length + gapWordsTime))) return undefined;
  return status("gap", `A gap. ${gapWords(gap)}`);
}

/**
 * @param {Viewer} viewer
 * @param {Recording} recording
 */
function whileShowing(viewer, recording) {
  const { running, lag } = viewer;
  if (viewer.playing && !running) return status("playing", "");
  if (viewer.atEdge) return status("live", "");
  if (viewer.playing)
    return status("behind", viewer.next ? "The match has gone on to a later map." : `${clock(lag)} behind live.`);
  if (!running) return status("paused", viewer.watchedLive ? "Paused. The match has ended." : "Paused.");
  const present = viewer.recordings.at(-1);
  if (present !== recording)
    return status("paused", `Paused. The match has gone on to ${present?.listing?.map || "its next map"}.`);
  return status("paused", lag >= 1000 ? `Paused, ${clock(lag)} behind live.` : "Paused.");
}

/**
 * Says why the followed player is not to be seen, or nothing.
 * @param {Viewer} viewer
 */
export function absenceOf(viewer) {
  const [stats, { time }] = [viewer.recording?.stats, viewer];
  const stays = viewer.followedStays.flatMap((index) => stats?.players[index] ?? []);
  if (!stats || !stays[0] || stays.some((stay) => isThere(stats, stay, time))) return "";
  return time < stays[0].joinedMs ? `${stays[0].name} has not joined yet.` : `${stays[0].name} has left the game.`;
}
