// Whether each learner's grade has reached the LMS, for an assignment that was launched from one.

import { change, readAll } from "./api.js";
import { betweenClicks, fill, h } from "./dom.js";
import { markText } from "./marks.js";
import { newestOnly, pause } from "./signals.js";
import { action, faultBox, notice } from "./widgets.js";

const STATES = {
  none: "Nothing yet",
  waiting: "On its way",
  sent: "Sent",
  held: "Not sent",
  refused: "Refused",
};
const POLL_MS = 2000;

/** A `column` for the gradebook and an `element` for above it. `check()` reads the states, and `redraw` shows them. */
export function lmsState(path, { redraw, signal }) {
  const faults = faultBox();
  const roster = h("div");
  const newCheck = newestOnly(signal);
  let states = new Map();

  async function follow(current) {
    for (;;) {
      const { items, roster_error: rosterError } = await readAll(`${path}/lms`, { signal: current });
      await betweenClicks();
      current.throwIfAborted();
      states = new Map(items.map((each) => [each.learner, each]));
      fill(roster, rosterError && notice("caution", rosterError));
      redraw();
      if (!items.some(({ state }) => state === "waiting")) return;
      await pause(POLL_MS, current);
    }
  }

  const check = () => void follow(newCheck()).catch(faults.show);

  function cell({ learner, shownName }) {
    if (!states.has(learner)) return h("small", {}, "Not from the LMS");
    const { state, reason, sent_grade: sent } = states.get(learner);
    const send = () => change("POST", `${path}/lms/send`, { learner }).then(check);
    const isStuck = state === "held" || state === "refused" || (state === "waiting" && reason);
    const names = { "aria-label": `Send the grade of ${shownName} again`, "data-key": `send ${learner}` };
    return [
      state === "sent" ? `${STATES.sent}: ${markText(sent)}` : STATES[state],
      reason && h("small", {}, reason),
      isStuck && action("Send again", send, { faults, class: "small", ...names }),
    ];
  }

  const value = ({ learner }) => states.get(learner)?.state;
  const column = { key: "lms", label: "In the LMS", class: "sending", value, cell };
  return { column, check, element: h("div", { class: "stack tight" }, roster, faults.element) };
}
