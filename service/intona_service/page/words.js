// Numbers, dates and states as people read them.

const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

const ROW_ERRORS = new Map([
  ["invalid_row", "Bad row"],
  ["missing_reference", "No model"],
  ["missing_recording", "No file"],
  ["ambiguous_file", "Which file?"],
  ["unreadable_audio", "Unreadable"],
  ["no_audio_track", "No sound"],
  ["truncated_audio", "Cut short"],
  ["too_long", "Too long"],
  ["no_speech", "No speech"],
  ["steady_pitch", "No melody"],
  ["unrecognized", "Not in the set"],
]);

export const number = (value) => value.toLocaleString("en");
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const date = (text) => DATE.format(new Date(text));
export const moment = (text) => MOMENT.format(new Date(text));
export const megabytes = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;
export const span = ({ start, end }) => `${start.toFixed(1)}–${end.toFixed(1)} s`;
export const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);
export const setTitle = (set) => set.name ?? `Set of ${moment(set.created_at)}`;

export function jobTitle(job) {
  if (job.name) return job.name;
  if (job.kind === "batch") return `Class of ${count(job.counts.total, "row")}`;
  return job.result?.sentence ?? job.result?.audio_file ?? "One recording";
}

/** Why a row has no mark, in a word or two. */
export function whyNoMark(row) {
  if (row.error) return ROW_ERRORS.get(row.error.code) ?? "Failed";
  if (row.status === "succeeded") return "Other sentence";
  return row.status === "canceled" ? "Canceled" : "Waiting";
}
