import assert from "node:assert/strict";
import { test } from "node:test";
import { goTo, seekKill, showEvent } from "../assets/viewer/jumps.js";
import { absenceOf } from "../assets/viewer/status.js";
import { clockAt, elapsedAt, parseTime, stretchesOf } from "../assets/viewer/times.js";
import { frameMs, Rig, runMs, statsOf, Tape } from "./rig.js";

const actor = (/** @type {number} */ player, slot = player) => ({ player, slot, name: "", team: "free" });
const stay = (/** @type {string} */ name, /** @type {number} */ slot, joinedMs = 0, leftMs = 60_000) => ({
  name,
  slot,
  joinedMs,
  leftMs,
});
const game = { number: 1, startMs: 10_000, endMs: 50_000, startClockMs: 0, endClockMs: 35_000, ended: true, players: [] };
game.timeOuts = [{ startMs: 20_000, endMs: 25_000 }];

test("N from the start and P from the end each visit every kill", () => {
  const events = [0, 50, 2000, 9000, 9000, 9050, 9900, 30_000, 60_000].map((t) => ({
    t,
    kind: "kill",
    by: actor(0),
    victim: actor(1),
  }));
  for (const way of [1, -1]) {
    const { viewer } = Rig.stored([new Tape(1, 60_000, { events })]);
    viewer.seek(way > 0 ? 0 : 60_000);
    for (const kill of way > 0 ? events : events.toReversed()) {
      seekKill(viewer, way);
      assert.equal(viewer.event, kill);
      assert.equal(viewer.time, Math.max(kill.t - 3000, 0));
    }
    seekKill(viewer, way);
    assert.equal(viewer.note, `There is no ${way > 0 ? "later" : "earlier"} kill.`);
  }
});

test("a step into a run that is still loading waits for it, and is one frame", () => {
  const rig = Rig.stored([new Tape(1, 60_000)]);
  rig.viewer.seek(30 * runMs);
  rig.viewer.step(-1);
  rig.viewer.step(-1);
  assert.equal(rig.viewer.time, 30 * runMs);
  assert.equal(rig.pass(200).viewer.time, 30 * runMs - 2 * frameMs);
});

test("a clip's ends are frames, and an end on the wrong side opens the other", () => {
  const { viewer } = Rig.stored([new Tape(1, 60_000)], { t: "1.070" });
  viewer.mark("to");
  assert.deepEqual(viewer.clip, { to: 1050 });
  viewer.step(-1);
  viewer.mark("from");
  assert.deepEqual(viewer.clip, { from: 1000, to: 1050 });
  viewer.step(1);
  viewer.mark("from");
  assert.deepEqual(viewer.clip, { from: 1050 });
});

test("a follow stays with the person, and not with the slot", () => {
  const players = [stay("Sarge", 1, 0, 10_000), stay("Penguin", 1, 10_000), stay("Sarge", 0, 20_000)];
  const stats = statsOf({ players, games: [{ ...game, players: [{ stays: [0, 2] }, { stays: [1] }] }] });
  const { viewer } = Rig.stored([new Tape(1, 60_000, { stats })], { follow: "1" });
  const at = (/** @type {number} */ time) => {
    viewer.seek(time);
    return [viewer.followedSlot, absenceOf(viewer)];
  };
  assert.deepEqual(
    [at(5000), at(15_000), at(60_000)],
    [
      [1, ""],
      [null, "Sarge has left the game."],
      [0, ""],
    ],
  );
  showEvent(viewer, { t: 12_000, kind: "kill", victim: actor(1) });
  assert.deepEqual([viewer.time, at(0)], [12_000, [null, "Penguin has not joined yet."]]);
});

test("an address that names nothing gets a message", () => {
  const open = (/** @type {object} */ opening) => Rig.stored([new Tape(1, 5000), new Tape(2, 5000)], opening).viewer;
  assert.equal(open({ recording: "9" }).badOpening, "This match has no recording 9.");
  assert.match(open({ t: "1,05" }).badOpening, /the time "1,05"/);
  const viewer = open({ recording: "2", t: "1:30" });
  assert.deepEqual([viewer.badOpening, viewer.recording.number, viewer.time], ["", 2, 5000]);
});

test("an address that the first release read opens the same moment", () => {
  for (const [t, time] of Object.entries({ "1:30": 90_000, "0:90": 90_000, "1:5": 65_000, "": 0 })) {
    const { viewer } = Rig.stored([new Tape(1, 5000), new Tape(2, 99_000)], { recording: "02", t, follow: "1" });
    assert.deepEqual([viewer.badOpening, viewer.recording.number, viewer.time, viewer.followedSlot], ["", 2, time, 1]);
  }
});

test("a gap has words that say how much is missing, and why", () => {
  const rig = Rig.stored([new Tape(1, 60_000, { hole: [9950, 20_000] })], { t: "15" });
  assert.equal(rig.status, "gap: A gap. 200 frames missing (10.1 s): the game server had no room left for them.");
  rig.viewer.step(1);
  assert.deepEqual([rig.viewer.time, rig.status], [20_000, "paused: Paused."]);
});

test("a replay waits for frames, says why they do not come, and stops at its map's end", () => {
  const rig = Rig.stored([new Tape(1, 60_000), new Tape(2, 1000)]);
  rig.slow = ["run"];
  rig.viewer.seek(58_000);
  rig.viewer.toggle();
  rig.viewer.failures = { run: "The store is unavailable." };
  assert.deepEqual([rig.pass(5000).viewer.time, rig.status], [58_000, "cut off: The store is unavailable. Trying again."]);
  rig.slow = [];
  assert.equal(rig.pass(5000).status, "over: This map is over. Play goes on with map2.");
  rig.viewer.toggle();
  assert.equal(rig.pass(2000).status, "over: The match is over.");
});

test("the game's clock stands still in a time-out", () => {
  assert.deepEqual(
    [15_000, 22_000, 30_000].map((time) => clockAt(game, time)),
    [5000, 10_000, 15_000],
  );
  assert.deepEqual(
    [5000, 10_000, 15_000].map((shown) => elapsedAt(game, shown)),
    [15_000, 20_000, 30_000],
  );
  const names = stretchesOf([game], 60_000, false).map(({ name, from, to }) => `${name} ${from / 1000}-${to / 1000}`);
  assert.deepEqual(names, ["Warm-up 0-10", "Game 1 10-50", "Time-out 20-25", "After the game 50-60"]);
});

test("go to takes a time on the game's clock, or says what is wrong with it", () => {
  const { viewer } = Rig.stored([new Tape(1, 60_000, { stats: statsOf({ games: [game] }) })]);
  assert.deepEqual([goTo(viewer, " 0:15.050 "), viewer.time], ["", 30_050]);
  assert.equal(goTo(viewer, "3:12"), "Game 1 ends at 0:35.000.");
  assert.match(goTo(viewer, "soon"), /^Write a time/);
  assert.equal(viewer.time, 30_050);
});

test("times are read as people write them, and nothing is guessed", () => {
  assert.deepEqual(["83.5", "1:23.5", "1:02:03", "0"].map(parseTime), [83_500, 83_500, 3_723_000, 0]);
  for (const text of ["1,05", "1:5", "1:75", "-1", "", "1:", "1e3"]) assert.ok(Number.isNaN(parseTime(text)), text);
});
