// How a learner stands with a sentence, for the list and for the sentence's own view.

import { h } from "../dom.js";
import { say } from "../phrases.js";
import { icon } from "../widgets.js";

export const titleOf = ({ sentence, label }) => sentence ?? say("sentence", { label });

export function teacherComment(text) {
  if (!text) return null;
  const label = h("small", { class: "with-icon" }, icon("note"), say("comment"));
  return h("div", { class: "comment" }, label, h("p", { dir: "auto" }, text));
}

export function standing({ label, mark, overridden, attempts, flagged, left }, work) {
  const badge = (tone, symbol, text) => h("span", { class: `badge ${tone}` }, icon(symbol), text);
  const isUnsent = ![null, "sent"].includes(work.outbox(label).state);
  return h(
    "p",
    { class: "standing" },
    mark !== null &&
      badge("", "check", say(overridden ? "teachersMark" : "best", { score: Math.round(mark) })),
    isUnsent && badge("caution", "upload", say("notSent")),
    flagged > 0 && badge("caution", "flag", say("toCheck")),
    mark === null && !attempts && !isUnsent && h("span", {}, say("notRecorded")),
    left !== null && !work.isClosed() && h("span", {}, say("attemptsLeft", { count: left })),
  );
}
