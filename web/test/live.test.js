import assert from "node:assert/strict";
import { test } from "node:test";
import { frameMs, Rig, Tape } from "./rig.js";

/** A viewer who has joined a match that is a minute old. */
const watching = () => new Rig([new Tape(1, 60_000)]).pass(3000);

/**
 * Lets time go by, and fails if the picture skips a frame.
 * @param {Rig} rig
 * @param {number} ms
 */
function passSmoothly(rig, ms) {
  let { recording, time } = rig.viewer;
  rig.pass(ms, () => {
    const now = rig.viewer;
    if (now.recording === recording) assert.ok(now.time >= time && now.time <= time + 2 * frameMs, `from ${time} to ${now.time}`);
    else assert.ok(now.time <= frameMs && recording.end - time <= 2 * frameMs, `from ${time} of ${recording.end} to ${now.time}`);
    ({ recording, time } = now);
  });
}

test("a viewer joins at the present, and stays just behind it", () => {
  const rig = watching();
  passSmoothly(rig, 60_000);
  assert.equal(rig.status, "live:");
  assert.ok(rig.tapes[0].end - rig.viewer.time < 1200);
});

test("a match that has not begun is waited for, and then counted down to", () => {
  const rig = new Rig([], { state: "PENDING" }).pass(1000);
  assert.equal(rig.status, "waiting: Waiting for the game server to begin the match.");
  Object.assign(rig, { state: "RECORDING", tapes: [new Tape(1, 0)], dueInMs: 90_000 });
  assert.match(rig.pass(1000).status, /^delayed: .* begins here in 1:29\.$/);
  assert.match(rig.pass(80_000).status, /begins here in 0:09\.$/);
  assert.equal(rig.pass(11_000).status, "live:");
});

test("live plays to the last frame, and is then the replay", () => {
  const rig = watching();
  Object.assign(rig, { state: "FINALIZING", serving: false });
  passSmoothly(rig, 3000);
  assert.match(rig.status, /^saving: The match has ended/);
  rig.tapes[0].end += 2000; // frames that the news never had
  rig.store();
  passSmoothly(rig, 4000);
  assert.equal(rig.status, "over: The match is over.");
  assert.equal(rig.viewer.frame.t, rig.tapes[0].end);
  rig.viewer.toggle();
  assert.equal(rig.pass(1000).status, "playing:");
  assert.ok(rig.viewer.time <= 1000);
});

test("live goes on to the next map", () => {
  const rig = watching();
  rig.tapes.push(new Tape(2, 0));
  passSmoothly(rig, 5000);
  assert.equal(rig.viewer.recording.number, 2);
  assert.equal(rig.status, "live:");
});

test("after a break it plays what it missed, through a map change and the match's end", () => {
  const rig = watching();
  rig.answering = false;
  rig.viewer.feed.failure = "The service cannot be reached.";
  passSmoothly(rig, 20_000);
  assert.match(rig.status, /^cut off: The service cannot be reached\. Trying again/);
  rig.tapes.push(new Tape(2, 10_000));
  rig.store();
  rig.answering = true;
  passSmoothly(rig, 35_000);
  assert.deepEqual([rig.viewer.recording.number, rig.viewer.time, rig.status], [2, 10_000, "over: The match is over."]);
});

test("after a break in a running match it says how far behind it is, until Live is pressed", () => {
  const rig = watching();
  rig.answering = false;
  assert.match(rig.pass(20_000).status, /^cut off: The service does not answer/);
  rig.answering = true;
  passSmoothly(rig, 5000);
  assert.match(rig.status, /^behind: 0:1\d behind live\.$/);
  rig.viewer.goLive();
  assert.equal(rig.pass(1000).status, "live:");
  assert.ok(rig.tapes[0].end - rig.viewer.time < 2000);
});

test("a tab that was hidden comes back to the present", () => {
  const rig = watching();
  rig.awake = false;
  rig.pass(60_000).tapes.push(new Tape(2, 30_000));
  rig.awake = true;
  assert.equal(rig.pass(1000).status, "live:");
  assert.ok(rig.viewer.recording.number === 2 && rig.viewer.time > 29_000);
});

test("a paused viewer holds, and says what happens", () => {
  const rig = watching();
  rig.viewer.toggle();
  const { frame, recording } = rig.viewer;
  const holds = () => assert.deepEqual([rig.viewer.recording, rig.viewer.frame?.t], [recording, frame.t]);
  assert.match(rig.pass(6000 * frameMs).status, /^paused: Paused, (4:59|5:00) behind live\.$/);
  holds();
  rig.tapes.push(new Tape(2, 0));
  assert.equal(rig.pass(1000, holds).status, "paused: Paused. The match has gone on to map2.");
  rig.store();
  assert.equal(rig.pass(1000, holds).status, "paused: Paused. The match has ended.");
});

test("a paused viewer can go back to before it joined, and catch up again", () => {
  const rig = watching();
  rig.viewer.toggle();
  rig.viewer.seek(0);
  assert.equal(rig.status, "loading: Loading…");
  assert.equal(rig.pass(100).viewer.frame.t, 0);
  rig.viewer.toggle();
  for (const _ of [2, 4, 8]) rig.viewer.changeSpeed(1);
  assert.equal(rig.pass(12_000).status, "live:");
  assert.equal(rig.viewer.speed, 1);
});

test("a silent game server is not called live, and its gap is not sat through twice", () => {
  const rig = watching();
  rig.serving = false;
  assert.equal(rig.pass(8000).status, "waiting: Waiting for the game server. It has sent no play for 0:08.");
  const [tape] = rig.tapes;
  tape.hole = [tape.end, tape.end + 20_000];
  tape.end += 20_000;
  rig.serving = true;
  assert.match(rig.pass(1000).status, /^gap: A gap\. 399 frames missing \(20\.0 s\)/);
  assert.equal(rig.pass(4000).status, "live:");
});

test("a match that is deleted or discarded says so", () => {
  const [deleted, discarded, continued] = [watching(), watching(), watching()];
  deleted.viewer.gone = true;
  assert.equal(deleted.status, "gone: This match has been deleted.");
  assert.deepEqual([deleted.viewer.running, deleted.viewer.wants()], [false, []]);
  Object.assign(discarded, { state: "CANCELLED", tapes: [] });
  assert.equal(discarded.pass(1000).status, "empty: Nothing was kept of this match.");
  Object.assign(continued, { state: "CANCELLED", tapes: [], continuedBy: ["m-2"] });
  assert.match(continued.pass(1000).status, /^empty: .* It goes on in the next part\.$/);
});
