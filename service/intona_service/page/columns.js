// The columns of tables that have a line for each row or attempt.

import { h } from "./dom.js";
import { lookOfRow, markOf, markTile } from "./marks.js";
import { moment, plainly } from "./words.js";

/** A sortable column of one of the items' text fields. */
export function textColumn(key, label, className) {
  const cell = (item) => item[key] && h("bdi", {}, item[key]);
  return { key, label, class: className, value: (item) => item[key], cell };
}

export const SENTENCE_COLUMN = { ...textColumn("sent_no", "Sentence"), prefix: "Sentence" };

export const ROW_COLUMNS = [
  { key: "row", label: "Row", prefix: "Row", value: ({ row }) => row, cell: ({ row }) => row },
  textColumn("student", "Student"),
  SENTENCE_COLUMN,
];

export const WHEN_COLUMN = { key: "when", label: "When", cell: (attempt) => moment(attempt.created_at) };

function note({ error, flags, remark, feedback }) {
  const reasons = [error?.message, ...flags.map(({ message }) => message), remark].filter(Boolean);
  return plainly(reasons.join(" ")) || feedback[0]?.message;
}

export const NOTE_COLUMN = { key: "note", label: "Note", class: "prose", cell: note };

export function resultColumn(addressOf) {
  const whose = (row) => [row.student ?? row.learner, row.sent_no && `sentence ${row.sent_no}`];
  const cell = (row) => markTile(lookOfRow(row), whose(row), { href: addressOf(row) });
  return { key: "mark", label: "Result", class: "marks", value: markOf, cell };
}

/** For one page of a longer list, which a sort would seem to cover whole. */
export const unsorted = (columns) => columns.map((column) => ({ ...column, value: null }));
