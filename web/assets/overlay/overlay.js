// Keeps the overlay connected to its match. Nobody reloads it during a broadcast, so it rides out any outage.

import { hide, show, tell } from "./board.js";

/** @import { Board } from "./board.js" */

/** It connects again after this long, also after the match's end, which a correction or a continuation can change. */
const retryMs = 2000;
/** The service sends at least an empty line every 10 s. */
const silenceMs = 25000;
/** A board that has not changed for this long is wrong, and is taken off the screen. */
const staleMs = 15000;

/** The feed's address, which keeps every parameter but the link. */
function feedURL() {
  const query = new URLSearchParams(location.search);
  const link = query.get("link");
  query.delete("link");
  const guest = link ? `guest/${encodeURIComponent(link)}/` : "";
  const match = location.pathname.split("/").at(-2);
  return new URL(`../../${guest}viewer/matches/${match}/scoreboard?${query}`, import.meta.url);
}

let staleTimer = 0;
let playing = false;

/** @param {Board} board */
function take(board) {
  // Each connection begins with the board of a match that waits, which must not flash up in a game.
  if (board.phase === "waiting" && playing) return;
  playing = board.players.length > 0;
  show(board);
  clearTimeout(staleTimer);
  if (!playing) return;
  staleTimer = setTimeout(() => {
    playing = false;
    hide();
  }, staleMs);
}

/** Reads the feed to its end. */
async function follow() {
  const connection = new AbortController();
  let silence = setTimeout(() => connection.abort(), silenceMs);
  const response = await fetch(feedURL(), { signal: connection.signal });
  if (response.status === 429 || response.status >= 500) return;
  if (!response.ok || !response.body) {
    hide();
    tell((await response.json()).message);
    return;
  }
  tell("");
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    clearTimeout(silence);
    silence = setTimeout(() => connection.abort(), silenceMs);
    const lines = (rest + piece.value).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines.filter(Boolean)) take(JSON.parse(line));
  }
}

async function run() {
  for (;;) {
    await follow().catch(() => {}); // the board goes stale by itself
    await new Promise((resolve) => setTimeout(resolve, retryMs));
  }
}

run();
