// Try a pair: a model, and an attempt from a file or the microphone.

import { amendQuery, go, jobAddress } from "../address.js";
import { post, read } from "../api.js";
import { acceptDrops, chooseButton } from "../choosing.js";
import { fill, h } from "../dom.js";
import { examplePair } from "../example.js";
import { openPairDraft, releaseScoredAttempt } from "../pair-draft.js";
import { say } from "../phrases.js";
import { liveLevel, startRecording } from "../recorder.js";
import { action, faultBox, field, heading, icon, profileField, textInput } from "../widgets.js";
import { baseName } from "../words.js";

function chosenFile({ path, file }, signal) {
  const src = URL.createObjectURL(file);
  signal.addEventListener("abort", () => URL.revokeObjectURL(src));
  const player = h("audio", { controls: true, src, "aria-label": `Listen to ${baseName(path)}` });
  // The service reads more formats than a browser plays.
  player.addEventListener("error", () => player.remove());
  return [h("p", { class: "file-name" }, baseName(path)), player];
}

/** A card that takes one recording. */
function slot({ title, hint, label, extra, onFile, faults, signal }) {
  const body = h("div", { class: "slot-body" });
  const take = (files) => {
    if (files.length > 1) faults.show(new Error("Drop one file here. For many, use “Run a class”."));
    else onFile(files[0]);
  };
  const buttons = h(
    "div",
    { class: "row" },
    extra,
    chooseButton("Choose a file", take, { "aria-label": label }),
  );
  const element = h(
    "section",
    { class: "zone slot", "aria-label": title },
    h("h2", {}, title),
    body,
    buttons,
  );
  function show(value) {
    element.classList.toggle("filled", Boolean(value));
    if (value?.file) fill(body, chosenFile(value, signal));
    else if (value) fill(body, h("p", { class: "file-name" }, `Sentence ${value.label} of ${value.title}`));
    else fill(body, h("p", { class: "muted" }, hint));
  }
  return { element: acceptDrops(element, take, faults), body, show };
}

export async function tryView({ query, signal }) {
  const [{ max_audio_seconds: limit }] = await Promise.all([
    read("v1/me", { signal }),
    releaseScoredAttempt(signal),
  ]);
  const { values, update } = await openPairDraft();
  const faults = faultBox();
  const recordLabel = h("span", { class: "with-icon" }, icon("microphone"), "Record");
  const record = action(recordLabel, toggleRecording, { faults });
  const compare = action("Compare", compareChosen, { faults, class: "primary" });
  let recording = null;

  const slots = {
    model: slot({
      title: "Model",
      hint: "Drop the recording to imitate.",
      label: "Choose a file for the model",
      onFile: (file) => choose("model", file),
      faults,
      signal,
    }),
    attempt: slot({
      title: "Attempt",
      hint: "Say the same sentence, or drop a recording of it.",
      label: "Choose a file for the attempt",
      extra: record,
      onFile: (file) => choose("attempt", file),
      faults,
      signal,
    }),
  };
  const sentence = textInput(values.sentence, (text) => update({ sentence: text }), { dir: "auto" });

  function choose(role, value) {
    faults.clear();
    if (role === "attempt") recording?.cancel(); // what is shown is what is sent
    // The old sentence would be a wrong title for a new model.
    if (role === "model" && values.model) sentence.value = "";
    update({ [role]: value, sentence: sentence.value, lastJob: null });
    slots[role].show(value);
  }

  async function toggleRecording() {
    if (recording) return recording.stop();
    recording = await startRecording(signal, limit);
    fill(recordLabel, icon("stop"), values.model ? "Stop and compare" : "Stop");
    record.classList.add("danger");
    record.focus();
    fill(slots.attempt.body, liveLevel(recording));
    recording.finished.then((attempt) => {
      recording = null;
      if (signal.aborted) return;
      fill(recordLabel, icon("microphone"), "Record");
      record.classList.remove("danger");
      if (!attempt) return;
      choose("attempt", attempt);
      if (attempt.wasCut) faults.show(new Error(say("stoppedAtLimit", { seconds: limit })));
      else if (values.model) compare.click();
    });
  }

  function submit({ model, attempt, sentence: text, profile, name, idempotencyKey }) {
    const reference = model.file ? { reference: model } : { reference_set: model.set, sent_no: model.label };
    const fields = { ...reference, student: attempt, sentence: text.trim(), profile, name };
    return post("v1/comparisons", fields, { idempotencyKey, signal });
  }

  async function compareChosen() {
    recording?.stop();
    await recording?.finished;
    if (!values.model) throw new Error("Choose the model recording first.");
    if (!values.attempt) throw new Error("Record the attempt, or choose a file for it.");
    const { recorded } = values.attempt;
    const { id } = await submit(values);
    await update({ lastJob: { id, recorded } });
    go(jobAddress(id));
  }

  // It leaves the form as it is.
  async function compareExample() {
    const example = { ...(await examplePair(signal)), name: "Example, with synthetic voices" };
    go(jobAddress((await submit({ ...example, profile: values.profile })).id));
  }

  for (const [role, each] of Object.entries(slots)) each.show(values[role]);
  if (query.has("record")) {
    amendQuery({ record: null }); // a reload must not switch the microphone on
    record.click();
  }
  return [
    heading("Try a pair", {
      about: "See and hear where an attempt’s melody leaves the model’s.",
      aside: action("Try the example", compareExample, { faults }),
    }),
    h("div", { class: "columns" }, slots.model.element, slots.attempt.element),
    h(
      "div",
      { class: "columns" },
      field("Sentence (optional)", sentence),
      profileField(values.profile, (profile) => update({ profile })),
    ),
    faults.element,
    h("div", { class: "row" }, compare),
  ];
}
