// The parts of a view that share one place, and settings that live in the address.

import { amendQuery } from "./address.js";
import { h } from "./dom.js";
import { button, textInput } from "./widgets.js";

/** `{settings, onSettings}` for tables, and `set(changes)`, which also calls `draw` with them. */
export function addressSettings(query, draw) {
  const settings = Object.fromEntries(query);
  function set(changes) {
    Object.assign(settings, changes);
    amendQuery(changes);
    draw(changes);
  }
  return { settings, onSettings: amendQuery, set };
}

const ANOTHER_TABLE = { sort: null, descending: null, page: 0, cursor: null, learner: null };

/** `choices` are [name, label] pairs. The first is the default, and has the name null. */
export function tabs(choices, { settings, set }) {
  const chosen = choices.some(([name]) => name === settings.show) ? settings.show : null;
  const tab = ([show, label]) =>
    button(label, () => set({ show, ...ANOTHER_TABLE }), {
      "aria-pressed": String(show === chosen),
      "data-key": `tab ${show}`,
    });
  return h("div", { class: "tabs", role: "group", "aria-label": "Show" }, choices.map(tab));
}

export function searchBox(label, { settings, set }) {
  const attributes = { type: "search", maxlength: 200, placeholder: label, "aria-label": label };
  return textInput(settings.find, (find) => set({ find, page: 0, cursor: null }), attributes);
}
