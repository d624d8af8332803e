// The learner's page: shows the assignment, or the sentence that the address names.

import { authorizeWith } from "../api.js";
import { fill, h } from "../dom.js";
import { say } from "../phrases.js";
import { newestOnly } from "../signals.js";
import { Problem } from "../transport.js";
import { notice, waiting } from "../widgets.js";
import { explain, languageSwitch, speakFirstOf } from "./language.js";
import { link, linkWith } from "./link.js";
import { overview } from "./overview.js";
import { sentenceView } from "./sentence.js";
import { openWork } from "./work.js";

const main = document.querySelector("main");
const [nextVisit, nextSession] = [newestOnly(), newestOnly()];
let session = {};

function speak(assignment) {
  speakFirstOf(link().language, assignment?.feedback_language);
  fill(document.getElementById("away"), say("away"));
  fill(
    document.getElementById("language"),
    languageSwitch((language) => location.replace(linkWith({ language }))),
  );
}

/** The work is read once for each link, so that moving between its sentences needs no connection. */
function workOf({ assignment, token }) {
  if (!assignment || !token) throw new Problem(404);
  if (session.assignment !== assignment || session.token !== token) {
    speak();
    fill(main, waiting(say("loading")));
    const signal = nextSession();
    authorizeWith({ token: () => token });
    session = { assignment, token, work: openWork(assignment, signal) };
  }
  return session.work;
}

async function show() {
  const signal = nextVisit();
  try {
    const work = await workOf(link());
    signal.throwIfAborted();
    speak(work.assignment);
    const sentence = work.sentences().find(({ label }) => label === link().sentence);
    fill(main, sentence ? sentenceView(work, sentence, signal) : overview(work, signal));
    document.title = `${work.assignment.title} · Intona`;
    scrollTo(0, 0);
    if (!document.activeElement.closest("#language")) main.querySelector("h1").focus({ preventScroll: true });
  } catch (error) {
    if (signal.aborted) return;
    speak();
    fill(main, notice("fault", h("p", {}, explain(error))));
  }
}

addEventListener("hashchange", show);
show();
