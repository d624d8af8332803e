// What a batch would match and miss, and how its text was read.

import { ROW_COLUMNS, textColumn } from "./columns.js";
import { h } from "./dom.js";
import { sortableTable } from "./table.js";
import { field, icon, notice, select } from "./widgets.js";
import { count, number, plainly } from "./words.js";

const MOST_NAMES = 200;
const LMS_NAMES = { moodle: "Moodle", canvas: "Canvas" };
const ENCODINGS = [
  ["", "Guess"],
  ["utf-8", "Unicode (UTF-8)"],
  ["cp949", "Korean Windows"],
  ["cp932", "Japanese Windows"],
  ["gb18030", "Chinese Windows, simplified"],
  ["cp950", "Chinese Windows, traditional"],
  ["cp1252", "Western Windows, for a CSV"],
  ["cp850", "Western Windows, for a ZIP"],
  ["cp1250", "Central European Windows, for a CSV"],
  ["cp1251", "Cyrillic Windows, for a CSV"],
  ["cp866", "Cyrillic Windows, for a ZIP"],
];

export const wasGuessed = ({ encoding }) => Boolean(encoding) && !/^(utf-|ascii)[^,]*$/i.test(encoding);

export function encodingField(chosen, used, onChoose) {
  const hint = `${used ? `Read as ${used}. ` : ""}If names look garbled, say where the file was saved.`;
  const control = select(ENCODINGS, chosen, onChoose);
  control.dataset.key = "encoding";
  return field("Text encoding", control, hint);
}

export function nameList(names, noun, predicate) {
  if (!names.length) return null;
  const items = names.slice(0, MOST_NAMES).map((name) => h("li", { dir: "auto" }, name));
  const more = names.length > MOST_NAMES && h("li", {}, `and ${number(names.length - MOST_NAMES)} more`);
  const summary = h("summary", {}, `${count(names.length, noun)} ${predicate}`);
  return h("details", {}, summary, h("ul", { class: "names" }, items, more));
}

function outcome({ error, sent_no, reference_file }) {
  if (error) return h("span", { class: "with-icon lacks" }, icon("warning"), plainly(error.message));
  const text = sent_no === null ? "The sentence will be recognised" : `Model: ${reference_file ?? sent_no}`;
  return h("span", { class: "with-icon" }, icon("check"), text);
}

function headline({ counts, lms }) {
  const from = lms ? ` The names are from ${LMS_NAMES[lms]}.` : "";
  if (!counts.failed) return notice("good", h("strong", {}, `${count(counts.total, "row")} ready.`), from);
  const ready = h("strong", {}, `${number(counts.matched)} of ${count(counts.total, "row")} ready.`);
  const advice = counts.matched ? " Add what is missing, or start without it." : " Add what is missing.";
  return notice("caution", ready, advice, from);
}

export function previewPanel(preview) {
  const table = sortableTable({ label: "Matches", noun: "rows", className: "folding brief" });
  table.show(
    [
      ...ROW_COLUMNS,
      textColumn("audio_file", "File"),
      { key: "match", label: "Match", class: "prose", cell: outcome },
    ],
    preview.rows.toSorted((a, b) => !a.error - !b.error),
  );
  return [
    headline(preview),
    nameList(preview.missing_references, "sentence", "without a model"),
    nameList(preview.missing_recordings, "recording", "missing"),
    table.element,
  ];
}
