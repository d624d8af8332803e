// A list that the service gives a page at a time, newest first. Its address holds the cursor.

import { h } from "./dom.js";

export const LIST_PAGE = 50;

export function entry({ href, title, about, aside }) {
  const link = h("a", { href, dir: "auto", "data-key": href }, title);
  const text = h("div", {}, link, h("p", { class: "muted small" }, about.filter(Boolean).join(" · ")));
  return h("li", {}, text, h("div", { class: "row" }, aside));
}

export function listing(entries, { address, query, cursor }) {
  const link = (label, href) => h("a", { class: "button small", href }, label);
  return [
    entries.length > 0 && h("ul", { class: "card entries" }, entries),
    h(
      "div",
      { class: "row end" },
      query.has("cursor") && link("Newest", address),
      cursor && link("Older", `${address}?cursor=${cursor}`),
    ),
  ];
}
