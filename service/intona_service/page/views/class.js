// Run a class: choose the files, see what matches, and send them.

import { amendQuery, go, jobAddress } from "../address.js";
import { post, readPage } from "../api.js";
import { chooseButton, dropZone, merged } from "../choosing.js";
import { uploading } from "../dialogs.js";
import { fill, h } from "../dom.js";
import { openDraft } from "../drafts.js";
import { exampleClass } from "../example.js";
import { sortClass } from "../layout.js";
import { encodingField, previewPanel, wasGuessed } from "../preview.js";
import { newestOnly } from "../signals.js";
import * as ui from "../widgets.js";
import { count, setTitle } from "../words.js";

const NO_FILES = { files: [], models: [], encoding: "", name: "" };
const HINT =
  "A folder or ZIP with the sheet, the models and the recordings; or the ZIP from Moodle or Canvas.";
// The service's own words for these name fields of the API.
const LACKS = new Map([
  [
    "sheet",
    "There is no sheet yet. Add one with the columns Sent_NO and Audio_File, or choose a reference set.",
  ],
  ["recordings", "There are no recordings yet. Add the students’ files, or the ZIP from your LMS."],
]);

function inventory({ sheet, references, recordings, archive }) {
  const found = [
    archive && `ZIP: ${archive.path}`,
    sheet && `Sheet: ${sheet.path}`,
    references.length > 0 && count(references.length, "model"),
    recordings.length > 0 && count(recordings.length, "recording"),
  ];
  return h(
    "ul",
    { class: "chips", "aria-label": "Found" },
    found.map((text) => text && h("li", {}, text)),
  );
}

export async function classView({ query, signal }) {
  const [{ values, update }, { items: sets }] = await Promise.all([
    openDraft("class", { ...NO_FILES, set: "", profile: "speech" }),
    readPage("v1/reference-sets", { limit: 1000, signal }),
  ]);
  const wantedSet = query.get("set") ?? values.set;
  const set = sets.some(({ id }) => id === wantedSet) ? wantedSet : "";
  if (set !== values.set) update({ set });
  amendQuery({ set: null });

  const faults = ui.faultBox();
  const review = h("section", { class: "stack", "aria-label": "Preview" });
  const name = ui.textInput(values.name, (text) => update({ name: text }), { maxlength: 200, dir: "auto" });
  const newLook = newestOnly(signal);

  async function change(changes) {
    update(changes);
    name.value = values.name;
    await look();
    if (changes.files) review.scrollIntoView({ block: "nearest" });
  }

  async function start(parts) {
    const { set, encoding, profile, idempotencyKey } = values;
    const fields = { ...parts, reference_set: set, encoding, profile, name: values.name.trim() };
    const job = await uploading("Sending the class", "Unpacking and storing…", (options) =>
      post("v1/batches", fields, { ...options, idempotencyKey }),
    );
    await update(NO_FILES);
    go(jobAddress(job.id));
  }

  function startButton(parts) {
    const startFaults = ui.faultBox();
    const button = ui.action("Start the analysis", () => start(parts), {
      faults: startFaults,
      class: "primary",
    });
    return [startFaults.element, h("div", { class: "row" }, button)];
  }

  function refusal(error) {
    const lack = error.code === "invalid_field" && LACKS.get(error.field);
    const again = !(error.status >= 400 && error.status < 500) && ui.button("Check again", look);
    return [ui.notice(lack ? "caution" : "fault", lack || error.message), again && h("div", {}, again)];
  }

  async function look() {
    const stale = newLook();
    faults.clear();
    if (!values.files.length && !values.models.length) return fill(review);
    const { element: meter, onProgress } = ui.uploadMeter("Matching the names…");
    const top = (parts) => [
      h(
        "div",
        { class: "row spread" },
        h("h2", {}, "What was found"),
        h(
          "div",
          { class: "row" },
          !values.set && chooseButton("Add models", addModels, { multiple: true, class: "quiet" }),
          ui.button("Start over", () => change(NO_FILES), { class: "quiet" }),
        ),
      ),
      parts && inventory(parts),
    ];
    const encoding = (used) => encodingField(values.encoding, used, (chosen) => change({ encoding: chosen }));
    fill(review, top(), meter, values.encoding && encoding());
    let parts;
    try {
      parts = await sortClass(values, stale);
      const fields = {
        sheet: parts.sheet,
        archive: parts.archive,
        reference_names: parts.references.map(({ path }) => path),
        recording_names: parts.recordings.map(({ path }) => path),
        reference_set: values.set,
        encoding: values.encoding,
      };
      const preview = await post("v1/batches/preview", fields, { signal: stale, onProgress });
      stale.throwIfAborted();
      const offersEncoding = values.encoding || wasGuessed(preview);
      const launch = preview.counts.matched > 0 && startButton(parts);
      fill(review, top(parts), offersEncoding && encoding(preview.encoding), previewPanel(preview), launch);
    } catch (error) {
      if (stale.aborted) return;
      fill(review, top(parts), (values.encoding || error.field === "encoding") && encoding(), refusal(error));
    }
  }

  const addFiles = (files) => change({ files: merged(values.files, files) });
  const addModels = (files) => change({ models: merged(values.models, files) });

  const setChoice = ui.select(
    [["", "Among the files"], ...sets.map((each) => [each.id, setTitle(each)])],
    values.set,
    (id) => change({ set: id }),
  );

  async function useExample() {
    const files = await exampleClass(signal);
    setChoice.value = "";
    change({ ...NO_FILES, files, set: "", name: "Example class, with synthetic voices" });
  }

  look();
  return [
    ui.heading("Run a class", {
      about: "Score every student’s recordings at once. You see what matches before anything is analysed.",
      aside: ui.action("Use the example class", useExample, { faults }),
    }),
    dropZone("Drop the class here", HINT, addFiles, faults),
    faults.element,
    h(
      "div",
      { class: "columns" },
      ui.field("Name (optional)", name, "Heads the grade column in Canvas."),
      ui.field("Models", setChoice, "With a reference set, no sheet is needed."),
      ui.profileField(values.profile, (profile) => update({ profile })),
    ),
    review,
  ];
}
