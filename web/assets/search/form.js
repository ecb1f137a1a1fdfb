// The search box, its choices and the filters. The list and the totals share it.

import { matchPath, root } from "../api.js";
import { Component, h } from "../render.js";
import { coloredName, field, select } from "../widgets.js";
import { address, stateChoices, withQuery } from "./address.js";
import { choicesFor } from "./choices.js";

/** @import { Match } from "../api.js" */
/** @import { Choice } from "./choices.js" */

/** @typedef {{matches: Match[], onSearch: () => void}} Props */
/** @typedef {{text: string, offering: boolean, active?: Choice | undefined, unfolded: boolean}} State */
/** @typedef {Event & {currentTarget: HTMLInputElement}} FieldEvent */

const typingPause = 200;

/** The filters that are shown as chips. */
const chipNames = new Map(Object.entries({ player: "Player", map: "Map", server: "Server", label: "Label" }));

/**
 * @param {Choice} a
 * @param {Choice | undefined} b
 */
const same = (a, b) => a.kind === b?.kind && a.name === b.name;

/** @extends {Component<Props, State>} */
export class SearchForm extends Component {
  #timer = 0;
  /** Whether the history's present entry is a search that the user has finished, has begun, or is rubbing out. */
  #entry = "finished";

  /** @param {Props} props */
  constructor(props) {
    super(props);
    const query = address();
    /** @type {State} */
    this.state = {
      text: query.get("q") ?? "",
      offering: false,
      unfolded: ["state", "since", "until"].some((name) => query.has(name)),
    };
  }

  componentDidMount() {
    addEventListener("popstate", this.#followAddress);
  }

  componentWillUnmount() {
    clearTimeout(this.#timer);
    removeEventListener("popstate", this.#followAddress);
  }

  #followAddress = () => {
    clearTimeout(this.#timer);
    this.#entry = "finished";
    this.setState({ text: address().get("q") ?? "", offering: false });
    this.props.onSearch();
  };

  /**
   * Changes the address. Each search gets an entry in the history, but not each letter of it.
   * @param {string} text for the search box
   * @param {"finished" | "begun"} stage
   * @param {(query: URLSearchParams) => void} [edit] changes the other filters
   */
  #search(text, stage, edit) {
    clearTimeout(this.#timer);
    const [query, before] = [address(), address().get("q") ?? ""];
    text.trim() ? query.set("q", text) : query.delete("q");
    edit?.(query);
    const goesOn = this.#entry === "rubbing out" || (this.#entry === "begun" && (text.startsWith(before) || Boolean(edit)));
    if (`${query}` !== `${address()}`) {
      query.delete("page");
      history[goesOn ? "replaceState" : "pushState"](null, "", withQuery(location.pathname, query));
      this.#entry = before.startsWith(text) ? "rubbing out" : "begun";
      this.props.onSearch();
    }
    if (stage === "begun") return;
    this.#entry = "finished";
    this.setState({ text, offering: false, active: undefined });
  }

  /** @param {FieldEvent} event */
  #typed({ currentTarget: { value } }) {
    this.setState({ text: value, offering: true, active: undefined });
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#search(value, "begun"), typingPause);
  }

  #left() {
    this.#search(this.state.text, "finished");
  }

  /** @param {(query: URLSearchParams) => void} edit */
  #filter(edit) {
    this.#search(this.state.text, "finished", edit);
  }

