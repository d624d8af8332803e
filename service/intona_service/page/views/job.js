// The addresses of one job and of one of its rows.

import { go, jobAddress, rowAddress } from "../address.js";
import { pause, Problem } from "../api.js";
import { h } from "../dom.js";
import { cancelButton, deleteButton, follow, readJob, readRow } from "../jobs.js";
import { tryAgain } from "../pair-draft.js";
import { action, faultBox, heading, waiting } from "../widgets.js";
import { jobTitle, moment } from "../words.js";
import { pairResult, pairTitle } from "./pair.js";
import { batchView, noteOpenedRow, tableAddress } from "./results.js";

const analysing = () => h("div", { class: "card empty" }, waiting("Listening to the recording…"));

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
    deleteButton(job, { faults, onDone: () => go("#/jobs") }),
    job.kind === "comparison" &&
      action("Try again", () => tryAgain(job, row, 0, signal), { faults, class: "primary" }),
  ];
  const about = [job.name, moment(job.created_at)].filter(Boolean).join(" · ");
  return [heading(pairTitle(row), { about, aside }), faults.element, pairResult(job, row, 0, signal)];
}

export async function jobView(visit) {
  const job = await readJob(visit.id, { signal: visit.signal });
  return job.kind === "batch" ? batchView(job, visit) : singleView(job, visit);
}

export async function rowView({ id, position: digits, signal, fail, refresh }) {
  const position = Number(digits);
  const [job, row] = await Promise.all([readJob(id, { signal }), readRow(id, position, signal)]);
  if (!row) throw new Problem(404);
  noteOpenedRow(id, position);
  const isWaiting = row.status === "queued";
  if (isWaiting) {
    (async () => {
      do await pause(1000, signal);
      while ((await readRow(id, position, signal)).status === "queued");
      refresh();
    })().catch(fail);
  }

  const faults = faultBox();
  const neighbour = (label, other) =>
    other >= 0 &&
    other < job.counts.total &&
    h("a", { class: "button quiet", href: rowAddress(id, other) }, label);
  const about = [
    row.student && [h("bdi", {}, row.student), " · "],
    row.sent_no && ["Sentence ", h("bdi", {}, row.sent_no), " · "],
    `Row ${row.row}`,
  ];
  const aside = [
    neighbour("Previous row", position - 1),
    neighbour("Next row", position + 1),
    row.links.reference_audio &&
      action("Try it yourself", () => tryAgain(job, row, position, signal), { faults }),
  ];
  const back = { href: tableAddress(id) ?? jobAddress(id), label: jobTitle(job) };
  return [
    heading(pairTitle(row), { about, aside, back }),
    faults.element,
    isWaiting ? analysing() : pairResult(job, row, position, signal),
  ];
}
