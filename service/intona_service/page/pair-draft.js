// What "Try a pair" holds. The model is a `{path, file}`, or a reference set's `{set, label}`.

import { go } from "./address.js";
import { ownLink, readFile } from "./api.js";
import { confirmed } from "./dialogs.js";
import { openDraft } from "./drafts.js";
import { readJob, readRow } from "./jobs.js";

const BLANK = { model: null, attempt: null, sentence: "", profile: "speech", lastJob: null };

export const openPairDraft = () => openDraft("pair", BLANK);

/** An attempt that was sent stays in the form until it is known to have a result, since the model may be at fault. */
export async function releaseScoredAttempt(signal) {
  const { values, update } = await openPairDraft();
  if (!values.attempt || !values.lastJob) return;
  const job = await readJob(values.lastJob.id, { signal }).catch((error) => {
    if (error.status !== 404) throw error;
  });
  if (!job || job.result?.status === "succeeded") await update({ attempt: null });
}

export async function tryWith(changes) {
  const { values, update } = await openPairDraft();
  if (values.attempt?.recorded && !values.lastJob) {
    const consequence = "“Try a pair” holds a recording that was never compared.";
    if (!(await confirmed("Discard your recording?", consequence, { yes: "Discard", no: "Keep it" }))) return;
  }
  await update({ ...BLANK, ...changes });
  go("#/try");
}

async function modelOf(job, position, signal) {
  const row = await readRow(job.id, position, signal);
  if (!row.links.reference_audio) return null;
  const file = await readFile(ownLink(row.links.reference_audio), (answer) => answer.blob(), { signal });
  return { path: row.reference_file ?? "Model", file };
}

/** Go back to the form with this row's model. Someone who spoke last time is recorded at once. */
export async function tryAgain(job, row, position, signal) {
  const { values, update } = await openPairDraft();
  if (values.lastJob?.id === job.id) {
    await update({ profile: job.profile });
    return go(values.lastJob.recorded && !row.error ? "#/try?record=1" : "#/try");
  }
  const model = await modelOf(job, position, signal);
  return tryWith({ model, sentence: row.sentence ?? "", profile: job.profile });
}
