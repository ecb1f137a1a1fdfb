// Fills the page that the address names, and empties it when its caller is gone.

import { onCallerChange, refused, sameCaller, signal, signOut, watchCaller, whoAmI } from "./caller.js";
import { root } from "./http.js";
import { loadAgain, SignIn } from "./pages/signin.js";
import { h, render } from "./render.js";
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
const path = location.pathname.slice(underRoot ? root.length : 1);
const matchId = /^matches\/([^/]+)$/.exec(path)?.[1];

/**
 * Fetches the code of this page alone.
 * @returns {Promise<((container: HTMLElement, caller: Caller) => unknown) | undefined>}
 */
async function loadPage() {
  if (path === "") return (await import("./pages/matches.js")).showMatches;
  if (path === "totals") return (await import("./pages/totals.js")).showTotals;
  if (path === "servers") return (await import("./pages/servers.js")).showServers;
  if (!matchId) return undefined;
  const { showMatch } = await import("./pages/match.js");
  return (container, caller) => showMatch(container, caller, decodeURIComponent(matchId));
}

/** @type {Caller | undefined} */
let filledFor;
/** Whether the browser is going to another page, which loading this one again would undo. */
let leaving = false;

/** @param {Children} notice */
const tell = (notice) => render(notice, notices);

/**
 * @param {string} title
 * @param {string} words
 * @param {string} site
 */
function deadEnd(title, words, site) {
  document.title = `${title} · mvd`;
  const way = h("a", { href: site }, "All matches");
  tell(h("section", { class: "panel welcome" }, h("h1", {}, title), h("p", { class: "muted" }, words), way));
}

/** @param {Caller} caller */
function navigation(caller) {
  const link = (/** @type {string} */ to, /** @type {string} */ name) =>
    h("a", { href: root + to, "aria-current": (matchId ? "" : path) === to ? "page" : undefined }, name);
  const signIn = () => {
    const query = new URLSearchParams(location.search); // as it is at the click, with the latest search
    query.set("sign-in", "");
    location.assign(`${caller.site}${path}?${query}`);
  };
  return [
    caller.reads && !caller.guest && [link("", "Matches"), link("totals", "Totals")],
    caller.seesAll && link("servers", "Servers"),
    h("span", { class: "who" }, caller.guest ? "Guest" : caller.name),
    caller.name
      ? h("button", { type: "button", onClick: () => signOut().catch((error) => tell(failure(error))) }, "Sign out")
      : caller.reads && !caller.open && h("button", { type: "button", onClick: signIn }, "Sign in"),
  ];
}

const linkIsGone = () =>
  deadEnd("This link no longer works", "Ask the league for a new one, or sign in.", filledFor?.site ?? root);

async function show() {
  const [caller, page] = await Promise.all([whoAmI(), loadPage()]);
  if (signal.aborted) return;
  if (!caller) return linkIsGone();
  filledFor = caller;
  watchCaller(caller);
  render(navigation(caller), nav);
  if (!page) return deadEnd("There is no such page", "Check the address.", caller.site);
  if (path === "servers" && !caller.seesAll)
    return tell(h(SignIn, { why: "The servers are shown to admins and referees only." }));
  if (!caller.reads || new URLSearchParams(location.search).has("sign-in")) return tell(h(SignIn, {}));
  await page(content, caller);
  if (scrollY === 0) scrollTo(0, history.state?.scrollY ?? 0);
}

/** Empties the page at once. Then it loads it again, unless its caller has lost the right to it. */
async function startOver() {
  content.remove();
  render(null, content);
  render(null, nav);
  tell(null);
  document.title = "mvd";
  if (leaving) return;
  try {
    const caller = await whoAmI();
    if (leaving) return;
    if (!caller) return linkIsGone();
    const same = !filledFor || sameCaller(caller, filledFor);
    if (same ? !refused : caller.name) return loadAgain();
    tell(h(SignIn, { why: "You are signed out.", optional: caller.reads && path !== "servers" }));
  } catch (error) {
    tell(failure(error));
    setTimeout(startOver, 3000);
  }
}

// The browser cannot bring back the place on a page that is empty when it returns to it.
addEventListener("scrollend", () => content.isConnected && history.replaceState({ scrollY }, ""));
addEventListener("pagehide", () => {
  leaving = true;
});
addEventListener("pageshow", () => {
  leaving = false;
});
onCallerChange(startOver);
show().catch((error) => signal.aborted || tell([failure(error), h("p", {}, h("a", { href: root }, "All matches"))]));
