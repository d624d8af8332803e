// A gradebook as a table: a line for each learner, and a column for each sentence.
//
// A `book` has the `path` of its routes, the `noun` for its people, `isClassic` where marks are distances,
// `learnerAddress(id)`, `cellAddress(cell)`, and perhaps `rowOf(cell)`, more `columns` and `onChange`.

import { fill, h } from "./dom.js";
import { cellOf, editGrade, editMark } from "./gradebook.js";
import { lookOfRow, markText, markTile, meanOf } from "./marks.js";
import { layTrail } from "./places.js";
import { paged, sortableTable } from "./table.js";
import { count, finder } from "./words.js";

const SENTENCES_A_PAGE = 40;

/** Where no attempt counts, the row itself says why, if the book has it. */
function lookOfUncounted(cell, row) {
  if (row) return lookOfRow(row);
  if (cell.flagged) return { text: "Flagged", symbol: "flag", kind: "flagged" };
  return cell.attempts ? { text: "No score", kind: "lacking" } : { text: "–", kind: "pending" };
}

function lookOfCell(book, cell) {
  const row = book.rowOf?.(cell);
  const { mark, attempts, flagged } = cell;
  const comment = cell.comment && "comment";
  if (mark === null) {
    const look = lookOfUncounted(cell, row);
    return { ...look, notes: [...(look.notes ?? []), attempts > 1 && count(attempts, "attempt"), comment] };
  }
  const isAccepted = cell.accepted.includes(cell.attempt);
  const notes = [
    cell.overridden ? `Intona: ${markText(cell.our_mark)}` : attempts > 1 && `best of ${attempts}`,
    isAccepted && "flag accepted",
    flagged > 0 && `${flagged} flagged`,
    !cell.assigned && "not assigned",
    comment,
  ];
  const symbol = (flagged > 0 || isAccepted) && "flag";
  return { text: markText(mark, book.isClassic), symbol, notes, score: book.isClassic ? null : mark };
}

function sentenceColumn(book, { label, sentence }, learners, onChange) {
  const markIn = (learner) => cellOf(learner, label)?.mark;
  function cell(learner) {
    const own = cellOf(learner, label);
    if (!own || (!own.attempt && book.isClassic)) return "–";
    const onclick = () => editMark(book.path, learner, label, onChange);
    const opens = own.attempt
      ? { href: book.cellAddress(own), title: own.comment }
      : { onclick, title: own.comment, "data-key": `mark ${learner.learner} ${label}` };
    return markTile(lookOfCell(book, own), [learner.shownName, label && `sentence ${label}`], opens);
  }
  return {
    key: `sentence ${label ?? ""}`,
    label: h("span", {}, h("bdi", {}, label ?? "Unknown"), sentence && h("small", { dir: "auto" }, sentence)),
    title: sentence,
    class: "marks",
    value: markIn,
    cell,
    foot: () => markText(meanOf(learners.map(markIn)), book.isClassic),
  };
}

function gradeColumn(book, learners, onChange) {
  function cell(learner) {
    const { grade, our_grade: ours, comment, held } = learner;
    if (!learner.learner) return "–";
    const look = {
      text: grade === null ? "Held" : markText(grade),
      notes: [grade !== ours && `Intona: ${markText(ours)}`, comment && "comment"],
      kind: grade === null ? "grade flagged" : "grade",
    };
    const onclick = () => editGrade(book.path, learner, onChange);
    const attributes = { onclick, title: held ?? comment, "data-key": `grade ${learner.learner}` };
    return markTile(look, [`Grade of ${learner.shownName}`], attributes);
  }
  const value = ({ grade }) => grade;
  const foot = () => markText(meanOf(learners.map(value)));
  return { key: "grade", label: "Grade", class: "marks", value, cell, foot };
}

const DISTANCE_COLUMN = {
  key: "mean",
  label: "Mean",
  class: "mean",
  value: ({ mean }) => mean,
  cell: ({ mean, scored }) => [h("strong", {}, markText(mean, true)), h("small", {}, `${scored} measured`)],
};

function nameColumn({ noun, learnerAddress }) {
  function cell({ learner, shownName, held }) {
    const href = learner && learnerAddress(learner);
    const name = href ? h("a", { href, dir: "auto", "data-key": href }, shownName) : shownName;
    return [name, held && h("small", { class: "held", title: held }, held)];
  }
  return { key: "name", label: noun, value: ({ shownName }) => shownName, cell, foot: () => "Class mean" };
}

/** `settings` and `onSettings` are as for `sortableTable`, with `find` and the page of `sentences`. */
export function gradeTable(book, { settings, onSettings }) {
  const noun = `${book.noun.toLowerCase()}s`;
  const table = sortableTable({ label: "Marks", noun, className: "grid", settings, onSettings });
  const sentencePager = h("div", { class: "pager" });

  /** `sentences` are `{label, sentence}`. */
  function show(learners, sentences) {
    const redraw = () => show(learners, sentences);
    function onPage(page) {
      settings.sentences = page;
      onSettings({ sentences: page });
      redraw();
    }
    const { shown, pager } = paged(sentences, settings.sentences, {
      size: SENTENCES_A_PAGE,
      noun: "sentences",
      onPage,
    });
    function changed() {
      redraw();
      book.onChange?.();
    }
    const columns = [
      nameColumn(book),
      book.isClassic ? DISTANCE_COLUMN : gradeColumn(book, learners, changed),
      ...(book.columns ?? []),
      ...sentences.map((each) => ({
        ...sentenceColumn(book, each, learners, changed),
        hidden: !shown.includes(each),
      })),
    ];
    const matches = finder(settings.find);
    fill(sentencePager, pager);
    table.show(
      columns,
      learners.filter(({ shownName, learner }) => matches(shownName, learner)),
    );
    const cells = (learner) => sentences.map(({ label }) => cellOf(learner, label));
    const withAttempt = (cell) => cell?.attempt;
    layTrail(() => table.ordered().flatMap(cells).filter(withAttempt).map(book.cellAddress));
  }
  return { element: h("div", { class: "stack tight" }, sentencePager, table.element), show };
}
