// Every file of a form with its role, where any one can be removed, replaced or given another role.

import { chooseButton } from "./choosing.js";
import { textColumn } from "./columns.js";
import { fill, h } from "./dom.js";
import { isTable, isZip } from "./layout.js";
import { sortableTable } from "./table.js";
import { button, select, textInput } from "./widgets.js";
import { baseName, count, finder, naturally, number, plainly } from "./words.js";

const ROLES = new Map([
  ["archive", "ZIP, opened"],
  ["sheet", "Sheet"],
  ["worksheet", "LMS’s worksheet"],
  ["reference", "Model"],
  ["recording", "Recording"],
  ["pitch_tier", "PitchTier"],
  ["textgrid", "TextGrid"],
  ["unused", "Not used"],
]);
const LEFT_OUT = "You left it out.";

/**
 * `{path, role, file, note}` for each of `files` and for what a ZIP holds, the unused first.
 * The `preview` has the last word on `roles`, if there is one.
 */
export function listFiles({ files, roles: settled }, roles, preview) {
  const own = new Map(files.map(({ path, file }) => [path, file]));
  const said = new Map();
  // A file that replaces one in a ZIP is there twice, and the one in use is first.
  for (const { name, role } of preview?.files ?? []) if (!said.has(name)) said.set(name, role);
  const reasons = new Map(preview?.unused.map(({ name, message }) => [name, plainly(message)]));
  const leftOut = new Set(settled.filter(([, role]) => role === "unused").map(([path]) => path));
  const entry = (path) => {
    const given = roles.get(path);
    const role = said.get(path) ?? (ROLES.has(given) ? given : "unused");
    const file = own.get(path);
    const renamed = file?.name && file.name !== baseName(path) && `Replaced by “${file.name}”.`;
    const note = leftOut.has(path) ? LEFT_OUT : role === "unused" ? reasons.get(path) : renamed;
    return { path, role, file, note };
  };
  const order = ["unused", ...ROLES.keys()];
  const paths = new Set([...own.keys(), ...said.keys(), ...roles.keys()]);
  return [...paths]
    .map(entry)
    .sort((a, b) => order.indexOf(a.role) - order.indexOf(b.role) || naturally(a.path, b.path));
}

function inventory(listed) {
  const having = (role) => listed.filter((each) => each.role === role);
  const named = (role, word) => having(role).map(({ path }) => `${word}: ${path}`);
  const counted = (role, noun) => having(role).length > 0 && count(having(role).length, noun);
  const found = [
    ...named("archive", "ZIP"),
    ...named("sheet", "Sheet"),
    ...named("worksheet", "Worksheet"),
    counted("reference", "model"),
    counted("recording", "recording"),
  ];
  const unused = having("unused").length;
  return [
    found.map((text) => text && h("li", {}, text)),
    unused > 0 && h("li", { class: "caution" }, `${number(unused)} not used`),
  ];
}

function rolesFor(entry, isSet) {
  if (isZip(entry)) return [];
  if (isTable(entry)) return !isSet && entry.file ? ["sheet", "worksheet"] : ["sheet"];
  return isSet ? ["reference"] : ["reference", "recording"];
}

/** `edits` are `setRole(path, role)`, `replace(entry, chosen)` and `remove(path)`. It keeps its page and search. */
export function fileList({ isSet, edits }) {
  const settings = {};
  const table = sortableTable({ label: "Files", noun: "files", className: "folding brief", settings });
  const chips = h("ul", { class: "chips", "aria-label": "Found" });
  const summary = h("summary");
  let listed = [];

  function roleChoice(entry) {
    const { path, role } = entry;
    const offered = new Set([role, ...rolesFor(entry, isSet), "unused"]);
    const options = [...offered].map((each) => [each, ROLES.get(each)]);
    if (role === "unused" && isZip(entry)) options.push(["", ROLES.get("archive")]);
    const attributes = { "aria-label": `Role of ${path}`, "data-key": `role ${path}` };
    return select(options, role, (chosen) => edits.setRole(path, chosen || null), attributes);
  }

  function controls(entry) {
    const names = (verb) => ({ class: "quiet small", "aria-label": `${verb} ${entry.path}` });
    return h(
      "div",
      { class: "row end unbroken" },
      chooseButton("Replace", ([chosen]) => edits.replace(entry, chosen), names("Replace")),
      (entry.file || entry.role !== "unused") &&
        button("Remove", () => edits.remove(entry.path), names("Remove")),
    );
  }

  function draw() {
    const matches = finder(settings.find);
    const name = ({ path, note }) => [h("bdi", {}, path), note && h("small", {}, note)];
    table.show(
      [
        { ...textColumn("path", "File", "path"), cell: name },
        { ...textColumn("role", "Role"), cell: roleChoice },
        { label: "", cell: controls },
      ],
      listed.filter(({ path }) => matches(path)),
    );
  }

  function onSearch(find) {
    Object.assign(settings, { find, page: 0 });
    draw();
  }

  const search = textInput("", onSearch, {
    type: "search",
    placeholder: "Find a file",
    "aria-label": "Find a file",
  });
  const details = h(
    "details",
    {},
    summary,
    h("div", { class: "stack tight" }, h("div", { class: "row" }, search), table.element),
  );

  function show(newListed, { opens }) {
    listed = newListed;
    fill(chips, inventory(listed));
    fill(summary, `${count(listed.length, "file")}: see or change what each is`);
    details.open ||= opens;
    draw();
  }
  return { element: h("div", { class: "stack tight" }, chips, details), show };
}
