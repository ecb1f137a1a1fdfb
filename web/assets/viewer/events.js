import { h } from "../dom.js";
import { coloredName } from "../text.js";
import { colorOf } from "./looks.js";

/** @import { GameEvent, Seat } from "./scene.js" */

/** @param {Seat} seat */
const who = (seat) => h("span", { class: "dotted", "--color": colorOf(seat) }, coloredName(seat.name));

/**
 * Words a kill, a flag's fate or a line of chat.
 * @param {GameEvent} event
 */
export function eventLine({ kind, by, victim, text, detail = "" }) {
  const line = h("span", { class: `event ${kind}` });
  if (kind === "kill") {
    line.append(by && by.slot !== victim?.slot ? who(by) : "", h("small", {}, text), victim ? who(victim) : "");
  } else if (kind === "flag") {
    line.append(
      by ? who(by) : "",
      h("span", { class: detail }, by ? `${text} the ${detail} flag`.replace("taken", "took") : `The ${detail} flag is back`),
    );
  } else {
    const secret = detail !== "public" && detail !== "server";
    line.append(secret ? h("span", { class: "badge warning" }, detail) : "", by ? who(by) : "", h("bdi", {}, text));
  }
  return line;
}
