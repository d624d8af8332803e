// One attempt in an assignment: hearing it, marking it, and moving it to where it belongs.

import { assignmentAddress, attemptAddress, go } from "../address.js";
import { change, read, readPage } from "../api.js";
import { askingButton, formDialog } from "../dialogs.js";
import { h } from "../dom.js";
import { forgetGradebook, keptGradebook, readGradebook, withShownNames } from "../gradebook.js";
import { stepLinks } from "../listing.js";
import { markingPanel } from "../marking.js";
import { lookOfRow, markTile } from "../marks.js";
import { neighbours, replaceStop, returnTo } from "../places.js";
import { pause } from "../signals.js";
import { action, field, heading, notice, select } from "../widgets.js";
import { date, moment, plainly } from "../words.js";
import { analysing } from "./job.js";
import { pairResult, pairTitle } from "./pair.js";

const NOT_KNOWN = ["", "Not known"];

async function moveDialog(assignment, attempt, signal, onDone) {
  const path = `v1/assignments/${assignment.id}`;
  const { learners } = keptGradebook(path) ?? (await readGradebook(path, signal));
  const changes = {};
  const choice = (name, options, attributes) => {
    const isListed = options.some(([value]) => value === attempt[name]);
    const choose = (value) => (changes[name] = value || undefined);
    return select(isListed ? options : [NOT_KNOWN, ...options], attempt[name], choose, attributes);
  };
  const people = learners.filter(({ learner }) => learner).map((each) => [each.learner, each.shownName]);
  const sentences = assignment.references.map(({ label, sentence }) => [label, `${label} ${sentence ?? ""}`]);
  const hasAudio = Boolean(attempt.audio_expires_at);
  const fields = [
    field(
      "Learner",
      choice("learner", people),
      "To add someone who is not listed, make a link for them first.",
    ),
    field(
      "Sentence",
      choice("sent_no", sentences, { disabled: !hasAudio }),
      hasAudio ? "For another sentence it is scored again." : "Without its audio it cannot be scored again.",
    ),
  ];
  const move = () => change("PATCH", `${path}/attempts/${attempt.id}`, changes);
  formDialog("Move this attempt", fields, [["Move", move]], onDone);
}

function otherAttempts(attempts, shown) {
  const tile = (attempt, index) =>
    markTile(lookOfRow(attempt), [`Attempt ${index + 1}`], {
      href: attemptAddress(attempt.assignment, attempt.id),
      title: moment(attempt.created_at),
      "aria-current": attempt.id === shown.id && "page",
    });
  const label = h("span", { class: "muted" }, "Attempts at this sentence, oldest first:");
  return attempts.length > 1 && h("div", { class: "row tiles" }, label, attempts.toReversed().map(tile));
}

export async function attemptView({ id, attempt: attemptId, signal, fail, refresh }) {
  const path = `v1/assignments/${id}`;
  const address = attemptAddress(id, attemptId);
  const freshRow = () => read(`${path}/attempts/${attemptId}`, { signal });
  const [assignment, attempt] = await Promise.all([read(path, { signal }), freshRow()]);
  const { learner: learnerId, sent_no: label } = attempt;
  const nothing = { items: [] };
  const [entries, siblings] = await Promise.all([
    learnerId ? readPage(`${path}/gradebook`, { learner: learnerId, signal }) : nothing,
    learnerId && label
      ? readPage(`${path}/attempts`, { learner: learnerId, sent_no: label, signal })
      : nothing,
  ]);
  const [learner] = withShownNames(entries.items);
  const isWaiting = attempt.status === "queued";
  if (isWaiting) pause(1000, signal).then(refresh, fail);

  const steps = neighbours(address);
  const back = { href: returnTo(assignmentAddress(id)), label: assignment.title };

  function onMoved(moved) {
    forgetGradebook();
    replaceStop(address, attemptAddress(id, moved.id));
    if (moved.id === attemptId) refresh();
    else location.replace(attemptAddress(id, moved.id));
  }

  async function remove() {
    await change("DELETE", `${path}/attempts/${attemptId}`);
    forgetGradebook();
    replaceStop(address);
    go(back.href);
  }

  const consequence = "It no longer counts, and the learner gets that attempt back.";
  const more = (faults) => [
    action("Move", () => moveDialog(assignment, attempt, signal, onMoved), { faults, class: "small" }),
    askingButton("Remove", "this attempt", remove, { consequence, faults }),
  ];
  const about = [
    learner && [h("bdi", {}, learner.shownName), " · "],
    label && ["Sentence ", h("bdi", {}, label), " · "],
    moment(attempt.created_at),
    attempt.audio_expires_at && ` · audio kept until ${date(attempt.audio_expires_at)}`,
  ];
  return [
    heading(pairTitle(attempt), { about, back, aside: stepLinks(steps, "attempt") }),
    !isWaiting && markingPanel({ path, learner, row: attempt, id: attemptId, more }),
    attempt.words_problem && notice("caution", plainly(attempt.words_problem.message)),
    otherAttempts(siblings.items, attempt),
    isWaiting ? analysing() : pairResult(attempt, { freshRow, signal }),
  ];
}
