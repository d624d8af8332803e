// Reading and acting on a job, for the views that show one.

import { change, read } from "./api.js";
import { askingButton } from "./dialogs.js";
import { h } from "./dom.js";
import { pause } from "./signals.js";
import { icon } from "./widgets.js";
import { flagName, jobTitle, whyNoMark } from "./words.js";

export const STATES = {
  queued: ["clock", "Waiting"],
  running: ["clock", "Running"],
  succeeded: ["check", "Done"],
  failed: ["warning", "Failed"],
  canceled: ["cross", "Canceled"],
};

export const readJob = (id, options) => read(`v1/jobs/${id}`, options);
export const rowsEnded = ({ counts }) => counts.succeeded + counts.failed + counts.canceled;

/** The row at `position`, with fresh links; undefined past the end. */
export async function readRow(id, position, signal) {
  return (await read(`v1/jobs/${id}/results?cursor=${position}&limit=1`, { signal })).results[0];
}

/** Yields the job about once a second, the last time as soon as it has ended. */
export async function* follow(job, signal) {
  while (!job.finished_at) {
    const asked = performance.now();
    job = await readJob(job.id, { signal, wait: 1 });
    yield job;
    // A busy service answers without waiting.
    if (!job.finished_at) await pause(1000 - (performance.now() - asked), signal);
  }
}

/** A row that was analysed is still no success if it has no score, or one that is in doubt. */
function doubtOf(row) {
  if (row?.status !== "succeeded") return null;
  if (row.sentence_match === false) return ["warning", whyNoMark(row)];
  if (row.matched === false) return ["warning", "No match"];
  return row.flags.length > 0 ? ["flag", row.flags.map(flagName).join(", ")] : null;
}

export function stateBadge({ status, result }) {
  const doubt = doubtOf(result);
  const [symbol, word] = doubt ?? STATES[status];
  return h("span", { class: `badge ${doubt ? "caution" : status}` }, icon(symbol), word);
}

export function cancelButton(job, { faults, onDone }) {
  const cancel = () => change("POST", `v1/jobs/${job.id}/cancel`).then(onDone);
  const consequence = "Rows that have ended keep their results. The others are not analysed.";
  const answers = { yes: "Cancel the job", no: "Let it run" };
  return askingButton("Cancel", jobTitle(job), cancel, { consequence, ...answers, faults, key: job.id });
}

export function deleteButton(job, { faults, onDone }) {
  const remove = () => change("DELETE", `v1/jobs/${job.id}`).then(onDone);
  const consequence = "Its recordings, results and files are removed for good.";
  return askingButton("Delete", jobTitle(job), remove, { consequence, faults, key: job.id });
}
