// Run a class: choose the files, see what matches, and send them.

import { amendQuery, go, jobAddress } from "../address.js";
import { post, readAll } from "../api.js";
import { dropZone } from "../choosing.js";
import { NO_FILES } from "../chosen-files.js";
import { fill, h } from "../dom.js";
import { openDraft } from "../drafts.js";
import { exampleClass } from "../example.js";
import { forgetGradebook } from "../gradebook.js";
import { intakePanel } from "../intake.js";
import { feedbackLanguageField, languageField } from "../languages.js";
import { withNamesOnly } from "../layout.js";
import { previewPanel } from "../preview.js";
import { submit } from "../sending.js";
import { whoIsWho } from "../who-is-who.js";
import {
  action,
  button,
  faultBox,
  field,
  heading,
  notice,
  profileField,
  select,
  textInput,
} from "../widgets.js";
import { count, MISSING_RULES, setTitle, someOf } from "../words.js";

// `source` is the id of the set or the assignment that gives the models.
const BLANK = {
  ...NO_FILES,
  encoding: "",
  name: "",
  source: "",
  profile: "speech",
  missing: "hold",
  pattern: "",
  language: "",
  feedbackLanguage: "",
};
const HINT =
  "A folder or ZIP with the sheet, the models and the recordings; or the ZIP from Moodle or Canvas.";

/** By id: `{label, set, fields}`, where `fields` name it in a request. */
async function readSources(signal) {
  const [sets, assignments] = await Promise.all([
    readAll("v1/reference-sets", { signal }),
    readAll("v1/assignments", { signal }),
  ]);
  const ofSet = (set) => [
    set.id,
    { label: `Reference set: ${setTitle(set)}`, set: set.id, fields: { reference_set: set.id } },
  ];
  const ofAssignment = ({ id, title, course, reference_set: set }) => [
    id,
    { label: `Assignment: ${[course, title].filter(Boolean).join(", ")}`, set, fields: { assignment: id } },
  ];
  return new Map([...sets.items.map(ofSet), ...assignments.items.map(ofAssignment)]);
}

function whoseModels(source, { unused }, listed, useOwn) {
  const own = listed.filter(({ role }) => role === "reference").length;
  const ignored = unused.filter(({ reason }) => reason === "other_models").map(({ name }) => name);
  const used = source
    ? ["The models are from ", h("strong", { dir: "auto" }, source.label), "."]
    : `The models are ${count(own, "file")} of your own.`;
  if (!ignored.length) return h("p", {}, used);
  const instead = button("Use these instead", useOwn, { class: "small" });
  const text = h(
    "p",
    {},
    used,
    ` ${count(ignored.length, "other model")} will be ignored: ${someOf(ignored)}.`,
  );
  return notice("caution", h("div", { class: "row" }, text, instead));
}

export async function classView({ query, signal }) {
  const [draft, sources] = await Promise.all([openDraft("class", BLANK), readSources(signal)]);
  const { values, update } = draft;
  // Choices belong to the files that they were made for. Without those, only the address has a say.
  const asked = query.get("assignment") ?? query.get("set");
  if (!values.files.length) update(BLANK);
  if (asked && asked !== values.source) update({ source: asked });
  const isGone = values.source && !sources.has(values.source);
  if (isGone) update({ source: "" });

  const faults = faultBox();
  const choices = h("div", { class: "columns" });
  const source = () => sources.get(values.source);
  const matching = () => ({ ...source()?.fields, student_pattern: values.pattern });

  function change(changes) {
    if ("source" in changes) amendQuery({ set: null, assignment: null });
    faults.clear();
    intake.change(changes);
    showChoices();
  }

  function showChoices() {
    const name = textInput(values.name, (text) => update({ name: text }), { maxlength: 200, dir: "auto" });
    const options = [["", "Among the files"], ...[...sources].map(([id, { label }]) => [id, label])];
    const models = select(options, values.source, (id) => change({ source: id }), { "data-key": "source" });
    const missing = select([...MISSING_RULES], values.missing, (rule) => update({ missing: rule }));
    fill(
      choices,
      field("Name (optional)", name, "Heads the grade column in Canvas."),
      field("Models", models, "With a set or an assignment, no sheet is needed."),
      !source()?.fields.assignment && [
        field("Rule for the grade", missing),
        profileField(values.profile, (profile) => update({ profile })),
        feedbackLanguageField(values.feedbackLanguage, "English", (tag) => update({ feedbackLanguage: tag })),
      ],
      !source() && languageField(values.language, (language) => update({ language })),
    );
  }

  async function start(fields, listed) {
    const { profile, missing, name } = values;
    const worksheet = listed.find(({ role }) => role === "worksheet");
    const rules = !source()?.fields.assignment && {
      profile,
      missing,
      feedback_language: values.feedbackLanguage,
    };
    const language = !source() && values.language;
    const all = { ...fields, ...matching(), ...rules, language, worksheet, name: name.trim() };
    const words = { title: "Sending the class", afterwards: "Unpacking and storing…" };
    const job = await submit("v1/batches", all, { draft, ...words });
    await update(BLANK);
    forgetGradebook();
    go(jobAddress(job.id));
  }

  function describe(preview, fields, listed) {
    const startFaults = faultBox();
    const launch = action("Start the analysis", () => start(fields, listed), {
      faults: startFaults,
      class: "primary",
    });
    return [
      whoseModels(source(), preview, listed, () => change({ source: "" })),
      whoIsWho(preview, values.pattern, (pattern) => change({ pattern })),
      previewPanel(preview),
      startFaults.element,
      preview.counts.matched > 0 && h("div", { class: "row" }, launch),
    ];
  }

  const intake = intakePanel(draft, {
    setId: () => source()?.set,
    preview: (fields, options) =>
      post("v1/batches/preview", { ...withNamesOnly(fields), ...matching() }, options),
    describe,
    startOver: () => change(BLANK),
    signal,
  });

  async function useExample() {
    change({ ...BLANK, files: await exampleClass(signal), name: "Example class, with synthetic voices" });
  }

  showChoices();
  return [
    heading("Run a class", {
      about: "Score every student’s recordings at once. You see what matches before anything is analysed.",
      aside: action("Use the example class", useExample, { faults }),
    }),
    isGone &&
      notice("caution", "The set or assignment that was chosen has been deleted. Choose the models again."),
    dropZone("Drop the class here", HINT, intake.add, faults),
    faults.element,
    choices,
    intake.element,
  ];
}
