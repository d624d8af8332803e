// What a teacher can do about one attempt, in a batch or an assignment.

import { fill, h } from "./dom.js";
import { cellOf, editMark, override } from "./gradebook.js";
import { markText } from "./marks.js";
import { action, button, faultBox, icon } from "./widgets.js";
import { count, flagName } from "./words.js";

function standing(cell, id) {
  if (cell.overridden)
    return `You gave this sentence ${markText(cell.mark)}. Intona: ${markText(cell.our_mark)}.`;
  if (!cell.assigned) return "This sentence is not assigned, so it is no part of the grade.";
  if (cell.mark === null) return "No attempt at this sentence counts yet.";
  if (cell.attempt !== id) return `Another attempt counts, with ${markText(cell.mark)}.`;
  return `This attempt counts${cell.attempts > 1 ? `, as the best of ${count(cell.attempts, "attempt")}` : ""}.`;
}

/**
 * `id` names the `row` in the gradebook at `path`, and `learner` is its entry there, if it has one.
 * `more(faults)` gives further buttons.
 */
export function markingPanel({ path, learner, row, id, more }) {
  const element = h("section", { class: "card stack tight", "aria-label": "Marking" });
  const faults = faultBox();

  function acceptance(cell) {
    const isAccepted = cell.accepted.includes(id);
    const values = { accept: !isAccepted, attempt: id };
    const toggle = () => override(path, learner, row.sent_no, values).then(draw);
    const effect = isAccepted ? "You accepted it all the same." : "It does not count until you accept it.";
    const attributes = { faults, class: isAccepted ? "small" : "small primary", "data-key": "accept" };
    return {
      text: h("p", { class: "with-icon" }, icon("flag"), `${row.flags.map(flagName).join(", ")}. ${effect}`),
      control: action(isAccepted ? "Undo the acceptance" : "Accept", toggle, attributes),
    };
  }

  function draw() {
    const cell = learner?.learner && row.sent_no && cellOf(learner, row.sent_no);
    const flagged = cell && row.flags.length > 0 && acceptance(cell);
    const edit = () => editMark(path, learner, row.sent_no, draw);
    const lack = row.learner ? "Its sentence is not known" : "It is not known whose this is";
    fill(
      element,
      h(
        "div",
        { role: "status" },
        h("p", {}, h("strong", {}, cell ? standing(cell, id) : `${lack}, so it is part of no grade.`)),
        flagged?.text,
        cell?.comment && h("p", { class: "comment" }, "Your comment: ", h("bdi", {}, cell.comment)),
      ),
      h(
        "div",
        { class: "row" },
        flagged?.control,
        cell && button("Change the score or comment", edit, { class: "small", "data-key": "override" }),
        more?.(faults),
      ),
      faults.element,
    );
  }

  draw();
  return element;
}
