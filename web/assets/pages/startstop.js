// Starting and stopping a match on a server, and saying what came of it.

import { Ask } from "../actions.js";
import { get, matchPath, nextLook, Refusal, root, send } from "../api.js";
import { h } from "../render.js";
import { isLive, wordsOf } from "../text.js";
import { field } from "../widgets.js";

/** @import { Outcome } from "../actions.js" */
/** @import { Match, Server } from "../api.js" */

/** The API's code for a name that is in use. */
const alreadyExists = 6;
const taken = "That name is taken. Choose another.";

/**
 * What a match's state means to someone who has just started or stopped it.
 * @param {Match} match
 * @returns {Outcome}
 */
function outcomeOf(match) {
  const link = h("a", { href: root + matchPath(match.matchId) }, match.matchId);
  const state = wordsOf(match.state);
  if (state === "pending") return { words: ["Started ", link, `. It is recorded as soon as ${match.serverId} sends play.`] };
  if (state === "recording") return { words: ["Recording ", link, ` on ${match.serverId}.`] };
  if (wordsOf(match.endReason) === "discarded") return { words: `Discarded ${match.matchId}. Nothing of it is kept.` };
  if (state === "finalizing")
    return { words: ["Stopped ", link, `. It is stored once ${match.serverId} has sent all of its play.`] };
  if (state === "stored") return { words: [link, " is stored."] };
  if (state === "failed") return { words: [link, ` could not be stored: ${match.lastError}.`], bad: true };
  const why = wordsOf(match.endReason) === "too few humans" ? "too few people played" : "no play was recorded";
  return { words: ["Stopped ", link, `. Nothing is kept, since ${why}.`], bad: true };
}

export class Controls {
  /** @type {Outcome | undefined} */
  outcome;
  /**
   * The server as it was at the click, so that a refresh cannot turn the question to another match.
   * @type {{server: Server, discard?: boolean} | undefined}
   */
  #question;
  #draw;
  #refresh;

  /**
   * @param {() => void} draw renders the page
   * @param {() => unknown} refresh loads the servers again
   */
  constructor(draw, refresh) {
    this.#draw = draw;
    this.#refresh = refresh;
  }

  /** @param {Outcome | undefined} outcome */
  report(outcome) {
    this.outcome = outcome;
    this.#draw();
  }

  /** @param {{server: Server, discard?: boolean} | undefined} question */
  #ask(question) {
    this.#question = question;
    this.#draw();
  }

  /** @param {Server} server */
  button(server) {
    const verb = server.matchId ? "Stop" : "Start";
    const label = server.matchId ? `Stop ${server.matchId}` : `Start a match on ${server.serverId}`;
    return h(
      "button",
      { type: "button", id: `record ${server.serverId}`, "aria-label": label, onClick: () => this.#ask({ server }) },
      verb,
    );
  }

  dialog() {
    if (!this.#question) return null;
    const { server, discard } = this.#question;
    const common = { key: this.#question, onClose: () => this.#ask(undefined), report: this.report.bind(this) };
    if (!server.matchId) {
      const name = h("input", {
        name: "match",
        maxLength: 128,
        placeholder: "Made from the server and the time",
        autocomplete: "off",
        autofocus: true,
      });
      const action = (/** @type {FormData} */ form) => this.#start(server, String(form.get("match")).trim());
      return h(
        Ask,
        { ...common, title: `Record on ${server.serverId}`, verb: "Start", doing: "Starting…", action },
        field("Name of the match", name),
        !server.connected && h("p", { class: "muted" }, "This server is offline. The match will wait for it."),
      );
    }
    const action = () => this.#stop(server, discard);
    if (discard) {
      return h(
        Ask,
        {
          ...common,
          title: `Discard ${server.matchId}?`,
          verb: "Discard the recording",
          doing: "Discarding…",
          destroys: true,
          action,
        },
        h("p", { class: "muted" }, "The match stops, and what was recorded is deleted. This cannot be undone."),
      );
    }
    const aside = h(
      "button",
      { type: "button", class: "aside", onClick: () => this.#ask({ server, discard: true }) },
      "Discard…",
    );
    return h(
      Ask,
      { ...common, title: `Stop ${server.matchId}?`, verb: "Stop and store", doing: "Stopping…", action, aside },
      h("p", { class: "muted" }, "All that was played until now is kept."),
    );
  }

  /**
   * @param {Server} server
   * @param {string} matchId
   */
  async #start({ serverId }, matchId) {
    const response = await send("POST", "v1/matches", { serverId, matchId }).catch((error) => {
      throw error instanceof Refusal && error.code === alreadyExists ? new Error(taken) : error;
    });
    /** @type {Match} */
    const match = await response.json();
    // The API lets a bot repeat a start, and answers with the match of that name even if it is over.
    if (!isLive(match)) throw new Error(taken);
    this.#follow(match);
  }

  /**
   * @param {Server} server
   * @param {boolean} [discard]
   */
  async #stop({ matchId }, discard) {
    const response = await send("POST", `v1/${matchPath(matchId)}:stop`, { discard });
    this.#follow(await response.json());
  }

  /**
   * Reports on a match until it is recording or stored, or the message is gone.
   * @param {Match} match
   */
  async #follow(match) {
    this.#refresh();
    for (;;) {
      const outcome = outcomeOf(match);
      this.report(outcome);
      if (!["pending", "finalizing"].includes(wordsOf(match.state))) return;
      await nextLook(1000);
      match = await get(`v1/${matchPath(match.matchId)}`).catch(() => match); // the page tells of an outage
      if (this.outcome !== outcome) return;
    }
  }
}
