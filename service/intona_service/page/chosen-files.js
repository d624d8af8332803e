// The files of a form, and the teacher's changes to them. Each function gives the form's new values.
//
// `files` are `{path, file, drop}`, where `drop` counts the times that files were added. `roles` are
// [path, role] pairs for those whose role is settled, inside a ZIP or not. `listed` is what the last
// preview said of every file, as `{path, role}`.

import { baseName } from "./words.js";

export const NO_FILES = { files: [], roles: [] };

const foldersOf = (path) => path.split("/").slice(0, -1);
const byPath = (files) => [...new Map(files.map((each) => [each.path, each])).values()];

/** A null role leaves it to the service's rules again. There is one sheet, and one worksheet. */
export function withRole({ roles }, path, role) {
  const isSole = role === "sheet" || role === "worksheet";
  const others = roles.filter(([other, itsRole]) => other !== path && !(isSole && itsRole === role));
  return { roles: role ? [...others, [path, role]] : others };
}

/** What was only inside a ZIP cannot be taken out of it, and is left out. */
export function without(values, path) {
  const files = values.files.filter((each) => each.path !== path);
  if (!files.length) return NO_FILES;
  return { files, ...withRole(values, path, files.length < values.files.length ? null : "unused") };
}

/** The new file takes the old one's path, which may say whose it is, and its role. */
export function withReplacement(values, { path, role }, { file }) {
  const files = byPath([...values.files, { path, file, drop: lastDrop(values) + 1 }]);
  return { files, ...withRole(values, path, role === "unused" ? null : role) };
}

const lastDrop = ({ files }) => files.reduce((last, { drop = 0 }) => Math.max(last, drop), 0);

/** The folders around the students' own, as "week3" is in week3/Kim/1.wav. */
function wrapperOf(listed) {
  const outer = listed
    .filter(({ role }) => role === "recording")
    .map(({ path }) => foldersOf(path).slice(0, -1));
  const parting = outer[0]?.findIndex((name, depth) => outer.some((other) => other[depth] !== name));
  return parting >= 0 ? outer[0].slice(0, parting) : (outer[0] ?? []);
}

/** A late student's folder goes beside the others, or their wrapper would seem part of their names. */
function beside(wrapper, path) {
  const folders = foldersOf(path);
  const isLate = folders.length > 0 && folders.length <= wrapper.length && folders[0] !== wrapper[0];
  return isLate ? [...wrapper.slice(0, wrapper.length + 1 - folders.length), path].join("/") : path;
}

/** Finds the one listed file whose path ends in a new file's, which is then a correction of it. */
function correctionFinder(listed) {
  const byName = new Map();
  for (const each of listed)
    byName.set(baseName(each.path), [...(byName.get(baseName(each.path)) ?? []), each]);
  return (path) => {
    const same = (byName.get(baseName(path)) ?? []).filter((each) => `/${each.path}`.endsWith(`/${path}`));
    return same.find((each) => each.path === path) ?? (same.length === 1 ? same[0] : null);
  };
}

/**
 * `{changes, replaced}`, where `replaced` are the paths of earlier files that new ones took the place of.
 * With a `role`, the new files have it. With `keepsBoth`, only the very same path is replaced.
 */
export function withMore(values, listed, added, { role, keepsBoth = false } = {}) {
  const corrects = correctionFinder(keepsBoth ? [] : listed.filter((each) => !role || each.role === role));
  const wrapper = wrapperOf(listed);
  // What is a model stays one, whatever the new files would make the rules think.
  const models = listed.filter((each) => each.role === "reference").map(({ path }) => [path, "reference"]);
  const roles = new Map([...models, ...values.roles]);
  const drop = lastDrop(values) + 1;
  const replaced = [];
  const placed = added.map(({ path: own, file }) => {
    const earlier = corrects(own);
    const path = earlier?.path ?? beside(wrapper, own);
    const itsRole = role ?? earlier?.role;
    if (earlier) replaced.push(path);
    if (itsRole && itsRole !== "unused") roles.set(path, itsRole);
    else roles.delete(path);
    return { path, file, drop };
  });
  return { changes: { files: byPath([...values.files, ...placed]), roles: [...roles] }, replaced };
}
