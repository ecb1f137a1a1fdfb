import { root } from "../api.js";
import { h } from "../dom.js";

/** @import { Match } from "../api.js" */

/**
 * Each label leads to the matches that share it.
 * @param {Match} match
 */
export function labelLinks(match) {
  return Object.entries(match.labels).map(([key, value]) =>
    h("a", { class: "chip", href: `${root}?${new URLSearchParams({ label: `${key}=${value}` })}` }, h("span", {}, key), value),
  );
}
