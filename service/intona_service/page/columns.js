// The columns of a batch's two tables: student by sentence, and row by row.

import { rowAddress } from "./address.js";
import { h } from "./dom.js";
import { markOf, needsAttention } from "./marks.js";
import { icon } from "./widgets.js";
import { count, whyNoMark } from "./words.js";

// As in the report: red at 40, green at 90.
const [LOW_SCORE, HIGH_SCORE] = [40, 90];

const text = (value) => value && h("bdi", {}, value);

function markText(job, mark) {
  if (mark === null) return "–";
  return job.profile === "classic" ? mark.toFixed(2) : String(Math.round(mark));
}

function markLink(job, row, attempts = 1) {
  const mark = markOf(row);
  const said = mark === null ? whyNoMark(row) : markText(job, mark);
  const among = attempts > 1 && (mark === null ? count(attempts, "row") : `best of ${attempts}`);
  const link = h(
    "a",
    {
      href: rowAddress(job.id, row.position),
      class: `mark ${mark !== null ? "" : needsAttention(row) ? "lacking" : "pending"}`,
      title: row.error?.message ?? row.feedback[0]?.message,
      "aria-label": [row.student, row.sent_no && `sentence ${row.sent_no}`, said, among]
        .filter(Boolean)
        .join(", "),
      "data-key": `row ${row.position}`,
    },
    h("span", {}, needsAttention(row) && icon("warning"), said),
    among && h("small", {}, among),
  );
  if (row.score !== null) {
    link.classList.add("scored");
    link.style.setProperty(
      "--level",
      Math.min(Math.max((row.score - LOW_SCORE) / (HIGH_SCORE - LOW_SCORE), 0), 1),
    );
  }
  return link;
}

export function gridColumns(job, sentences, shown) {
  const labelsShown = new Set(shown.map(({ sent_no: label }) => label));
  const sentenceColumn = ({ sent_no: label, sentence: words, mean }) => ({
    key: `sentence ${label ?? ""}`,
    label: h("span", {}, text(label || "Unknown"), words && h("small", { dir: "auto" }, words)),
    title: words,
    hidden: !labelsShown.has(label),
    class: "marks",
    value: ({ cells }) => cells.get(label)?.mark,
    cell: ({ cells }) =>
      cells.has(label) ? markLink(job, cells.get(label).best, cells.get(label).attempts) : "–",
    foot: markText(job, mean),
  });
  return [
    {
      key: "student",
      label: "Student",
      value: ({ name }) => name,
      cell: ({ name }) => text(name || "No name"),
      foot: "Class mean",
    },
    {
      key: "mean",
      label: "Mean",
      class: "mean",
      value: ({ mean }) => mean,
      cell: ({ mean, scored }) => [h("strong", {}, markText(job, mean)), h("small", {}, `${scored} scored`)],
    },
    ...sentences.map(sentenceColumn),
  ];
}

/** A sortable column of one of the rows' text fields. */
export function textColumn(key, label, className) {
  return { key, label, class: className, value: (row) => row[key], cell: (row) => text(row[key]) };
}

export const ROW_COLUMNS = [
  { key: "row", label: "Row", prefix: "Row", value: ({ row }) => row, cell: ({ row }) => row },
  textColumn("student", "Student"),
  { ...textColumn("sent_no", "Sentence"), prefix: "Sentence" },
];

export function listColumns(job) {
  return [
    ...ROW_COLUMNS,
    { key: "mark", label: "Result", class: "marks", value: markOf, cell: (row) => markLink(job, row) },
    textColumn("audio_file", "File"),
    {
      key: "note",
      label: "Note",
      class: "prose",
      cell: (row) => row.error?.message ?? row.feedback[0]?.message,
    },
  ];
}
