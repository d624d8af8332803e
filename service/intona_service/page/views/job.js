// The addresses of one job and of one of its rows.

import { attemptsAddress, go, jobAddress, rowAddress } from "../address.js";
import { readPage } from "../api.js";
import { h } from "../dom.js";
import { forgetGradebook, keptGradebook, readGradebook } from "../gradebook.js";
import { cancelButton, deleteButton, follow, readJob, readRow } from "../jobs.js";
import { stepLinks } from "../listing.js";
import { markingPanel } from "../marking.js";
import { tryAgain } from "../pair-draft.js";
import { neighbours, returnTo } from "../places.js";
import { pause } from "../signals.js";
import { Problem } from "../transport.js";
import { action, faultBox, heading, notice, waiting } from "../widgets.js";
import { jobTitle, moment } from "../words.js";
import { pairResult, pairTitle } from "./pair.js";
import { batchView } from "./results.js";

const NEARBY = 100;

export const analysing = () => h("div", { class: "card empty" }, waiting("Listening to the recording…"));

function singleView(job, { signal, fail, refresh }) {
  const faults = faultBox();
  const row = job.result;
  if (!row) {
    (async () => {
      for await (const now of follow(job, signal)) if (now.finished_at) refresh();
    })().catch(fail);
    const aside = cancelButton(job, { faults, onDone: refresh });
    return [heading(jobTitle(job), { aside }), faults.element, analysing()];
  }
  const aside = [
    deleteButton(job, { faults, onDone: () => go(returnTo("#/jobs")) }),
    job.kind === "comparison" &&
      action("Try again", () => tryAgain(job, row, 0, signal), { faults, class: "primary" }),
  ];
  const about = [job.name, moment(job.created_at)].filter(Boolean).join(" · ");
  const result = pairResult(row, { freshRow: () => readRow(job.id, 0, signal), signal });
  return [heading(pairTitle(row), { about, aside }), faults.element, result];
}

export async function jobView(visit) {
  const job = await readJob(visit.id, { signal: visit.signal });
  return job.kind === "batch" ? batchView(job, visit) : singleView(job, visit);
}

/** For a row that was not reached from a list: those beside it in the job, where positions may have gaps. */
async function neighboursInJob(id, position, signal) {
  const around = { cursor: Math.max(0, position - NEARBY), limit: 2 * NEARBY + 1, signal };
  const positions = (await readPage(`v1/jobs/${id}/results`, around)).items.map((row) => row.position);
  const address = (other) => other !== undefined && rowAddress(id, other);
  return {
    previous: address(positions.findLast((other) => other < position)),
    next: address(positions.find((other) => other > position)),
  };
}

async function marking(job, row, signal) {
  if (job.assignment) {
    const href = attemptsAddress(job.assignment, row.learner ?? "");
    return notice("good", "This recording is marked in its assignment. ", h("a", { href }, "Open it there"));
  }
  const path = `v1/jobs/${job.id}`;
  const { learners } = keptGradebook(path) ?? (await readGradebook(path, signal));
  const learner = learners.find((each) => each.learner === row.learner);
  return markingPanel({ path, learner, row, id: String(row.position) });
}

export async function rowView({ id, position: digits, signal, fail, refresh }) {
  const position = Number(digits);
  const [job, row] = await Promise.all([readJob(id, { signal }), readRow(id, position, signal)]);
  if (!row) throw new Problem(404);
  const isWaiting = row.status === "queued";
  if (isWaiting) {
    (async () => {
      do await pause(1000, signal);
      while ((await readRow(id, position, signal))?.status === "queued");
      forgetGradebook();
      refresh();
    })().catch(fail);
  }

  const isMarked = job.kind === "batch" && job.profile === "speech" && !isWaiting;
  const [steps, marks] = await Promise.all([
    neighbours(rowAddress(id, position)) ?? neighboursInJob(id, position, signal),
    isMarked && marking(job, row, signal),
  ]);
  const faults = faultBox();
  const about = [
    row.student && [h("bdi", {}, row.student), " · "],
    row.sent_no && ["Sentence ", h("bdi", {}, row.sent_no), " · "],
    `Row ${row.row}`,
  ];
  const aside = [
    stepLinks(steps, "row"),
    row.links.reference_audio &&
      action("Try it yourself", () => tryAgain(job, row, position, signal), { faults }),
  ];
  const back = { href: returnTo(jobAddress(id)), label: jobTitle(job) };
  return [
    heading(pairTitle(row), { about, aside, back }),
    faults.element,
    marks,
    isWaiting ? analysing() : pairResult(row, { freshRow: () => readRow(id, position, signal), signal }),
  ];
}
