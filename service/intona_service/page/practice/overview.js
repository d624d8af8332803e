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

function entry(sentence, work) {
  const attributes = {
    href: linkWith({ sentence: sentence.label }),
    class: "card",
    "data-key": sentence.label,
  };
  const about = [h("h2", { dir: "auto" }, titleOf(sentence)), standing(sentence, work)];
  return h("li", {}, h("a", attributes, h("div", {}, about, teacherComment(sentence.comment)), icon("back")));
}

export function overview(work, signal) {
  const faults = explainedFaults();
  const body = h("div", { class: "stack" });
  function draw() {
    const entries = work.sentences().map((sentence) => entry(sentence, work));
    fill(body, summary(work), h("ul", { class: "sentences", "aria-label": say("sentences") }, entries));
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
    body,
    h("small", {}, say("audioKept", { days: assignment.audio_days })),
  ];
}
