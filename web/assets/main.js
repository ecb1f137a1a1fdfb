// Fills the page that the address names.

import { get, root, send } from "./api.js";
import { failure, fill, h } from "./dom.js";
import { showMatch } from "./pages/match.js";
import { showMatches } from "./pages/matches.js";
import { showServers } from "./pages/servers.js";
import { showSignIn } from "./pages/signin.js";

/** @import { Caller } from "./api.js" */

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
// The service also answers without the path that a proxy puts it under.
const underRoot = `${location.pathname}/`.startsWith(root);
const [section, id] = location.pathname.slice(underRoot ? root.length : 1).split("/");

/** @param {Caller} caller */
function navigation(caller) {
  const link = (/** @type {string} */ path, /** @type {string} */ name) =>
    h("a", { href: root + path, "aria-current": (section === "servers") === (path === "servers") && "page" }, name);
  const signOut = () =>
    send("DELETE", "viewer/session", {}).then(
      () => location.reload(),
      (error) => main.prepend(failure(error)),
    );
  const signIn = new URL(location.href);
  signIn.searchParams.set("sign-in", "");
  return [
    caller.reads && link("", "Matches"),
    caller.staff && link("servers", "Servers"),
    h("span", { class: "who" }, caller.name),
    caller.name
      ? h("button", { type: "button", click: signOut }, "Sign out")
      : caller.reads && !caller.open && h("a", { class: "button", href: signIn.href }, "Sign in"),
  ];
}

async function show() {
  /** @type {Caller} */
  const caller = await get("viewer/session");
  fill(/** @type {Element} */ (document.querySelector("nav")), navigation(caller));
  const barred = !caller.reads || (section === "servers" && !caller.staff);
  if (barred || new URLSearchParams(location.search).has("sign-in")) return showSignIn(main, section === "servers");
  if (section === "servers") return showServers(main, caller);
  if (id) return showMatch(main, caller, decodeURIComponent(id));
  return showMatches(main, caller);
}

show().catch((error) => fill(main, failure(error), h("p", {}, h("a", { href: root }, "All matches"))));
