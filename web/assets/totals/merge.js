// How an admin says that several names are one person, and takes that back.

import { Ask } from "../actions.js";
import { send } from "../api.js";
import { h } from "../render.js";

/** @import { Outcome } from "../actions.js" */
/** @import { Children } from "../render.js" */

/** @typedef {{name: string, otherNames: string[]}} Person */

export class Merging {
  /**
   * The names that are ticked. They stay so through searches, since two names may have no match in common.
   * @type {Set<string>}
   */
  #ticked = new Set();
  /** @type {"merge" | {split: string, from: string} | undefined} */
  #question;
  #page;

  /** @param {{draw: () => void, refresh: () => unknown, report: (outcome: Outcome) => void}} page */
  constructor(page) {
    this.#page = page;
  }

  /** @param {"merge" | {split: string, from: string} | undefined} question */
  #ask(question) {
    this.#question = question;
    this.#page.draw();
  }

  /**
   * @param {string} name
   * @param {Children} label
   */
  tick(name, label) {
    const onChange = () => {
      if (!this.#ticked.delete(name)) this.#ticked.add(name);
      this.#page.draw();
    };
    return h("label", { class: "check" }, h("input", { type: "checkbox", checked: this.#ticked.has(name), onChange }), label);
  }

  /** Floats above the page while a name is ticked. */
  offer() {
    if (this.#ticked.size === 0) return null;
    const clear = () => {
      this.#ticked.clear();
      this.#page.draw();
    };
    const [only] = this.#ticked;
    return h(
      "p",
      { class: "toast warning" },
      this.#ticked.size === 1
        ? h("span", {}, "Tick another name of ", h("bdi", {}, only), ".")
        : h(
            "button",
            { type: "button", class: "primary", onClick: () => this.#ask("merge") },
            `Merge ${this.#ticked.size} names…`,
          ),
      h("button", { type: "button", onClick: clear }, "Clear"),
    );
  }

  /** @param {Person[]} people */
  list(people) {
    const line = (/** @type {Person} */ { name: from, otherNames }) =>
      h(
        "li",
        { key: from },
        h("bdi", {}, h("b", {}, from)),
        h("span", { class: "muted" }, "is also"),
        otherNames.map((split) =>
          h(
            "button",
            { type: "button", "aria-label": `Separate ${split}`, onClick: () => this.#ask({ split, from }) },
            h("bdi", {}, split),
            "×",
          ),
        ),
      );
    return [
      h("header", {}, h("h2", {}, "Merged names")),
      h("ul", { class: "merged" }, people.map(line)),
      h("p", { class: "muted footnote" }, "If someone has played under several names, tick them above to count them as one."),
    ];
  }

  dialog() {
    const question = this.#question;
    if (!question) return null;
    const common = { onClose: () => this.#ask(undefined), report: this.#page.report };
    if (question !== "merge") {
      const action = () => this.#change("split", { name: question.split }, `${question.split} counts alone again.`);
      const title = `Separate ${question.split} from ${question.from}?`;
      return h(Ask, { ...common, title, verb: "Separate", doing: "Separating…", action });
    }
    const names = [...this.#ticked];
    const action = (/** @type {FormData} */ form) => {
      const name = String(form.get("name"));
      const otherNames = names.filter((other) => other !== name);
      return this.#change("merge", { name, otherNames }, `Totals count ${otherNames.join(", ")} as ${name}.`);
    };
    const option = (/** @type {string} */ value, /** @type {number} */ i) =>
      h(
        "label",
        { class: "check" },
        h("input", { type: "radio", name: "name", value, defaultChecked: i === 0 }),
        h("bdi", {}, value),
      );
    return h(
      Ask,
      { ...common, title: "Count these as one person?", verb: "Merge", doing: "Merging…", action },
      h("fieldset", {}, h("legend", { class: "muted" }, "The name that all totals show"), names.map(option)),
    );
  }

  /**
   * @param {string} verb
   * @param {object} body
   * @param {string} words
   */
  async #change(verb, body, words) {
    await send("POST", `v1/names:${verb}`, body);
    this.#ticked.clear();
    this.#page.report({ words });
    this.#page.refresh();
  }
}
