// Making a reference set, or adding recordings to one.

import { go } from "../address.js";
import { post, read } from "../api.js";
import { dropZone } from "../choosing.js";
import { NO_FILES } from "../chosen-files.js";
import { textColumn } from "../columns.js";
import { h } from "../dom.js";
import { openDraft } from "../drafts.js";
import { intakePanel } from "../intake.js";
import { withNamesOnly } from "../layout.js";
import { submit } from "../sending.js";
import { sortableTable } from "../table.js";
import { action, faultBox, field, heading, notice, textInput } from "../widgets.js";
import { count, setTitle, someOf } from "../words.js";

const BLANK = { ...NO_FILES, name: "", encoding: "" };
const MAYBE_ADDED = "Stopped. If the recordings had just been taken in, they are in the set; open it to see.";
const HINT = "Name each for its sentence, as in 1.wav. A sheet with Sent_NO and Sentence adds the texts.";

function sentencesPanel({ references, unused }, set) {
  const table = sortableTable({
    label: "Sentences",
    noun: "sentences",
    className: "folding brief",
    settings: { sort: "label" },
  });
  table.show(
    [
      textColumn("label", "Label"),
      textColumn("sentence", "Sentence", "prose"),
      { label: "Takes", cell: ({ files }) => h("bdi", {}, files.join(", ")) },
    ],
    references,
  );
  const labels = new Set(set?.references.map(({ label }) => label));
  const replaced = references.map(({ label }) => label).filter((label) => labels.has(label));
  const rows = unused.filter(({ row }) => row !== null).map(({ message }) => h("li", {}, message));
  return [
    h("h2", {}, count(references.length, "sentence")),
    replaced.length > 0 && notice("caution", `These replace the set’s recordings of ${someOf(replaced)}.`),
    rows.length > 0 && notice("caution", "Some of the sheet is not used.", h("ul", { class: "names" }, rows)),
    table.element,
  ];
}

export async function newSetView({ id, signal }) {
  const path = id ? `v1/reference-sets/${id}` : "v1/reference-sets";
  const [draft, set] = await Promise.all([openDraft(path, BLANK), id && read(path, { signal })]);
  const { values, update } = draft;
  if (!values.files.length) update(BLANK);
  const faults = faultBox();
  const name = textInput(values.name, (text) => update({ name: text }), { maxlength: 200, dir: "auto" });

  async function send(fields) {
    const words = {
      title: set ? "Adding to the set" : "Making the set",
      afterwards: "Listening to each recording…",
      ...(set && { undone: MAYBE_ADDED }),
    };
    const made = await submit(
      set ? `${path}/references` : path,
      { ...fields, name: values.name.trim() },
      { draft, ...words },
    );
    await update(BLANK);
    go(`#/sets/${made.id}`);
  }

  function describe(preview, fields) {
    const sendFaults = faultBox();
    const attributes = { faults: sendFaults, class: "primary" };
    const launch = action(set ? "Add to the set" : "Make the set", () => send(fields), attributes);
    return [sentencesPanel(preview, set), sendFaults.element, h("div", { class: "row" }, launch)];
  }

  function startOver() {
    name.value = "";
    intake.change(BLANK);
  }

  const preview = (fields, options) => post("v1/reference-sets/preview", withNamesOnly(fields), options);
  const intake = intakePanel(draft, { isSet: true, preview, describe, startOver, signal });
  return [
    set
      ? heading("Add or replace recordings", {
          about: "Earlier results keep the recordings that they were scored against.",
          back: { href: `#/sets/${id}`, label: setTitle(set) },
        })
      : heading("New reference set", { back: { href: "#/sets", label: "Reference sets" } }),
    dropZone("Drop the model recordings here", HINT, intake.add, faults),
    faults.element,
    !set && field("Name (optional)", name),
    intake.element,
  ];
}
