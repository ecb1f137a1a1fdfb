// How the news of a running match has been arriving, and so how far behind its last frame it is best played.

/** In a cluster, frames with no delay arrive about this far apart. A longer wait was an outage. */
const longestCushion = 14_000;
/** News that is this much overdue means that the service hangs. */
const patience = 4000;

export class Feed {
  /** When news last came, or undefined before the first. */
  heard = /** @type {number | undefined} */ (undefined);
  /** When the match's first frame comes due. */
  due = 0;
  /** Why the last request failed, or "". */
  failure = "";
  /** The longest recent wait for new frames. Playing that far behind the last one keeps the picture moving. */
  cushion = 1200;

  #pause = 0;
  #grew = Number.NEGATIVE_INFINITY;

  /**
   * @param {{pauseMs: number, dueInMs?: number}} news
   * @param {number} growth how much play it had
   * @param {number} now
   */
  take({ pauseMs, dueInMs = 0 }, growth, now) {
    const wait = now - this.#grew;
    if (growth && !this.failure && wait <= longestCushion) this.cushion = Math.max(Math.min(wait, growth), this.cushion * 0.97);
    if (growth) this.#grew = now;
    this.cushion = Math.max(this.cushion, pauseMs);
    this.heard = now;
    this.due = now + dueInMs;
    this.failure = "";
    this.#pause = pauseMs;
  }

  /** Leaves a wait that the page caused itself, by sleeping, out of the cushion. */
  forgetWait() {
    this.#grew = Number.NEGATIVE_INFINITY;
  }

  /**
   * Where a recording that ends at a time is best played from now.
   * @param {number} end
   * @param {number} now
   */
  edge(end, now) {
    const margin = 250;
    return Math.max(end - Math.max(this.cushion + margin - (now - this.#grew), 0), 0);
  }

  /** @param {number} now */
  isOverdue(now) {
    return this.heard !== undefined && now - this.heard > this.#pause + patience;
  }
}
