// Giving each learner of an assignment a link to the practice page, and taking it back.

import { change, readAll, route } from "./api.js";
import { csvFile, parseClassList, repeatedIds } from "./class-list.js";
import { textColumn } from "./columns.js";
import { askingButton } from "./dialogs.js";
import { fill, h } from "./dom.js";
import { saveBlob } from "./downloads.js";
import { sortableTable } from "./table.js";
import { action, button, faultBox, field, icon, notice } from "./widgets.js";
import { count, date, number, someOf } from "./words.js";

const HINT =
  "One learner on each line: a name or an id. From a spreadsheet, paste two columns: id, then name.";
const SHOWN_ONCE = "New links are shown only until this page is reloaded. Save them now.";

// The service shows a link once. By assignment, then by learner.
const madeLinks = new Map();

export const forgetLinks = () => madeLinks.clear();

/** The link at the page's own address, which behind a proxy may not be the one the service knows. */
const ownAddress = (url) => new URL(`practice${new URL(url).hash}`, location.href).href;

function copyable(url, name) {
  const input = h("input", { type: "text", value: url, readonly: true, "aria-label": `Link of ${name}` });
  function copy({ currentTarget }) {
    input.select();
    // navigator.clipboard is absent over plain HTTP, and refused in an LMS's frame.
    if (document.execCommand("copy")) currentTarget.textContent = "Copied";
  }
  const attributes = { class: "small", "aria-label": `Copy the link of ${name}` };
  return h("div", { class: "copyable" }, input, button("Copy", copy, attributes));
}

function reading(people) {
  if (!people.length) return "";
  const [{ learner, name }] = people;
  return `${count(people.length, "learner")}. The first is “${name ?? learner}”${name ? `, with the id “${learner}”` : ""}.`;
}

function classListForm(makeLink, onEnd) {
  const faults = faultBox();
  const status = h("p", { class: "muted", role: "status" });
  const list = h("textarea", { rows: 5, dir: "auto" });
  list.addEventListener("input", () => fill(status, reading(parseClassList(list.value))));

  async function makeAll() {
    const people = parseClassList(list.value);
    const repeated = repeatedIds(people);
    if (!people.length) throw new Error("Paste the class list first.");
    if (repeated.length) {
      throw new Error(`${someOf(repeated)} is on more than one line. Give each learner an id of their own.`);
    }
    let done = 0;
    list.readOnly = true;
    try {
      for (const person of people) {
        await makeLink(person);
        fill(status, `${number(++done)} of ${count(people.length, "link")} made.`);
      }
    } finally {
      // After a failure, what is left can be sent again.
      const left = people.slice(done).map(({ learner, name }) => [learner, name].filter(Boolean).join("\t"));
      Object.assign(list, { readOnly: false, value: left.join("\n") });
      await onEnd();
    }
  }

  const make = action("Make the links", makeAll, { faults, class: "primary" });
  return h(
    "div",
    { class: "stack tight" },
    field("Class list", list, HINT),
    faults.element,
    h("div", { class: "row" }, make, status),
  );
}

/** `reread()` resolves to the gradebook's learners as they are now. */
export async function linksPanel({ id, title }, { learners, reread, signal }) {
  const path = `v1/assignments/${id}/tokens`;
  if (!madeLinks.has(id)) madeLinks.set(id, new Map());
  const links = madeLinks.get(id);
  const faults = faultBox();
  const saving = h("div");
  const table = sortableTable({ label: "Links", noun: "learners" });
  const { items: tokens } = await readAll(path, { signal });
  const expiries = new Map(tokens.map((token) => [token.learner, token.expires_at]));

  async function makeLink(person) {
    const made = await change("POST", path, person, { signal });
    links.set(made.learner, ownAddress(made.url));
    expiries.set(made.learner, made.expires_at);
  }

  async function revoke(learner) {
    await change("DELETE", path + route`/${learner}`);
    links.delete(learner);
    expiries.delete(learner);
    draw();
  }

  function save() {
    const lines = learners
      .filter(({ learner }) => links.has(learner))
      .map(({ learner, name }) => [learner, name ?? "", links.get(learner)]);
    saveBlob(csvFile([["Learner", "Name", "Link"], ...lines]), `${title} links.csv`);
  }

  function linkCell({ learner, shownName }) {
    if (links.has(learner)) return copyable(links.get(learner), shownName);
    return expiries.has(learner) ? `Works until ${date(expiries.get(learner))}` : "No link";
  }

  function controls({ learner, shownName }) {
    const key = `link ${learner}`;
    const consequence = "None of this learner’s links will work. Their attempts and their grade stay.";
    const attributes = { faults, class: "quiet", "aria-label": `New link for ${shownName}`, "data-key": key };
    return h(
      "div",
      { class: "row end" },
      expiries.has(learner) &&
        askingButton("Revoke the link of", shownName, () => revoke(learner), {
          consequence,
          label: "Revoke",
          faults,
          key,
        }),
      !links.has(learner) && action("New link", () => makeLink({ learner }).then(draw), attributes),
    );
  }

  function draw() {
    const saveButton = button([icon("download"), "Save the links"], save, { class: "small" });
    fill(saving, links.size > 0 && notice("caution", h("div", { class: "row" }, SHOWN_ONCE, saveButton)));
    table.element.hidden = !learners.length;
    table.show(
      [
        textColumn("shownName", "Learner"),
        { label: "Link", class: "prose", cell: linkCell },
        { label: "", cell: controls },
      ],
      learners.filter(({ learner }) => learner),
    );
  }

  async function onEnd() {
    learners = await reread();
    draw();
  }

  draw();
  return [classListForm(makeLink, onEnd), saving, faults.element, table.element];
}
