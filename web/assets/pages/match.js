// One match: its result, the viewer, and the panels about the recording that the viewer shows.

import { asPublic, queryOf } from "../api.js";
import { heading, notices, tabs, verdictOf } from "../match/heading.js";
import { panels } from "../match/panels.js";
import { Sharing } from "../match/sharing.js";
import { Fragment, h, render } from "../render.js";
import { headlineText } from "../result.js";
import { momentQuery } from "../viewer/controls.js";
import { gameInView } from "../viewer/jumps.js";
import { getMatch, Loader } from "../viewer/loader.js";
import { onEachFrame } from "../viewer/loop.js";
import { Viewer } from "../viewer/machine.js";
import { memo } from "../viewer/memo.js";
import { statusOf } from "../viewer/status.js";
import { View } from "../viewer/view.js";

/** @import { Caller, Match } from "../api.js" */

/**
 * At each frame of the screen the viewer moves on, and the page follows it.
 * @param {HTMLElement} content
 * @param {Caller} caller
 * @param {string} id
 */
export async function showMatch(content, caller, id) {
  const viewer = new Viewer(await getMatch(id), Object.fromEntries(new URLSearchParams(location.search)), performance.now());
  const loader = new Loader(viewer);
  // A page that returns from the back/forward cache is loaded again, and goes on where its user left it.
  addEventListener("pageshow", ({ persisted }) => {
    if (persisted) history.replaceState(history.state, "", viewer.atEdge || !viewer.recording ? queryOf() : momentQuery(viewer));
  });
  /** @type {Match | undefined} */
  let titled;
  onEachFrame(() => {
    viewer.tick(performance.now());
    loader.fetchWanted();
    if (titled !== viewer.match) document.title = [headlineText(viewer.match), id, "mvd"].filter(Boolean).join(" · ");
    titled = viewer.match;
    render(page(viewer, loader, caller), content);
    return viewer.playing;
  });
  await loader.follow();
}

/**
 * @param {Viewer} viewer
 * @param {Loader} loader
 * @param {Caller} caller
 */
function page(viewer, loader, caller) {
  const { match, recording, recordings, running } = viewer;
  const [status, game] = [statusOf(viewer), gameInView(viewer)?.number ?? 0];
  const empty = status.state === "empty";
  return h(
    Fragment,
    {},
    h(
      "div",
      { class: empty ? undefined : "first-screen" },
      h(
        "header",
        { class: "match-head" },
        memo([match, recording, status.state], () => heading(viewer, status.state)),
        memo([match, recording, recordings, game, running], () => tabs(viewer, game)),
        memo([running, empty], () => !empty && h(Sharing, { caller, id: match.matchId, running })),
        memo([match], () => notices(viewer)),
      ),
      empty ? h("p", { class: "notice" }, status.words) : h(View, { viewer, status, verdict: verdictOf(match) }),
      running && memo([], () => delayNote(caller)),
    ),
    recording && !empty && panels(viewer, recording, loader, caller),
  );
}

/** @param {Caller} caller */
function delayNote({ seesAll, liveDelayMs }) {
  const delay = liveDelayMs ? `${liveDelayMs / 1000} s behind the play` : "with no delay";
  const asReader = h("a", { href: "?public" }, "Watch as the public does");
  const words =
    seesAll && !asPublic ? ["You see this with no delay, and with team chat. ", asReader, `, ${delay}.`] : `Shown ${delay}.`;
  return h("p", { class: "muted delay" }, words);
}
