// Draws the overlay. Streaming programs have old browsers in them, so this and the style use nothing recent.

/** @typedef {{name: string, team: number, score: number, series?: number, won?: boolean}} Side */
/** @typedef {{slot: number, name: string, team: number, health: number, armor: number, score: number, kills: number, deaths: number}} Player */
/** @typedef {{attacker: number, victim: number, weapon: string}} Kill */
/** @typedef {{phase: string, map: string, clockMs?: number, sides: Side[], players: Player[], kills: Kill[]}} Board */

/** How many players fit on each side of the screen. Of more, the best are shown. */
const maxRows = 8;
const maxKills = 6;
const killMs = 6000;
/** The health or armour that fills its bar. */
const full = 200;

/** @type {Record<string, string>} */
const phaseWords = {
  waiting: "Starting soon",
  "warm-up": "Warm-up",
  countdown: "Get ready",
  overtime: "Overtime",
  "time-out": "Time-out",
  intermission: "Game over",
  over: "Match over",
};

/**
 * @param {string} selector
 * @param {ParentNode} within
 */
const one = (selector, within = document) => /** @type {HTMLElement} */ (within.querySelector(selector));
/** @param {string} selector */
const all = (selector) => /** @type {HTMLElement[]} */ (Array.from(document.querySelectorAll(selector)));

/** @param {string} template its id */
const copyOf = (template) => one("li", document.importNode(/** @type {HTMLTemplateElement} */ (one(template)).content, true));

/**
 * @param {HTMLElement} element
 * @param {string | number} value
 */
function write(element, value) {
  if (element.textContent !== String(value)) element.textContent = String(value);
}

/** @param {number} ms */
function clock(ms) {
  const seconds = Math.floor(ms / 1000);
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

/** @param {Board} board */
export function show(board) {
  const idle = board.phase === "waiting" || board.phase === "over";
  one("main").hidden = idle && board.sides.length === 0;
  write(one(".clock"), board.clockMs === undefined ? "" : clock(board.clockMs));
  write(one(".phase"), phaseWords[board.phase] ?? board.map);
  for (const [i, element] of all(".side").entries()) showSide(element, board.sides[i]);
  const columns = columnsOf(board);
  for (const [i, list] of all(".players").entries()) showPlayers(list, columns[i] ?? [], board.sides.length === 0);
  for (const kill of board.kills) addKill(kill, board.players);
}

export function hide() {
  one("main").hidden = true;
}

/** @param {string} message why there is nothing to show, or "" */
export function tell(message) {
  write(one(".notice"), message && `No overlay: ${message}.`);
}

/**
 * @param {HTMLElement} element
 * @param {Side | undefined} side
 */
function showSide(element, side) {
  element.hidden = !side;
  if (!side) return;
  element.dataset.team = String(side.team);
  element.classList.toggle("won", side.won === true);
  write(one(".name", element), side.name);
  write(one(".points", element), side.score);
  write(one(".series", element), side.series ?? "");
}

/**
 * Teams stay in slot order, so that a viewer finds each player in the same place.
 * @param {Board} board
 */
function columnsOf({ sides, players }) {
  const byScore = (/** @type {Player[]} */ list) => list.slice().sort((a, b) => b.score - a.score);
  if (sides.length === 0) return [byScore(players).slice(0, maxRows), byScore(players).slice(maxRows, 2 * maxRows)];
  return sides.map((side, i) => {
    const own = side.team ? players.filter((player) => player.team === side.team) : players.slice(i, i + 1);
    return own.length > maxRows ? byScore(own).slice(0, maxRows) : own;
  });
}

/**
 * @param {HTMLElement} list
 * @param {Player[]} players
 * @param {boolean} ranked in a free-for-all, whose scores are shown nowhere else
 */
function showPlayers(list, players, ranked) {
  while (list.children.length > players.length) list.lastElementChild?.remove();
  for (const [i, player] of players.entries()) {
    const row = /** @type {HTMLElement} */ (list.children[i] ?? list.appendChild(copyOf("#player")));
    row.dataset.team = String(player.team);
    row.classList.toggle("dead", player.health <= 0);
    write(one(".name", row), player.name);
    write(one(".tally", row), ranked ? player.score : `${player.kills} / ${player.deaths}`);
    showBar(one(".health", row), player.health);
    showBar(one(".armor", row), player.health > 0 ? player.armor : 0);
  }
}

/**
 * @param {HTMLElement} bar
 * @param {number} value
 */
function showBar(bar, value) {
  write(bar, Math.max(value, 0));
  bar.style.setProperty("--filled", `${(100 * Math.min(Math.max(value, 0), full)) / full}%`);
}

/**
 * @param {Kill} kill
 * @param {Player[]} players
 */
function addKill(kill, players) {
  const row = copyOf("#kill");
  const name = (/** @type {string} */ part, /** @type {number} */ slot) => {
    const player = players.find((player) => player.slot === slot);
    write(one(part, row), player?.name ?? "");
    one(part, row).dataset.team = String(player?.team ?? 0);
  };
  if (kill.attacker !== kill.victim) name(".attacker", kill.attacker);
  name(".victim", kill.victim);
  write(one(".weapon", row), kill.weapon);
  const list = one(".kills");
  list.append(row);
  if (list.children.length > maxKills) list.firstElementChild?.remove();
  setTimeout(() => row.remove(), killMs);
}
