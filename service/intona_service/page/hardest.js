// What a class found hardest, in one assignment or in several.

import { SENTENCE_COLUMN, textColumn, unsorted } from "./columns.js";
import { h } from "./dom.js";
import { gainBar, markText } from "./marks.js";
import { sortableTable } from "./table.js";
import { emptyState } from "./widgets.js";
import { number } from "./words.js";

const MOST_SHOWN = 10;

function lowest(title, items, columns) {
  const shown = items.filter(({ mean }) => mean !== null).sort((a, b) => a.mean - b.mean);
  if (!shown.length) return null;
  const table = sortableTable({ label: title, noun: "entries" });
  table.show(unsorted(columns), shown.slice(0, MOST_SHOWN));
  return h("section", { class: "stack tight" }, h("h2", {}, title), table.element);
}

/** `assignments` each have a `summary`, and a `title` if there are several. */
export function hardestPanel(assignments) {
  const all = (part) =>
    assignments.flatMap(({ title, summary }) => summary[part].map((each) => ({ ...each, title })));
  const where = [...(assignments.length > 1 ? [textColumn("title", "Assignment")] : []), SENTENCE_COLUMN];
  const learners = { label: "Learners", prefix: "Learners", cell: ({ scored }) => number(scored) };
  const sentences = lowest("Hardest sentences", all("sentences"), [
    ...where,
    textColumn("sentence", "Text", "prose"),
    { label: "First → best", cell: gainBar },
    learners,
  ]);
  const words = lowest("Hardest words", all("words"), [
    textColumn("text", "Word", "word"),
    ...where,
    { label: "Most often", cell: ({ fault }) => fault?.replaceAll("_", " ") },
    { label: "Mean", prefix: "Mean", cell: ({ mean }) => markText(mean) },
    learners,
  ]);
  return sentences ? [sentences, words] : emptyState("No scores yet");
}
