// The two sources of an activity's sentences. Each gives an `element`, and `chosen(title)` for the assignment.

import { chooseButton } from "../../page/choosing.js";
import { fill, h } from "../../page/dom.js";
import { startRecording } from "../../page/recorder.js";
import { action, button, icon, textInput } from "../../page/widgets.js";

const player = (label, src) => h("audio", { controls: true, src, "aria-label": `Listen to ${label}` });
const csvCell = (text) => `"${text.replaceAll('"', '""')}"`;

export function pickedSentences(setId, { ask, faults }) {
  const element = h("div", { class: "stack tight" });
  const line = ({ label, sentence, audio }) => {
    const box = h("input", { type: "checkbox", checked: true, value: label });
    const listen = player(label, audio[0]);
    listen.preload = "none";
    return h("div", { class: "row sentence" }, h("label", {}, box, " ", h("bdi", {}, sentence ?? label)), listen);
  };
  ask(`v1/reference-sets/${setId}`).then(({ references }) => fill(element, references.map(line)), faults.show);

  function chosen() {
    const sentences = [...element.querySelectorAll(":checked")].map(({ value }) => value);
    if (!sentences.length) throw new Error("Tick at least one sentence.");
    return { reference_set: setId, sentences };
  }
  return { element, chosen };
}

/** One sentence's text and its model, from the microphone or a file. */
function modelLine({ faults, longest, mayRecord, onChange, onRemove }) {
  const line = { take: null, recording: null };
  const leaving = new AbortController();
  const listen = player("this model");
  const record = action([icon("microphone"), "Record"], toggle, { faults, hidden: mayRecord === false });
  line.text = textInput("", onChange, { dir: "auto", "aria-label": "The sentence’s text", placeholder: "Its text" });
  listen.hidden = true;

  function keep(take) {
    line.take = take;
    URL.revokeObjectURL(listen.src);
    Object.assign(listen, { src: URL.createObjectURL(take.file), hidden: false });
    onChange();
  }

  async function toggle() {
    if (line.recording) return line.recording.stop();
    line.recording = await startRecording(leaving.signal, longest);
    fill(record, icon("stop"), "Stop");
    record.classList.add("danger");
    line.recording.finished.then((take) => {
      line.recording = null;
      fill(record, icon("microphone"), "Record again");
      record.classList.remove("danger");
      if (take) keep(take);
    });
  }

  function remove() {
    leaving.abort();
    onRemove(line);
  }

  const others = [
    chooseButton("Choose a file", ([take]) => keep(take), { class: "quiet" }),
    button("Remove", remove, { class: "quiet" }),
  ];
  line.element = h("div", { class: "card row sentence" }, line.text, record, listen, others);
  return line;
}

export function recordedSentences({ ask, ...options }) {
  const lines = new Set();
  const list = h("div", { class: "stack tight" });
  let setId = null; // of these very lines, so that trying again after a later failure makes no second set
  const onChange = () => (setId = null);

  function onRemove(line) {
    lines.delete(line);
    line.element.remove();
    onChange();
  }

  function addLine() {
    const line = modelLine({ ...options, onChange, onRemove });
    lines.add(line);
    list.append(line.element);
    line.text.focus();
  }

  function formOf(name) {
    const used = [...lines].filter(({ take, text, recording }) => take || recording || text.value.trim());
    const unready = used.findIndex(({ take, recording }) => !take || recording);
    if (!used.length) throw new Error("Record at least one sentence, or choose a file.");
    if (unready >= 0) throw new Error(`Sentence ${unready + 1} has no finished recording.`);
    const form = new FormData();
    const rows = used.map(({ text }, index) => `${index + 1},${csvCell(text.value.trim())}\n`);
    form.append("name", name);
    form.append("sheet", new Blob(["\ufeffSent_NO,Sentence\n", ...rows]), "sentences.csv");
    used.forEach(({ take }, index) => form.append("references", take.file, `${index + 1}.${take.path.split(".").at(-1)}`));
    return form;
  }

  async function chosen(title) {
    setId ??= (await ask("lti/sets", formOf(title))).id;
    return { reference_set: setId };
  }

  addLine();
  return { element: [list, h("div", { class: "row" }, button("Add a sentence", addLine))], chosen };
}
