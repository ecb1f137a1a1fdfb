// Fills the page that the address names, and empties it when its caller is gone.

import { onCallerChange, sameCaller, signal, signOut, watchCaller, whoAmI } from "./caller.js";
import { root } from "./http.js";
import { showMatch } from "./pages/match.js";
import { showMatches } from "./pages/matches.js";
import { showServers } from "./pages/servers.js";
import { SignIn } from "./pages/signin.js";
import { Fragment, h, render } from "./render.js";
import { failure } from "./widgets.js";

/** @import { Caller } from "./caller.js" */
/** @import { Children } from "./render.js" */

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const nav = /** @type {HTMLElement} */ (document.querySelector("nav"));
/** Has all that was fetched for the caller. It leaves the document when the page ends, so no late answer can show. */
const content = document.createElement("div");
/** Has what stands above the content, or in its place. */
const notices = document.createElement("div");
main.replaceChildren(notices, content);

// The service also answers without the path that a proxy puts it under.
const underRoot = `${location.pathname}/`.startsWith(root);
const [section, id] = location.pathname.slice(underRoot ? root.length : 1).split("/");

/** @type {Caller | undefined} */
let filledFor;

/** @param {Children} notice */
const tell = (notice) => render(notice, notices);

/** @param {Caller} caller */
function navigation(caller) {
  const link = (/** @type {string} */ path, /** @type {string} */ name) =>
    h("a", { href: root + path, "aria-current": (section === "matches" ? "" : section) === path ? "page" : undefined }, name);
  const signIn = () => {
    const query = new URLSearchParams(location.search); // as it is at the click, with the latest search
    query.set("sign-in", "");
    location.search = `${query}`;
  };
  return [
    caller.reads && link("", "Matches"),
    caller.staff && link("servers", "Servers"),
    h("span", { class: "who" }, caller.name),
    caller.name
      ? h("button", { type: "button", onClick: () => signOut().catch((error) => tell(failure(error))) }, "Sign out")
      : caller.reads && !caller.open && h("button", { type: "button", onClick: signIn }, "Sign in"),
  ];
}

/** @param {unknown} error */
function fail(error) {
  if (!signal.aborted) tell(h(Fragment, {}, failure(error), h("p", {}, h("a", { href: root }, "All matches"))));
}

async function show() {
  const caller = await whoAmI();
  if (signal.aborted) return;
  filledFor = caller;
  watchCaller(caller);
  render(navigation(caller), nav);
  if (section === "servers" && !caller.staff) return tell(h(SignIn, { why: "The servers are shown to admins and bots only." }));
  if (!caller.reads || new URLSearchParams(location.search).has("sign-in")) return tell(h(SignIn, {}));
  if (section === "servers") return showServers(content, caller);
  if (id) return showMatch(content, caller, decodeURIComponent(id));
  return showMatches(content, caller);
}

/** Empties the page at once. Then it loads it again, unless its caller was signed in and nobody is any longer. */
async function startOver() {
  content.remove();
  render(null, content);
  render(null, nav);
  tell(null);
  document.title = "mvd";
  if (leaving) return;
  const caller = await whoAmI().catch(() => undefined);
  if (leaving) return;
  if (caller && (caller.name || !filledFor || sameCaller(caller, filledFor))) return location.reload();
  tell(h(SignIn, { why: "You are signed out.", optional: caller?.reads && section !== "servers" }));
}

/** Whether the browser is going to another page, which loading this one again would undo. */
let leaving = false;
addEventListener("pagehide", () => (leaving = true));
addEventListener("pageshow", () => (leaving = false));
onCallerChange(startOver);
show().catch(fail);
