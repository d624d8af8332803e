// Rows to a student-by-sentence table. It counts as the report does: the best attempt, and never a zero.

export const naturally = new Intl.Collator(undefined, { numeric: true }).compare;

/** A row's score or, under `classic`, its normalized DTW distance. Null if it has none. */
export const markOf = (row) => (row.profile === "classic" ? (row.dtw?.normalized ?? null) : row.score);

export const needsAttention = (row) => row.status === "failed" || row.sentence_match === false;

function isBetter(row, best) {
  const [mark, bestMark] = [markOf(row), markOf(best)];
  if (mark === null || bestMark === null) return mark !== null;
  return row.profile === "classic" ? mark < bestMark : mark > bestMark;
}

function held(map, key, make) {
  if (!map.has(key)) map.set(key, make());
  return map.get(key);
}

/** The LMS's id tells students apart; without one, the name in any letter case. */
function studentFinder(rows) {
  const folded = (row) => (row.student ?? "").toUpperCase().toLowerCase();
  const ids = new Map();
  for (const row of rows)
    if (row.student && row.lms_id) held(ids, folded(row), () => new Set()).add(row.lms_id);
  return (row) => {
    // A row whose file is missing has a name but no id.
    const known = ids.get(folded(row));
    const id = row.lms_id ?? (known?.size === 1 ? [...known][0] : null);
    return { key: id ? `id ${id}` : `name ${folded(row)}`, id, hasNamesake: known?.size > 1 };
  };
}

function meanOf(cells) {
  const marks = cells.map(({ best }) => markOf(best)).filter((mark) => mark !== null);
  return { scored: marks.length, mean: marks.length ? marks.reduce((a, b) => a + b) / marks.length : null };
}

/**
 * Students are `{name, cells, mean, scored}`, where `cells` maps a label to `{best, attempts}`.
 * Sentences are `{label, text, mean}`. Rows with no student or no sentence are kept under "".
 */
export function collectMarks(rows) {
  const [students, sentences, findStudent] = [new Map(), new Map(), studentFinder(rows)];
  for (const row of rows) {
    const { key, id, hasNamesake } = findStudent(row);
    const label = row.sent_no ?? "";
    const name = hasNamesake && id ? `${row.student} (${id})` : row.student || id || "";
    const student = held(students, key, () => ({ name, cells: new Map() }));
    const sentence = held(sentences, label, () => ({ label, text: null, cells: [] }));
    sentence.text ||= row.sentence;
    const cell = held(student.cells, label, () => ({ best: row, attempts: 0 }));
    if (cell.attempts++ === 0) sentence.cells.push(cell);
    if (isBetter(row, cell.best)) cell.best = row;
  }
  return {
    students: [...students.values()]
      .map((student) => ({ ...student, ...meanOf([...student.cells.values()]) }))
      .sort((a, b) => naturally(a.name, b.name)),
    sentences: [...sentences.values()]
      .map(({ cells, ...sentence }) => ({ ...sentence, ...meanOf(cells) }))
      .sort((a, b) => !a.label - !b.label || naturally(a.label, b.label)),
  };
}
