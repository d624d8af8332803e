// Which of the chosen files is the sheet, a model, a recording or the archive. The service's rules decide.

import { post } from "./api.js";
import { baseName } from "./words.js";

const isZip = ({ path }) => /\.zip$/i.test(path) && !baseName(path).startsWith(".");
const isNumbered = ({ path }) => /^\d{1,4}(\.\d+)?[a-z]?\.\w+$/i.test(baseName(path));
const isLoose = ({ path }) => !path.includes("/");

async function layoutOf(files, set, signal) {
  if (!files.length) return { sheet: null, references: [], recordings: [] };
  const byPath = new Map(files.map((each) => [each.path, each]));
  const layout = await post(
    "v1/batches/layout",
    { names: [...byPath.keys()], reference_set: set },
    { signal },
  );
  const pick = (paths) => paths.map((path) => byPath.get(path));
  return {
    sheet: byPath.get(layout.sheet),
    references: pick(layout.references),
    recordings: pick(layout.recordings),
  };
}

/** Returns `{sheet, references, recordings, archive}`, named as the API's fields are. */
export async function sortFiles(files, { set, signal }) {
  const layout = await layoutOf(
    files.filter((each) => !isZip(each)),
    set,
    signal,
  );
  // A ZIP inside a folder that has its own recordings is a backup or an old result.
  const zips = files.filter((each) => isZip(each) && (isLoose(each) || !layout.recordings.length));
  if (zips.length > 1) {
    const names = zips.map(({ path }) => `“${path}”`).join(", ");
    throw new Error(
      `One ZIP can be sent at a time, and there are ${zips.length}: ${names}. Unpack the others.`,
    );
  }
  return { ...layout, archive: zips[0] };
}

/** As `sortFiles`, where `models` are files that the teacher named as such. */
export async function sortClass({ files, models, set }, signal) {
  const parts = await sortFiles(files, { set, signal });
  if (set) return parts;
  if (models.length)
    return { ...parts, references: models, recordings: [...parts.references, ...parts.recordings] };
  // The service never takes all the audio for models, but it has not seen what the ZIP holds.
  const areModels = parts.archive && !parts.references.length && parts.recordings.every(isNumbered);
  return areModels ? { ...parts, references: parts.recordings, recordings: [] } : parts;
}
