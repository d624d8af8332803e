// The assignment: the grade, the due date, and each sentence with what is left of it.

import { fill, h } from "../dom.js";
import { say } from "../phrases.js";
import { heading, icon } from "../widgets.js";
import { explainedFaults, when } from "./language.js";
import { linkWith } from "./link.js";
import { standing, teacherComment, titleOf } from "./standing.js";

function gradeLine(grade) {
  if (grade?.grade == null) return h("p", { class: "score" }, h("strong", { class: "none" }, say("noGrade")));
  const value = [h("strong", {}, Math.round(grade.grade)), " ", say("outOf100")];
  return h("div", {}, h("h2", {}, say("grade")), h("p", { class: "score" }, value));
}

function summary(work) {
  const { assignment, grade } = work;
  const sentences = work.sentences();
  const [done, total] = [sentences.filter(({ mark }) => mark !== null).length, sentences.length];
  const progress = say("progress", { done, total });
  const rule = grade?.overridden ? say("setByTeacher") : done < total && say(`missing.${assignment.missing}`);
  const due = assignment.due_at && say(work.isClosed() ? "closed" : "due", { date: when(assignment.due_at) });
  return h(
    "section",
    { class: "card stack tight" },
    h("div", {}, gradeLine(grade), rule && h("small", {}, rule)),
    h("div", {}, h("p", {}, progress), h("progress", { max: total, value: done, "aria-label": progress })),
    due && h("p", { class: "with-icon" }, icon("clock"), due),
    teacherComment(grade?.comment),
  );
}

/** The link itself stays when what it says changes, so that no tap is lost. */
function entry(label, work) {
  const about = h("div");
  const link = h("a", { href: linkWith({ sentence: label }), class: "card" }, about, icon("back"));
  function show(sentence) {
    const title = h("h2", { dir: "auto" }, titleOf(sentence));
    fill(about, title, standing(sentence, work), teacherComment(sentence.comment));
  }
  return { label, element: h("li", {}, link), show };
}

export function overview(work, signal) {
  const faults = explainedFaults();
  const [top, list] = [h("div"), h("ul", { class: "sentences", "aria-label": say("sentences") })];
  const labelsOf = (items) => JSON.stringify(items.map(({ label }) => label));
  let entries = [];
  function draw() {
    const sentences = work.sentences();
    if (labelsOf(entries) !== labelsOf(sentences)) {
      entries = sentences.map(({ label }) => entry(label, work));
      list.replaceChildren(...entries.map(({ element }) => element));
    }
    entries.forEach(({ show }, index) => show(sentences[index]));
    fill(top, summary(work));
  }
  work.changes.addEventListener("change", draw, { signal });
  draw();
  work.refresh().catch(faults.show);

  const { assignment, grade } = work;
  // An LMS's id for a learner means nothing to them.
  const name = grade?.name ?? (assignment.lms ? null : assignment.learner);
  return [
    heading(assignment.title, { about: name && h("bdi", {}, name) }),
    faults.element,
    top,
    list,
    h("small", {}, say("audioKept", { days: assignment.audio_days })),
  ];
}
