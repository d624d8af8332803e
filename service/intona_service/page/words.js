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
  ["invalid_pitch_tier", "Bad PitchTier"],
  ["audio_lost", "Audio lost"],
  ["unrecognized", "Not in the set"],
]);

const FLAGS = new Map([
  ["model_audio", "Model’s own audio"],
  ["duplicate", "Duplicate"],
  ["other_sound", "Other sound"],
  ["noisy", "Noisy"],
  ["clipped", "Clipped"],
  ["unclear_words", "Unclear words"],
  ["student_unclear", "Whose is it?"],
  ["sentence_unclear", "Which sentence?"],
]);

export const MISSING_RULES = new Map([
  ["hold", "A missing sentence holds the grade"],
  ["zero", "A missing sentence counts as 0"],
  ["ignore", "A missing sentence is left out"],
]);

// The service speaks to programs, and names their fields. These are the same things on the page.
const FIELDS = new Map([
  ["archive", "ZIP"],
  ["encoding", "“Text encoding”"],
  ["reference_set", "reference set"],
  ["language", "“Language”"],
  ["references", "models"],
  ["sent_no", "sentence"],
  ["student_pattern", "“Who is who”"],
]);
const MOST_NAMED = 4;

export const plainly = (message) =>
  message.replace(
    /(?:the )?`(\w+)` field|`(\w+)`/g,
    (_, a, b) => FIELDS.get(a ?? b) ?? (a ?? b).replaceAll("_", " "),
  );

export const naturally = new Intl.Collator(undefined, { numeric: true }).compare;

// Accents go, and the letters that have theirs built in. Marks that are vowels, as in Thai or Hindi, stay.
const PLAIN_LETTERS = { ø: "o", ł: "l", đ: "d", ı: "i", ß: "ss", æ: "ae", œ: "oe", ς: "σ" };
const folded = (text) =>
  text
    .toLowerCase()
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .replace(/[øłđıßæœς]/g, (letter) => PLAIN_LETTERS[letter]);

/** A test of whether any of some texts holds what was typed, whatever the case and the accents. */
export function finder(typed) {
  const wanted = folded((typed ?? "").trim());
  return (...texts) => !wanted || texts.some((text) => text && folded(text).includes(wanted));
}

export function someOf(names) {
  const more = names.length > MOST_NAMED ? ` and ${number(names.length - MOST_NAMED)} more` : "";
  return (
    names
      .slice(0, MOST_NAMED)
      .map((name) => `“${name}”`)
      .join(", ") + more
  );
}

/** An id that begins with the name is that name with what tells it from a namesake. */
export const personName = (name, id) => (name && id?.startsWith(name) ? id : (name ?? id ?? "No name"));

export const flagName = ({ code }) => FLAGS.get(code) ?? "Flagged";
export const number = (value) => value.toLocaleString("en");
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const date = (text) => DATE.format(new Date(text));
export const moment = (text) => MOMENT.format(new Date(text));
export const megabytes = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;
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
