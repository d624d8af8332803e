// The LMS's own grade sheet, which the Grades download fills in, and whom that download leaves out.

import { change, post, read } from "./api.js";
import { chooseButton } from "./choosing.js";
import { fill, h } from "./dom.js";
import { action, faultBox, notice } from "./widgets.js";
import { count, personName, plainly } from "./words.js";

const HOW =
  "In Moodle, choose “Download grading worksheet”; in Canvas, export the gradebook. Choose that file here, " +
  "and “Grades” gives it back filled in. Moodle can import no other file.";

/** For the job or assignment at `book`. `check()` says what the Grades download holds now. */
export function worksheetPanel(book, signal) {
  const path = `${book}/worksheet`;
  const faults = faultBox();
  const outcome = h("div", { class: "stack tight" });

  function show({ has_worksheet: hasWorksheet, filled, skipped }) {
    const form = hasWorksheet ? "your worksheet" : "Intona’s own table";
    const line = ({ name, learner, message }) =>
      h("li", {}, h("strong", { dir: "auto" }, personName(name, learner)), ": ", plainly(message));
    const left = skipped.length > 0 && [
      ` It leaves out ${count(skipped.length, "student")}:`,
      h("ul", { class: "names" }, skipped.map(line)),
    ];
    fill(
      outcome,
      notice(left ? "caution" : "good", `“Grades” gives ${form}, with ${count(filled, "grade")}.`, left),
      hasWorksheet && h("div", {}, action("Use no worksheet", remove, { faults, class: "quiet small" })),
    );
  }

  const check = () => read(path, { signal }).then(show);
  const remove = () => change("DELETE", path).then(check);

  function send([worksheet]) {
    faults.clear();
    post(path, { worksheet }, { method: "PUT", signal }).then(show, faults.show);
  }

  const choose = chooseButton("Choose the worksheet", send, { class: "small" });
  const details = h(
    "details",
    { ontoggle: () => details.open && check().catch(faults.show) },
    h("summary", {}, "Grades for Moodle or Canvas"),
    h("div", { class: "stack tight" }, h("p", { class: "muted" }, HOW), h("div", {}, choose)),
  );
  return { element: h("div", { class: "stack tight" }, details, faults.element, outcome), check };
}
