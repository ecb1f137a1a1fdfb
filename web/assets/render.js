// Preact's core. A page describes what it shows with h, and render changes only what differs, so scroll, focus and
// clicks outlive a refresh. A string only ever becomes a text node or an attribute's value, never markup.
// In `@extends {Component<Props, State>}`, name the two types: tsc refuses ones that are written in place.

export { Component, createRef, Fragment, h, render } from "./vendor/preact.js";

/** @typedef {import("./vendor/preact.js").ComponentChildren} Children */
