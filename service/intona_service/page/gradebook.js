// The gradebook of a batch or of an assignment, which is named by its `path`, and the teacher's say in it.

import { change, readAll, route } from "./api.js";
import { formDialog } from "./dialogs.js";
import { h } from "./dom.js";
import { markText } from "./marks.js";
import { field } from "./widgets.js";

// The last one stays, to be shown at once on coming back from one of its attempts.
let kept = { path: null };

export const keptGradebook = (path) => (kept.path === path ? kept : null);

export function forgetGradebook() {
  kept = { path: null };
}

/** `{learners, sentences}`. Each learner gains a `shownName`, which tells namesakes apart. */
export async function readGradebook(path, signal) {
  const { items: learners, sentences } = await readAll(`${path}/gradebook`, { signal });
  kept = { path, learners: withShownNames(learners), sentences };
  return kept;
}

export function withShownNames(learners) {
  const uses = new Map();
  for (const { name } of learners) uses.set(name?.toLowerCase(), (uses.get(name?.toLowerCase()) ?? 0) + 1);
  for (const each of learners) {
    const { name, learner, lms_id: lmsId } = each;
    const isShared = name && uses.get(name.toLowerCase()) > 1;
    each.shownName = isShared ? `${name} (${lmsId ?? learner})` : (name ?? learner ?? "No name");
  }
  return learners;
}

export const cellOf = (learner, label) => learner.sentences.find(({ sent_no }) => sent_no === label);

/** Change what the teacher says of a whole grade, or of the sentence `label`. `learner` is updated in place. */
export async function override(path, learner, label, values) {
  const sentence = label === null ? "" : route`/${label}`;
  const updated = await change("PUT", path + route`/gradebook/${learner.learner}` + sentence, values);
  const inKept = keptGradebook(path)?.learners.find((each) => each.learner === learner.learner);
  for (const each of [learner, inKept ?? {}]) Object.assign(each, updated);
}

function overrideDialog(title, { what, ours, theirs, comment, note }, save, onDone) {
  const figure = h("input", { type: "number", min: 0, max: 100, step: "any", value: theirs });
  const words = h("textarea", { rows: 3, maxlength: 5000, dir: "auto" }, comment);
  const ourFigure = ours === null ? `Intona gives no ${what}.` : `Intona gives ${markText(ours)}.`;
  const fields = [
    note && h("p", {}, note),
    field(`Your ${what}`, figure, `${ourFigure} Leave this empty to keep it so.`),
    field("Comment", words, "The learner sees it on the practice page, and in Moodle."),
  ];
  const typed = () => ({ grade: figure.value ? Number(figure.value) : null, comment: words.value.trim() });
  const undo = (theirs !== null || comment) && ["Undo mine", () => save({ grade: null, comment: null })];
  formDialog(title, fields, [undo, ["Save", () => save(typed())]], onDone);
}

export function editGrade(path, learner, onDone) {
  const { our_grade: ours, grade, overridden, comment, held } = learner;
  const now = { what: "grade", ours, theirs: overridden ? grade : null, comment, note: held };
  overrideDialog(
    `Grade of ${learner.shownName}`,
    now,
    (values) => override(path, learner, null, values),
    onDone,
  );
}

export function editMark(path, learner, label, onDone) {
  const { our_mark: ours, mark, overridden, comment } = cellOf(learner, label);
  const now = { what: "score", ours, theirs: overridden ? mark : null, comment };
  const save = (values) => override(path, learner, label, values);
  overrideDialog(`${learner.shownName}, sentence ${label}`, now, save, onDone);
}
