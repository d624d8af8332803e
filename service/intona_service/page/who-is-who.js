// The students that a batch's file names give, and a choice of other readings where these are in doubt.

import { h } from "./dom.js";
import { button, field, notice, textInput } from "./widgets.js";
import { count, naturally, number, personName, someOf } from "./words.js";

const MOST_NAMES = 500;
const MOST_CHOICES = 6;
const DOUBT =
  "The file names do not settle who is who, so these students would get no grade. Which list is right?";
const HINT = "Write {student} where the name stands, {number} for a number and * for anything else.";

function studentChips(students, absent) {
  const chip = ({ student, learner, recordings, unclear }) =>
    h(
      "li",
      { class: (unclear || !recordings) && "caution" },
      h("bdi", {}, personName(student, learner)),
      h(
        "small",
        {},
        [recordings ? number(recordings) : "no audio", unclear && "in doubt"].filter(Boolean).join(", "),
      ),
    );
  const all = [...students, ...absent].sort((a, b) => naturally(a.student ?? "", b.student ?? ""));
  const more = all.length > MOST_NAMES && h("li", {}, `and ${number(all.length - MOST_NAMES)} more`);
  return h(
    "ul",
    { class: "chips students", "aria-label": "Students" },
    all.slice(0, MOST_NAMES).map(chip),
    more,
  );
}

function readings(choices, chosen, onChoose) {
  const choice = ({ pattern, students, unmatched }) => {
    const left = unmatched > 0 && h("small", {}, ` (${count(unmatched, "file")} with no student)`);
    const text = h(
      "span",
      {},
      h("strong", {}, count(students.length, "student")),
      ": ",
      h("bdi", {}, someOf(students)),
      left,
    );
    return button(text, () => onChoose(pattern), {
      class: "reading",
      "aria-pressed": String(pattern === chosen),
    });
  };
  return h("div", { class: "stack tight" }, choices.slice(0, MOST_CHOICES).map(choice));
}

function patternField(chosen, onChoose) {
  const input = textInput(chosen, () => {}, { maxlength: 200, placeholder: "{student}_*" });
  input.addEventListener("change", () => {
    const pattern = input.value.trim();
    // A refused pattern would leave no preview, and so no place to put it right.
    const fits =
      !pattern || (pattern.includes("{student}") && !/\{(?!student\}|number\})[^{}]*\}/.test(pattern));
    input.setCustomValidity(fits ? "" : HINT);
    if (input.reportValidity()) onChoose(pattern);
  });
  return field("Who is who", input, HINT);
}

/** `chosen` is the teacher's pattern, if any, and `onChoose` gets another. */
export function whoIsWho({ students, without_audio: absent, student_patterns: choices }, chosen, onChoose) {
  const isInDoubt = students.some(({ unclear }) => unclear);
  const others = [
    readings(choices, chosen, onChoose),
    patternField(chosen, onChoose),
    chosen &&
      h(
        "div",
        {},
        button("Let Intona work it out", () => onChoose(""), { class: "quiet" }),
      ),
  ];
  const summary = h("summary", {}, "These are not the students");
  return h(
    "section",
    { class: "stack tight" },
    h("h2", {}, count(students.length + absent.length, "student")),
    studentChips(students, absent),
    isInDoubt
      ? [notice("caution", DOUBT), others]
      : h("details", { open: Boolean(chosen) }, summary, h("div", { class: "stack tight" }, others)),
  );
}
