// Events in words, for the feed and for the referee's list.

import { h } from "../render.js";
import { coloredName } from "../widgets.js";
import { colorOf, itemName } from "./looks.js";

/** @import { GameEvent, Seat } from "./scene.js" */

/** @param {Seat} seat */
export const nameWithDot = (seat) => h("span", { class: "dotted", style: { "--color": colorOf(seat) } }, coloredName(seat.name));

/** @param {GameEvent} event */
export const eventLine = (event) => h("span", { class: `event ${event.kind}` }, ...partsOf(event));

/** @param {GameEvent} event */
function partsOf({ kind, by, victim, text, detail = "", amount = 0 }) {
  const [who, whom] = [by && nameWithDot(by), victim && nameWithDot(victim)];
  switch (kind) {
    case "kill":
      return [by?.player !== victim?.player && who, h("small", {}, text), whom];
    case "hit":
      return [who, h("small", {}, text ? `${amount} by ${text}` : `${amount} damage`), whom];
    case "pickup":
      return [who, h("small", {}, `took ${itemName(text)}`)];
    case "flag":
      return [
        who,
        h("span", { class: detail }, by ? `${text} the ${detail} flag`.replace("taken", "took") : `The ${detail} flag is back`),
      ];
    default:
      return [
        detail !== "public" && detail !== "server" && h("span", { class: "badge warning" }, detail),
        who,
        h("bdi", {}, text),
      ];
  }
}
