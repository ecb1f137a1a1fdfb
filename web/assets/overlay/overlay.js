// Keeps the overlay connected to its match. Nobody reloads it during a broadcast, so it rides out any outage.

import { hide, show, tell } from "./board.js";

/** @import { Board } from "./board.js" */

const retryMs = 2000;
/** After the match's end, it looks this often for a correction or a continuation. */
const overMs = 5000;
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

/**
 * Reads the feed to its end.
 * @returns {Promise<number>} how long to wait before the next try
 */
async function follow() {
  const connection = new AbortController();
  let silence = setTimeout(() => connection.abort(), silenceMs);
  const response = await fetch(feedURL(), { signal: connection.signal });
  if (response.status === 429 || response.status >= 500) return retryMs;
  if (!response.ok || !response.body) {
    hide();
    tell((await response.json()).message);
    return overMs;
  }
  tell("");
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  let over = false;
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    clearTimeout(silence);
    silence = setTimeout(() => connection.abort(), silenceMs);
    const lines = (rest + piece.value).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines.filter(Boolean)) {
      const board = JSON.parse(line);
      over = board.phase === "over";
      take(board);
    }
  }
  return over ? overMs : retryMs;
}

async function run() {
  for (;;) {
    const pause = await follow().catch(() => retryMs);
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

run();
