// Which of the chosen files is the sheet, a model, a recording or the archive.
// The teacher's word decides, and then the service's rules.

import { post } from "./api.js";
import { baseName } from "./words.js";

export const isZip = ({ path }) => /\.zip$/i.test(path) && !baseName(path).startsWith(".");
export const isTable = ({ path }) => /\.(xls[xmb]?|ods|csv|tsv)$/i.test(path);
const isNumbered = (path) => /^\d{1,4}(\.\d+)?[a-z]?\.\w+$/i.test(baseName(path));
const isLoose = (path) => !path.includes("/");

// Settled models and recordings still tell the rules what the other files are.
const SORTED = [undefined, "reference", "recording"];
const NOTHING = { sheet: null, references: [], recordings: [], others: [] };

/** Of several tables, one that was added later is the correction, so the earlier ones are tried last. */
async function layoutOf(files, { hasSheet, set, signal }) {
  const tables = files.filter(isTable);
  const drops = [...new Set(tables.map(({ drop }) => drop))].sort((a, b) => b - a);
  for (const drop of hasSheet || !drops.length ? [null] : drops) {
    const isSetAside = (each) => isTable(each) && each.drop !== drop;
    const names = files.filter((each) => !isSetAside(each)).map(({ path }) => path);
    const layout = names.length
      ? await post("v1/batches/layout", { names, reference_set: set }, { signal })
      : NOTHING;
    if (layout.sheet || drop === null || drop === drops.at(-1)) {
      return { ...layout, others: [...layout.others, ...files.filter(isSetAside).map(({ path }) => path)] };
    }
  }
}

/** Among a set's files, students' recordings are those that a class's folder has beside its models' folder. */
function asModels({ references, recordings, others, sheet }) {
  const isClass = references.some((path) => !isLoose(path));
  const theirs = new Set(recordings.filter((path) => isClass && !isLoose(path)));
  const models = [...references, ...recordings.filter((path) => !theirs.has(path))];
  return { sheet, references: models, recordings: [], others: [...others, ...theirs] };
}

/**
 * Resolves to a Map from each path to its role: "archive", "sheet", "worksheet", "reference", "recording",
 * "other" or "unused". It also holds the settled roles of files inside the ZIP. The system's own files have none.
 */
export async function findRoles({ files, roles: settled }, { isSet, set, signal }) {
  const roles = new Map(settled);
  const open = files.filter(({ path }) => !roles.has(path));
  const has = (role) => [...roles.values()].includes(role);
  const layout = await layoutOf(
    files.filter((each) => !isZip(each) && SORTED.includes(roles.get(each.path))),
    { hasSheet: has("sheet"), set, signal },
  );
  const zips = open.filter(isZip).map(({ path }) => path);
  const archive = !has("archive") && zips.find((path) => isLoose(path) || !layout.recordings.length);
  // The service never takes all the audio for models, but it has not seen what the ZIP holds.
  const areModels = archive && !set && !layout.references.length && layout.recordings.every(isNumbered);
  const { sheet, references, recordings, others } = isSet || areModels ? asModels(layout) : layout;
  const hasModels = !isSet && has("reference");
  const isLateRecording = (path) => hasModels && isLoose(path) && !isNumbered(path);
  const found = [
    ["archive", archive ? [archive] : []],
    ["sheet", sheet ? [sheet] : []],
    ["recording", references.filter(isLateRecording)],
    ["reference", references],
    ["recording", recordings],
    [isSet ? "reference" : "recording", zips], // the service opens these too
    ["other", others],
  ];
  for (const [role, paths] of found) {
    for (const path of paths) if (!roles.has(path)) roles.set(path, role);
  }
  return roles;
}

/** The fields that send `files` in these `roles`. With a `set`, no other model is sent. */
export function fieldsOf(files, roles, { set }) {
  const paths = new Set(files.map(({ path }) => path));
  const loose = (role) => files.filter(({ path }) => roles.get(path) === role);
  const inZip = (role) =>
    [...roles].filter(([path, its]) => its === role && !paths.has(path)).map(([path]) => path);
  const ignored = (models) => (set ? models : []);
  return {
    archive: loose("archive")[0],
    sheet: loose("sheet")[0],
    references: set ? [] : loose("reference"),
    recordings: loose("recording"),
    other_names: [...loose("other"), ...ignored(loose("reference"))].map(({ path }) => path),
    as_sheet: inZip("sheet")[0],
    as_reference: set ? [] : inZip("reference"),
    as_recording: inZip("recording"),
    leave_out: [...inZip("unused"), ...ignored(inZip("reference"))],
  };
}

/** A preview needs only the names of recordings, but a ZIP's name does not say what it holds. */
export function withNamesOnly({ references, recordings, ...fields }) {
  const names = (files) => files.filter((each) => !isZip(each)).map(({ path }) => path);
  return {
    ...fields,
    references: references.filter(isZip),
    recordings: recordings.filter(isZip),
    reference_names: names(references),
    recording_names: names(recordings),
  };
}
