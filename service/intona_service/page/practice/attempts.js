// A learner's attempts at one sentence, with the result of the newest or the chosen one.

import { read, readPage } from "../api.js";
import { fill, h } from "../dom.js";
import { say } from "../phrases.js";
import { resultCard } from "../result.js";
import { newestOnly, pause } from "../signals.js";
import { button, notice, waiting } from "../widgets.js";
import { when } from "./language.js";

const MOST_SHOWN = 12;
const POLL_MS = 1000;

function cautionsOf(attempt, { accepted = [] }) {
  if (!attempt.flags.length || accepted.includes(attempt.id)) return [];
  return [...attempt.flags.map((flag) => flag.message), say("flagged")];
}

/** `sentence()` is the sentence as it stands now. Call `load()` whenever there may be a new attempt. */
export function attemptsPanel(work, sentence, { faults, signal }) {
  const [result, history] = [h("div", { class: "stack" }), h("div")];
  const [nextLoad, nextResult] = [newestOnly(signal), newestOnly(signal)];
  const howTo = h("p", { class: "muted" }, say("howTo"));
  let attempts = [];

  function resultOf(attempt, shown) {
    if (attempt.status === "queued") return waiting(say("analysing"));
    if (attempt.status !== "succeeded") return notice("fault", attempt.error?.message ?? say("fault.other"));
    const freshRow = () => read(`${work.path}/attempts/${attempt.id}`, { signal: shown });
    const cautions = cautionsOf(attempt, sentence());
    return resultCard(attempt, { cautions, freshRow, faults, signal: shown }).element;
  }

  function chip(attempt, chosen) {
    const attributes = {
      class: "small",
      title: when(attempt.created_at),
      "aria-pressed": String(attempt === chosen),
      "data-key": attempt.id,
    };
    const choose = async () => show(await read(`${work.path}/attempts/${attempt.id}`, { signal }), attempt);
    return button(
      attempt.score === null ? "–" : Math.round(attempt.score),
      () => choose().catch(faults.show),
      attributes,
    );
  }

  /** `fresh` is `listed`, with links that have not expired. */
  function show(fresh, listed = fresh) {
    const shown = nextResult();
    fill(result, fresh ? resultOf(fresh, shown) : howTo);
    const chips = attempts.map((attempt) => chip(attempt, listed)).reverse();
    const attributes = { class: "row", role: "group", "aria-label": say("yourAttempts") };
    fill(history, chips.length > 1 && h("div", attributes, h("small", {}, say("yourAttempts")), chips));
  }

  async function load() {
    const query = { sent_no: sentence().label, limit: MOST_SHOWN, signal: nextLoad() };
    nextResult();
    fill(result, sentence().attempts ? waiting(say("loading")) : howTo);
    for (;;) {
      attempts = (await readPage(`${work.path}/attempts`, query)).items;
      show(attempts[0]);
      if (attempts[0]?.status !== "queued") return;
      await pause(POLL_MS, query.signal);
      await work.refresh();
    }
  }

  function failed(error) {
    if (error.name !== "AbortError") fill(result);
    faults.show(error);
  }

  return { element: h("div", { class: "stack tight" }, result, history), load: () => load().catch(failed) };
}
