// The list of reference sets, and one set.

import { go } from "../address.js";
import { change, read, readPage } from "../api.js";
import { textColumn } from "../columns.js";
import { askingButton } from "../dialogs.js";
import { h } from "../dom.js";
import { entry, LIST_PAGE, listing } from "../listing.js";
import { tryWith } from "../pair-draft.js";
import { sortableTable } from "../table.js";
import { action, emptyState, faultBox, heading } from "../widgets.js";
import { baseName, count, moment, setTitle } from "../words.js";

function deleteButton(set, { faults, onDone }) {
  const remove = () => change("DELETE", `v1/reference-sets/${set.id}`).then(onDone);
  const consequence = "Jobs that used it keep their results. New jobs cannot use it.";
  return askingButton("Delete", setTitle(set), remove, { consequence, faults, key: set.id });
}

export async function setsView({ query, signal, refresh }) {
  const options = { cursor: query.get("cursor"), limit: LIST_PAGE, signal };
  const { items, cursor } = await readPage("v1/reference-sets", options);
  const faults = faultBox();
  const setEntry = (set) =>
    entry({
      href: `#/sets/${set.id}`,
      title: setTitle(set),
      about: [count(set.takes, "recording"), moment(set.created_at)],
      aside: deleteButton(set, { faults, onDone: refresh }),
    });
  const why =
    "With a set, you can drop the ZIP from Moodle or Canvas as it is. Intona recognises each sentence.";
  return [
    heading("Reference sets", {
      about: "Model recordings that you upload once and use all term.",
      aside: h("a", { class: "button primary", href: "#/sets/new" }, "New set"),
    }),
    faults.element,
    items.length || query.has("cursor")
      ? listing(items.map(setEntry), cursor)
      : emptyState("No reference sets yet", h("p", {}, why)),
  ];
}

export async function setView({ id, signal }) {
  const set = await read(`v1/reference-sets/${id}`, { signal });
  const faults = faultBox();
  const practise = ({ label, sentence }) => {
    const values = { model: { set: id, label, title: setTitle(set) }, sentence: sentence ?? "" };
    return action("Try", () => tryWith(values), { faults, class: "small", "aria-label": `Try ${label}` });
  };
  const table = sortableTable({ label: "Sentences", noun: "sentences", settings: { sort: "label" } });
  table.show(
    [
      textColumn("label", "Label"),
      textColumn("sentence", "Sentence", "prose"),
      { key: "files", label: "Takes", cell: ({ files }) => files.map(baseName).join(", ") },
      { key: "try", label: "Practise", cell: practise },
    ],
    set.references,
  );
  const aside = [
    deleteButton(set, { faults, onDone: () => go("#/sets") }),
    h("a", { class: "button primary", href: `#/class?set=${id}` }, "Run a class with it"),
  ];
  const about = `${count(set.references.length, "sentence")} · ${moment(set.created_at)}`;
  const back = { href: "#/sets", label: "Reference sets" };
  return [heading(setTitle(set), { about, aside, back }), faults.element, table.element];
}
