// A table that sorts, and draws one page at a time however many rows it has.

import { fill, h } from "./dom.js";
import { button } from "./widgets.js";
import { naturally, number } from "./words.js";

const PAGE_SIZE = 50;
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

/** Items without a value come last in either direction. */
function sorted(items, value, isDescending) {
  const compare = (a, b) => (typeof a === "string" ? naturally(a, b) : a - b) * (isDescending ? -1 : 1);
  return items
    .map((item) => [value(item) ?? null, item])
    .sort(([a], [b]) => (a === null || b === null ? (a === null) - (b === null) : compare(a, b)))
    .map(([, item]) => item);
}

/** The part of `items` on a page counted from 0, and the controls that lead to the others. */
export function paged(items, wanted, { size, noun, onPage }) {
  const last = Math.max(0, Math.ceil(items.length / size) - 1);
  const page = Math.min(Math.max(Math.floor(wanted) || 0, 0), last);
  const shown = items.slice(page * size, (page + 1) * size);
  const step = (label, target) => {
    const isBeyond = target < 0 || target > last;
    const attributes = { "aria-label": `${label} ${noun}`, "aria-disabled": String(isBeyond) };
    const turn = () => isBeyond || onPage(target);
    return button(label, turn, { class: "small", "data-key": `${label} ${noun}`, ...attributes });
  };
  const range = `${number(page * size + 1)}–${number(page * size + shown.length)}`;
  const text = h("span", { class: "muted" }, `${range} of ${number(items.length)} ${noun}`);
  const pager =
    last > 0 && h("div", { class: "row end" }, text, step("Previous", page - 1), step("Next", page + 1));
  return { shown, pager };
}

function moveByArrow(event) {
  const cell = event.target.closest("td, th");
  if (!cell || event.target.matches("input, select") || !ARROWS[event.key] || event.altKey || event.metaKey)
    return;
  const [down, right] = ARROWS[event.key];
  const { rows } = event.currentTarget;
  let [row, column] = [cell.parentElement.rowIndex, cell.cellIndex];
  for (let next; (next = rows[(row += down)]?.cells[(column += right)]);) {
    const target = next.querySelector("a, button");
    if (target) {
      event.preventDefault();
      return target.focus();
    }
  }
}

/** Tab stops once in the body, at the link last visited; the arrows do the rest. */
function keepOneTabStop(table, stop) {
  const links = [...table.querySelectorAll("tbody :is(th > a, .mark)")];
  if (!links.includes(stop)) stop = links.find((link) => link.tabIndex === 0);
  for (const link of links) link.tabIndex = link === stop ? 0 : -1;
}

/**
 * `settings` holds `sort`, `descending` and `page`, and `onSettings` hears of each change.
 * A column is `{key, label, cell(item)}`, with `value(item)` if it sorts. It may have a `foot()`, and a
 * `prefix` for its cells on a phone, where they do not stand under their heading. A `hidden` one still sorts.
 */
export function sortableTable({ label, noun, className = "folding", settings = {}, onSettings }) {
  const table = h("table", { class: className, "aria-label": label, onkeydown: moveByArrow });
  table.addEventListener("focusin", ({ target }) => keepOneTabStop(table, target));
  const below = h("div", { class: "pager" });
  const element = h("div", { class: "stack tight" }, h("div", { class: "scroller" }, table), below);
  let ordered = [];

  function show(allColumns, items) {
    const columns = allColumns.filter(({ hidden }) => !hidden);
    const set = (changes) => {
      Object.assign(settings, changes);
      onSettings?.(changes);
      show(allColumns, items);
    };
    const by = allColumns.find(({ key, value }) => value && key === settings.sort);
    ordered = by ? sorted(items, by.value, settings.descending) : items;
    const onPage = (page) => {
      set({ page });
      table.parentElement.scrollTop = 0;
    };
    const { shown, pager } = paged(ordered, settings.page, { size: PAGE_SIZE, noun, onPage });

    const head = (column) => {
      const order = column === by && (settings.descending ? "descending" : "ascending");
      const sort = () => set({ sort: column.key, descending: order === "ascending" ? 1 : null, page: 0 });
      const content = column.value
        ? button(column.label, sort, { "data-key": `sort ${column.key}` })
        : column.label;
      return h("th", { scope: "col", class: column.class, "aria-sort": order, title: column.title }, content);
    };
    const line = (content) => {
      const cell = (column, index) =>
        h(
          index ? "td" : "th",
          { scope: !index && "row", class: column.class, "data-prefix": column.prefix },
          content(column),
        );
      return h("tr", {}, columns.map(cell));
    };
    const nothing = h(
      "tr",
      {},
      h("td", { colspan: columns.length, class: "nothing" }, `No ${noun} to show.`),
    );
    fill(
      table,
      h("thead", {}, h("tr", {}, columns.map(head))),
      h("tbody", {}, shown.length ? shown.map((item) => line((column) => column.cell(item))) : nothing),
      columns.some(({ foot }) => foot) &&
        h(
          "tfoot",
          {},
          line(({ foot }) => foot?.()),
        ),
    );
    keepOneTabStop(table, document.activeElement);
    fill(below, pager);
  }
  return { element, show, ordered: () => ordered };
}
