// All that is held of one learner, and erasing it.

import { attemptAddress, attemptsAddress, jobAddress, rowAddress } from "../address.js";
import { change, readPage, route } from "../api.js";
import { NOTE_COLUMN, resultColumn, SENTENCE_COLUMN, textColumn, unsorted, WHEN_COLUMN } from "../columns.js";
import { askingButton } from "../dialogs.js";
import { fill, h } from "../dom.js";
import { forgetGradebook } from "../gradebook.js";
import { LIST_PAGE, pageLinks } from "../listing.js";
import { gainBar, markText } from "../marks.js";
import { layTrail } from "../places.js";
import { sortableTable } from "../table.js";
import { faultBox, heading, notice } from "../widgets.js";

const CONSEQUENCE =
  "Every recording, result, grade, comment and link with this id is removed for good, from all your jobs and " +
  "assignments. Classmates’ work stays. If different people had this id, all of them are erased.";

const addressOf = ({ assignment, id, job, position }) =>
  assignment ? attemptAddress(assignment, id) : rowAddress(job, position);

function section(title, noun, columns, items) {
  const table = sortableTable({ label: title, noun });
  table.show(unsorted(columns), items);
  return items.length > 0 && h("section", { class: "stack tight" }, h("h2", {}, title), table.element);
}

function gradeText({ gradebook: { grade, our_grade: ours, held } }) {
  const note = held ?? (grade !== ours && `Intona: ${markText(ours)}`);
  return [h("strong", {}, grade === null ? "Held" : markText(grade)), note && h("small", {}, note)];
}

export async function learnerView({ learner, query, signal }) {
  const path = route`v1/learners/${learner}`;
  const options = { cursor: query.get("cursor"), limit: LIST_PAGE, signal };
  const { items, assignments, cursor } = await readPage(path, options);
  const names = [...assignments.map(({ gradebook }) => gradebook.name), ...items.map((row) => row.student)];
  const name = [...new Set(names.filter(Boolean))].join(" / ") || learner;
  const titles = new Map(assignments.map(({ id, title }) => [id, title]));
  const link = (href, text) => h("a", { href, dir: "auto" }, text);
  const faults = faultBox();

  async function erase() {
    await change("DELETE", path);
    forgetGradebook();
    const done = heading("Erased");
    fill(whole, done, notice("good", "Nothing of this learner is left in your jobs and assignments."));
    document.title = "Erased · Intona";
    done.querySelector("h1").focus();
  }

  const gradeColumns = [
    { label: "Assignment", cell: ({ id, title }) => link(attemptsAddress(id, learner), title) },
    textColumn("course", "Course"),
    { label: "First → best", cell: ({ gradebook }) => gainBar(gradebook) },
    { label: "Grade", prefix: "Grade", cell: gradeText },
  ];
  const place = ({ assignment, job }) => titles.get(assignment) ?? link(jobAddress(job), "A job");
  const attemptColumns = [
    WHEN_COLUMN,
    { label: "In", cell: place },
    SENTENCE_COLUMN,
    resultColumn(addressOf),
    NOTE_COLUMN,
  ];
  layTrail(() => items.map(addressOf));
  const whole = h(
    "div",
    { class: "stack" },
    heading(name, {
      about: ["Everything with the id ", h("bdi", {}, `“${learner}”`)],
      aside: askingButton("Erase", name, erase, { consequence: CONSEQUENCE, no: "Keep", faults }),
    }),
    faults.element,
    section("Grades", "assignments", gradeColumns, assignments),
    section("Recordings", "recordings", attemptColumns, items),
    pageLinks(cursor),
  );
  return whole;
}
