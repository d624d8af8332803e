// What "Try a pair" holds. The model is a `{path, file}`, or a reference set's `{set, label}`.

import { go } from "./address.js";
import { ownLink, readFile } from "./api.js";
import { openDraft } from "./drafts.js";
import { readRow } from "./jobs.js";

const BLANK = { model: null, attempt: null, sentence: "", profile: "speech", lastJob: null };

export const openPairDraft = () => openDraft("pair", BLANK);

export async function tryWith(values) {
  await (await openPairDraft()).update({ ...BLANK, ...values });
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
    await update({ attempt: null, profile: job.profile });
    return go(values.lastJob.recorded ? "#/try?record=1" : "#/try");
  }
  const model = await modelOf(job, position, signal);
  return tryWith({ model, sentence: row.sentence ?? "", profile: job.profile });
}
