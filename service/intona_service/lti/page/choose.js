// A teacher adds an activity in the LMS: makes an assignment, and hands the LMS a signed link to it.

import { fill, h } from "../../page/dom.js";
import { action, button, faultBox, field, heading, icon, select, textInput } from "../../page/widgets.js";
import { pickedSentences, recordedSentences } from "./sentences.js";

const DIALOG_CLOSED =
  "The course’s dialog was closed. Your recordings are kept: open the dialog again, and pick them.";

const given = new URLSearchParams(location.hash.slice(1));
const token = given.get("token");
const isOwnWindow = given.has("window");
// Moodle's dialog may not use the microphone. Only some browsers tell that beforehand.
const mayRecord = window.top === window || document.featurePolicy?.allowsFeature("microphone");
history.replaceState(null, "", location.pathname);

/** A GET, or a POST of a form or of JSON. `path` is under the service's root. */
async function ask(path, body) {
  const isJson = body && !(body instanceof FormData);
  const answer = await fetch(`../${path}`, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${token}`, ...(isJson && { "Content-Type": "application/json" }) },
    body: isJson ? JSON.stringify(body) : body,
  }).catch(() => null);
  if (answer?.ok) return answer.json();
  const problem = await answer?.json().catch(() => null);
  throw new Error(problem?.detail ?? "Intona did not answer. Nothing here is lost: try again.");
}

/** Only the LMS's dialog can finish, so a window of our own hands its answer to the page that opened it. */
function returnToLms({ url, jwt }) {
  if (isOwnWindow) {
    if (!window.opener) throw new Error(DIALOG_CLOSED);
    return window.opener.postMessage({ url, jwt }, location.origin);
  }
  const form = h("form", { method: "post", action: url }, h("input", { type: "hidden", name: "JWT", value: jwt }));
  document.body.append(form);
  form.submit();
}

function windowOffer(title, faults) {
  function open() {
    const own = window.open(`choose#${new URLSearchParams({ token, title: title.value, window: "" })}`);
    if (!own) return faults.show(new Error("The browser blocked the window. Allow pop-ups, or choose files."));
    addEventListener("message", ({ source, origin, data }) => {
      if (source !== own || origin !== location.origin) return;
      own.close();
      returnToLms(data);
    });
  }
  const offer = button([icon("microphone"), "Record in a new window"], open);
  const text = "The microphone may not work in this dialog. Keep it open meanwhile.";
  return h("div", { class: "row" }, offer, h("small", {}, text));
}

async function choiceView(faults) {
  if (!token) throw new Error("Close this page, and choose the activity’s content in your course again.");
  const { sets, max_audio_seconds: longest } = await ask("lti/choices");
  const recorded = recordedSentences({ ask, faults, longest, mayRecord });
  const title = textInput(given.get("title"), () => {}, { maxlength: 200, dir: "auto" });
  const offer = !mayRecord && windowOffer(title, faults);
  const holder = h("div", { class: "stack tight" }, offer, recorded.element);
  const attempts = h("input", { type: "number", min: 1, max: 1000, placeholder: "No limit" });
  let source = recorded;

  function chooseSource(setId) {
    faults.clear();
    source = setId ? pickedSentences(setId, { ask, faults }) : recorded;
    fill(holder, !setId && offer, source.element);
  }

  async function add() {
    const name = title.value.trim();
    if (!name) throw new Error("Give the activity a title.");
    if (!attempts.reportValidity()) return;
    const fields = { title: name, max_attempts: attempts.valueAsNumber || null, ...(await source.chosen(name)) };
    const assignment = await ask("v1/assignments", fields);
    returnToLms(await ask(`lti/deep-links/${assignment.id}`, {}));
  }

  const sources = [["", "Record new sentences"], ...sets.map(({ id, name }) => [id, `Pick from: ${name ?? id}`])];
  return [
    h("div", { class: "columns" }, field("Title", title), field("Attempts at each sentence", attempts)),
    sets.length > 0 && field("Sentences", select(sources, "", chooseSource)),
    holder,
    faults.element,
    h("div", { class: "row" }, action("Add to the course", add, { faults, class: "primary" })),
  ];
}

const faults = faultBox();
const about = "Learners listen to each model, say it themselves, and are graded on their intonation.";
fill(
  document.querySelector("main"),
  heading("Choose the sentences", { about }),
  await choiceView(faults).catch((error) => (faults.show(error), faults.element)),
);
