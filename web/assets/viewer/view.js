// The viewer on the screen: the map with what lies over it, the players beside it and the controls below.

import { signal } from "../caller.js";
import { Component, createRef, h } from "../render.js";
import { clock } from "../text.js";
import { buttons, cameraButtons } from "./controls.js";
import { feeds, Roster, scoreLine } from "./hud.js";
import { listenToKeys } from "./keys.js";
import { memo } from "./memo.js";
import { Picture } from "./picture.js";
import { absenceOf } from "./status.js";
import { timeline } from "./timeline.js";

/** @import { Viewer } from "./machine.js" */
/** @import { Status } from "./status.js" */

/** The states in which the picture is what the user came for, so that their words stay out of its way. */
const quietStates = ["paused", "behind", "live", "playing"];

/** @typedef {{viewer: Viewer, status: Status, verdict: string}} Props */

/** @extends {Component<Props>} */
export class View extends Component {
  #element = createRef();
  #parts = {
    viewer: this.props.viewer,
    picture: new Picture(this.props.viewer),
    toggleFullScreen: () => {
      if (document.fullscreenElement) void document.exitFullscreen();
      else if (document.fullscreenEnabled) void this.#element.current?.requestFullscreen();
    },
  };

  componentDidMount() {
    listenToKeys(this.#parts, signal);
  }

  render() {
    const [{ viewer, status }, { picture }] = [this.props, this.#parts];
    picture.paint();
    const [{ recording, time, playing }, { frame }] = [viewer, picture];
    const live = status.state === "live";
    return h(
      "section",
      {
        class: "viewer",
        "aria-label": viewer.running ? "Live view" : "Replay",
        "data-state": status.state,
        tabIndex: -1,
        ref: this.#element,
      },
      h(
        "div",
        { class: "stage" },
        h("canvas", { role: "img", "aria-label": "The match from above", ref: picture.attach }),
        frame && scoreLine(viewer, frame),
        frame && recording && feeds(recording.events, playing ? time : frame.t),
        memo([], () => cameraButtons(this.#parts)),
        this.#words(),
      ),
      memo([frame?.t, recording?.stats, viewer.followedSlot, playing], () =>
        h(Roster, { viewer, frame, choose: picture.choose }),
      ),
      h(
        "div",
        { class: "controls" },
        recording && timeline(viewer, recording),
        h("span", { class: "time" }, `${clock(time)} / ${clock(recording?.end ?? 0)}`),
        memo([playing, live, viewer.running, viewer.speed], () => buttons(this.#parts, live)),
      ),
    );
  }

  #words() {
    const { viewer, status, verdict } = this.props;
    const quiet = quietStates.includes(status.state) || (status.state === "gap" && !this.#gapEnd());
    const words = status.state === "over" && !viewer.next ? `${status.words} ${verdict}` : status.words;
    return [
      h("div", { class: quiet ? "status quiet" : "status" }, h("p", { role: "status" }, words), this.#offer()),
      h("p", { class: "told", role: "status" }, viewer.note || absenceOf(viewer)),
    ];
  }

  /** The first frame after the gap that the picture is in, if it is in one. */
  #gapEnd() {
    const { frames, frame, recording } = this.props.viewer;
    return frame && recording?.gaps.some(({ t }) => t === frame.t) ? frames.find(({ t }) => t > frame.t) : undefined;
  }

  /** The way on from a state that needs one. */
  #offer() {
    const { viewer, status } = this.props;
    const offer = (/** @type {string} */ words, /** @type {() => void} */ onClick) =>
      h("button", { type: "button", onClick }, words);
    const after = status.state === "gap" && this.#gapEnd();
    if (after) return offer("Skip the gap", () => viewer.seek(after.t));
    if (status.state !== "over" || viewer.playing) return null;
    return offer(viewer.next ? "Play the next map" : "Watch from the start", () => viewer.toggle());
  }
}
