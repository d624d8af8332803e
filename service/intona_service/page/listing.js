// A list that the service gives a page at a time, newest first. Its address holds the cursor.

import { amended, here } from "./address.js";
import { h } from "./dom.js";

export const LIST_PAGE = 50;

export function entry({ href, title, about, aside }) {
  const link = h("a", { href, dir: "auto", "data-key": href }, title);
  const text = h("div", {}, link, h("p", { class: "muted small" }, about.filter(Boolean).join(" · ")));
  return h("li", {}, text, h("div", { class: "row" }, aside));
}

/** `cursor` is that of the next page, if there is one. */
export function pageLinks(cursor) {
  const link = (label, to) => h("a", { class: "button small", href: amended({ cursor: to }) }, label);
  const links = [here().query.has("cursor") && link("Newest", null), cursor && link("Older", cursor)];
  return h("div", { class: "row end" }, links);
}

export const listing = (entries, cursor) => [
  entries.length > 0 && h("ul", { class: "card entries" }, entries),
  pageLinks(cursor),
];

/** Links to an entry's `neighbours`, if it has any. */
export function stepLinks(neighbours, noun) {
  const link = (word, href) => href && h("a", { class: "button quiet", href }, `${word} ${noun}`);
  return [link("Previous", neighbours?.previous), link("Next", neighbours?.next)];
}