  /** @param {Choice} choice */
  #choose({ kind, name }) {
    if (kind === "Match") location.assign(root + matchPath(name));
    else if (kind === "Team") this.#search(`"${name.replaceAll('"', '" "')}"`, "finished", () => {});
    else this.#search("", "finished", (query) => query.set(kind.toLowerCase(), name));
  }

  /**
   * @param {KeyboardEvent} event
   * @param {Choice[]} choices
   */
  #pressed(event, choices) {
    const { offering, active, text } = this.state;
    const at = offering ? choices.findIndex((choice) => same(choice, active)) : -1;
    const chosen = choices[at];
    if (event.isComposing) return;
    if (event.key === "ArrowDown") this.setState({ offering: true, active: choices[at + 1] });
    else if (event.key === "ArrowUp") this.setState({ offering: true, active: choices[(at < 0 ? choices.length : at) - 1] });
    else if (event.key === "Escape" && offering && choices.length > 0) this.setState({ offering: false });
    else if (event.key === "Enter") chosen ? this.#choose(chosen) : this.#search(text, "finished");
    else return;
    event.preventDefault();
  }

  #box() {
    const { text, offering, active } = this.state;
    const choices = choicesFor(text, this.props.matches);
    const shown = offering && choices.length > 0;
    const option = (/** @type {Choice} */ choice) =>
      h(
        "li",
        {
          key: `${choice.kind} ${choice.name}`,
          id: same(choice, active) ? "active-choice" : undefined,
          role: "option",
          "aria-selected": same(choice, active),
          onClick: () => this.#choose(choice),
        },
        coloredName(choice.name),
        h("small", {}, choice.kind),
      );
    return h(
      "div",
      { class: "box" },
      h("input", {
        type: "search",
        name: "q",
        value: text,
        placeholder: "Player, team, map, server or match",
        autocomplete: "off",
        autocapitalize: "off",
        spellcheck: false,
        role: "combobox",
        "aria-label": "Search",
        "aria-autocomplete": "list",
        "aria-controls": "choices",
        "aria-expanded": shown,
        "aria-activedescendant": shown && choices.some((choice) => same(choice, active)) ? "active-choice" : undefined,
        onInput: (/** @type {FieldEvent} */ event) => this.#typed(event),
        onKeyDown: (/** @type {KeyboardEvent} */ event) => this.#pressed(event, choices),
        onBlur: () => this.#left(),
      }),
      h(
        "ul",
        // The box keeps the focus, or the list would close before the click.
        {
          id: "choices",
          role: "listbox",
          "aria-label": "Choices",
          hidden: !shown,
          onMouseDown: (/** @type {Event} */ event) => event.preventDefault(),
        },
        shown && choices.map(option),
      ),
    );
  }

  /** @param {URLSearchParams} query */
  #fields(query) {
    const control = (/** @type {string} */ name) => ({
      name,
      value: query.get(name) ?? "",
      onChange: (/** @type {FieldEvent} */ { currentTarget: { value } }) =>
        this.#filter((next) => (value ? next.set(name, value) : next.delete(name))),
    });
    const addLabel = (/** @type {FieldEvent} */ { currentTarget: input }) => {
      const label = input.value.trim();
      input.value = "";
      if (label) this.#filter((next) => next.has("label", label) || next.append("label", label));
    };
    /** @type {[string, string][]} */
    const states = Object.entries(stateChoices).map(([value, { name }]) => [value, name]);
    return h(
      "div",
      { class: "filters", hidden: !this.state.unfolded },
      field(
        "Add a label",
        h("input", { name: "label", placeholder: "season=3", autocomplete: "off", autocapitalize: "off", onChange: addLabel }),
      ),
      field("State", select(control("state"), [["", "Any"], ...states])),
      field("From", h(Day, control("since"))),
      field("To", h(Day, control("until"))),
    );
  }

  /** @param {URLSearchParams} query */
  #chips(query) {
    const chip = (/** @type {[string, string]} */ [name, value]) =>
      h(
        "button",
        {
          type: "button",
          class: "chip",
          title: "Remove this filter",
          onClick: () => this.#filter((next) => next.delete(name, value)),
        },
        h("span", {}, chipNames.get(name)),
        h("bdi", {}, value),
        h("span", { "aria-hidden": true }, "×"),
      );
    return h("div", { class: "chips" }, [...query].filter(([name, value]) => chipNames.has(name) && value).map(chip));
  }

  render() {
    const [query, { unfolded }] = [address(), this.state];
    return h(
      "div",
      { class: "search", role: "search" },
      this.#box(),
      h(
        "button",
        { type: "button", "aria-expanded": unfolded, onClick: () => this.setState({ unfolded: !unfolded }) },
        "Filters",
      ),
      this.#fields(query),
      this.#chips(query),
    );
  }
}

/** @typedef {{name: string, value: string, onChange: (event: FieldEvent) => void}} DayProps */

/**
 * A field for a date, which a refresh leaves alone while it is half typed.
 * @extends {Component<DayProps, {}>}
 */
class Day extends Component {
  /** @param {DayProps} next */
  shouldComponentUpdate(next) {
    return next.value !== this.props.value;
  }

  render() {
    // The field tells of the years 2, 20 and 203 on the way to 2030.
    const onChange = (/** @type {FieldEvent} */ event) => event.currentTarget.value.startsWith("0") || this.props.onChange(event);
    return h("input", { ...this.props, type: "date", max: "9999-12-31", onChange });
  }
}
