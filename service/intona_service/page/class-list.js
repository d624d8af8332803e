// A class list as a teacher pastes it, and the learners' links as a file for a spreadsheet.

/** `{learner, name}` for each line. Only a tab parts an id from a name, since names hold commas. */
export function parseClassList(text) {
  const lines = text.normalize().split(/\r\n|\r|\n/);
  return lines
    .map((line) =>
      line
        .split("\t")
        .map((cell) => cell.trim())
        .filter(Boolean),
    )
    .filter((cells) => cells.length)
    .map(([learner, ...rest]) => ({ learner, name: rest.join(" ") || undefined }));
}

/** The ids that stand on more than one line. Two people with one id would share a link and a grade. */
export function repeatedIds(people) {
  const [seen, repeated] = [new Set(), new Set()];
  for (const { learner } of people) (seen.has(learner) ? repeated : seen).add(learner);
  return [...repeated];
}

// An apostrophe keeps a spreadsheet from reading a name as a formula.
const csvCell = (text) => `"${text.replace(/^[=+\-@]/, "'$&").replaceAll('"', '""')}"`;

export function csvFile(lines) {
  const text = lines.map((cells) => `${cells.map(csvCell).join(",")}\r\n`).join("");
  return new Blob(["\ufeff", text], { type: "text/csv" });
}
