// The list of reference sets, and one set, to hear and to edit.

import { go } from "../address.js";
import { change, ownLink, read, readPage, route } from "../api.js";
import { textColumn } from "../columns.js";
import { askingButton, formDialog } from "../dialogs.js";
import { h } from "../dom.js";
import { languageField } from "../languages.js";
import { entry, LIST_PAGE, listing } from "../listing.js";
import { tryWith } from "../pair-draft.js";
import { returnTo } from "../places.js";
import { sortableTable } from "../table.js";
import { addressSettings } from "../tabs.js";
import { action, button, emptyState, faultBox, field, heading, icon } from "../widgets.js";
import { baseName, count, moment, setTitle } from "../words.js";

const KEEPS_RESULTS = "Earlier results stay as they are.";

function deleteButton(set, { faults, onDone }) {
  const remove = () => change("DELETE", `v1/reference-sets/${set.id}`).then(onDone);
  const consequence = "Jobs and assignments that use it go on working. New ones cannot use it.";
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

const input = (value, maxlength) => h("input", { type: "text", value, maxlength, dir: "auto" });
const typed = ({ value }) => value.trim() || null;

function editSet(path, set, onDone) {
  const name = input(set.name, 200);
  let { language } = set;
  const fields = [field("Name", name), languageField(language, (tag) => (language = tag || null))];
  const save = () => change("PATCH", path, { name: typed(name), language });
  formDialog("Name and language", fields, [["Save", save]], onDone);
}

function editText(path, { label, sentence }, onDone) {
  const text = input(sentence, 10_000);
  const save = () => change("PATCH", path, { sentences: { [label]: typed(text) } });
  formDialog(`Sentence ${label}`, field("Text", text, KEEPS_RESULTS), [["Save", save]], onDone);
}

/** Gives the buttons for a sentence's takes, which share `player`. */
function takeButtons(path, player, { faults, signal }) {
  async function play(link) {
    player.src = ownLink(link);
    await player.play();
  }
  return ({ label, files, audio }) =>
    files.map((file, index) => {
      async function withFreshLink(error) {
        if (error.name === "AbortError") return; // another take was asked for
        const { references } = await read(path, { signal });
        await play(references.find((each) => each.label === label).audio[index]);
      }
      const listen = () => play(audio[index]).catch(withFreshLink);
      const name = new Set(files.map(baseName)).size < files.length ? file : baseName(file);
      const attributes = { faults, class: "quiet take", "aria-label": `Listen to ${name}` };
      return action([icon("play"), h("bdi", {}, name)], listen, attributes);
    });
}

export async function setView({ id, query, signal, refresh }) {
  const path = `v1/reference-sets/${id}`;
  const set = await read(path, { signal });
  const faults = faultBox();
  const player = h("audio", { hidden: true });

  function controls(reference) {
    const { label, sentence } = reference;
    const values = { model: { set: id, label, title: setTitle(set) }, sentence: sentence ?? "" };
    const remove = () => change("DELETE", path + route`/references/${label}`).then(refresh);
    const editing = {
      class: "quiet",
      "aria-label": `Edit the text of ${label}`,
      "data-key": `edit ${label}`,
    };
    return h(
      "div",
      { class: "row end unbroken" },
      action("Try", () => tryWith(values), { faults, class: "quiet", "aria-label": `Try ${label}` }),
      button("Edit", () => editText(path, reference, refresh), editing),
      askingButton("Remove", label, remove, { consequence: KEEPS_RESULTS, faults, key: `remove ${label}` }),
    );
  }

  const { settings, onSettings } = addressSettings(query);
  settings.sort ??= "label";
  const table = sortableTable({ label: "Sentences", noun: "sentences", settings, onSettings });
  table.show(
    [
      textColumn("label", "Label"),
      textColumn("sentence", "Sentence", "prose"),
      { label: "Takes", cell: takeButtons(path, player, { faults, signal }) },
      { label: "", cell: controls },
    ],
    set.references,
  );
  const aside = [
    h("a", { class: "button", href: `#/class?set=${id}` }, "Run a class with it"),
    h("a", { class: "button primary", href: `#/assignments/new?set=${id}` }, "Make an assignment"),
  ];
  const edits = [
    h("a", { class: "button", href: `#/sets/${id}/add` }, "Add or replace recordings"),
    button("Name and language", () => editSet(path, set, refresh)),
    deleteButton(set, { faults, onDone: () => go(returnTo("#/sets")) }),
  ];
  const about = [count(set.references.length, "sentence"), set.language, moment(set.created_at)];
  const back = { href: returnTo("#/sets"), label: "Reference sets" };
  return [
    heading(setTitle(set), { about: about.filter(Boolean).join(" · "), aside, back }),
    faults.element,
    table.element,
    h("div", { class: "row" }, edits),
    player,
  ];
}
