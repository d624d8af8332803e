// The list of assignments, and the form that makes or changes one.

import { assignmentAddress, courseAddress, go } from "../address.js";
import { change, read, readAll, readPage } from "../api.js";
import { fill, h } from "../dom.js";
import { forgetGradebook } from "../gradebook.js";
import { isLaunched } from "../key.js";
import { feedbackLanguageField } from "../languages.js";
import { entry, LIST_PAGE, listing } from "../listing.js";
import { returnTo } from "../places.js";
import { newestOnly } from "../signals.js";
import { action, button, emptyState, faultBox, field, heading, select, textInput } from "../widgets.js";
import { count, MISSING_RULES, moment, naturally, setTitle } from "../words.js";

const BLANK = { course: null, missing: "zero", due_at: null, max_attempts: null, feedback_language: null };

export const dueText = ({ due_at: due }) => due && `due ${moment(due)}`;

export async function assignmentsView({ query, signal }) {
  const options = { cursor: query.get("cursor"), limit: LIST_PAGE, signal };
  const { items, cursor } = await readPage("v1/assignments", options);
  const courseLink = (course) => h("a", { class: "button small", href: courseAddress(course) }, course);
  const courses = [...new Set(items.map(({ course }) => course).filter(Boolean))];
  const assignmentEntry = (each) =>
    entry({
      href: assignmentAddress(each.id),
      title: each.title,
      about: [each.course, count(each.sentences.length, "sentence"), dueText(each)],
    });
  const why = "Give each learner a link to practise with, or send their recordings yourself.";
  return [
    heading("Assignments", {
      about: "Sentences that a class practises, with a gradebook that lasts all term.",
      aside: h("a", { class: "button primary", href: "#/assignments/new" }, "New assignment"),
    }),
    courses.length > 0 &&
      h("div", { class: "row courses" }, "Progress in a course:", courses.map(courseLink)),
    items.length || query.has("cursor")
      ? listing(items.map(assignmentEntry), cursor)
      : emptyState("No assignments yet", h("p", {}, why)),
  ];
}

/** As a datetime-local input has it. */
function localTime(text) {
  const time = new Date(text);
  return new Date(time - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

/** Ticks for `references`. `chosen` are the labels at first, in their order, which a change keeps. */
function sentenceChoice(references, chosen, onChoose) {
  const boxes = references.map(({ label }) =>
    h("input", { type: "checkbox", value: label, checked: chosen.includes(label), onchange: report }),
  );
  function report() {
    const ticked = new Set(boxes.filter((box) => box.checked).map((box) => box.value));
    onChoose([...new Set([...chosen.filter((label) => ticked.has(label)), ...ticked])]);
  }
  function tickAll(isTicked) {
    for (const box of boxes) box.checked = isTicked;
    report();
  }
  const line = ({ label, sentence }, index) =>
    h("label", {}, boxes[index], h("strong", { dir: "auto" }, label), h("span", { dir: "auto" }, sentence));
  return [
    h(
      "div",
      { class: "row" },
      h("h2", {}, "Sentences"),
      button("All", () => tickAll(true), { class: "quiet small" }),
      button("None", () => tickAll(false), { class: "quiet small" }),
    ),
    h("div", { class: "card ticks" }, references.map(line)),
  ];
}

function ruleFields(start, changes) {
  const input = (name, value, parse, attributes) =>
    textInput(value, (text) => (changes[name] = text.trim() ? parse(text) : null), attributes);
  const trimmed = (text) => text.trim();
  const words = { maxlength: 200, dir: "auto" };
  const due = start.due_at && localTime(start.due_at);
  return [
    field("Title", input("title", start.title, trimmed, { ...words, required: true, pattern: ".*\\S.*" })),
    !isLaunched &&
      field(
        "Course (optional)",
        input("course", start.course, trimmed, { ...words, list: "courses" }),
        "Assignments of one course show progress from week to week.",
      ),
    field(
      "Due (optional)",
      input("due_at", due, (text) => new Date(text).toISOString(), { type: "datetime-local" }),
      "In your own time zone. After it, learners cannot record.",
    ),
    field(
      "Attempts at each sentence (optional)",
      input("max_attempts", start.max_attempts, Number, { type: "number", min: 1, max: 1000 }),
      "The best one counts.",
    ),
    field(
      "Rule for the grade",
      select([...MISSING_RULES], start.missing, (rule) => (changes.missing = rule)),
    ),
    feedbackLanguageField(
      start.feedback_language,
      "The learner’s own",
      (tag) => (changes.feedback_language = tag || null),
    ),
  ];
}

/** Only what was touched goes into `changes`, and `save` sends those. */
function assignmentForm(start, changes, { sentences, verb, save }) {
  const faults = faultBox();
  async function submit() {
    if (!form.reportValidity()) return;
    if (changes.sentences?.length === 0) throw new Error("Choose at least one sentence.");
    const { id } = await save();
    forgetGradebook();
    go(assignmentAddress(id));
  }
  const form = h(
    "form",
    { class: "stack" },
    h("div", { class: "columns" }, ruleFields(start, changes)),
    sentences,
    faults.element,
    h("div", { class: "row" }, action(verb, submit, { faults, type: "submit", class: "primary" })),
  );
  return form;
}

const byLabel = (references) => references.toSorted((a, b) => naturally(a.label, b.label));

export async function newAssignmentView({ query, signal, fail }) {
  const [{ items: sets }, { items: earlier }] = await Promise.all([
    readAll("v1/reference-sets", { signal }),
    readPage("v1/assignments", { signal }),
  ]);
  const top = heading("New assignment", { back: { href: returnTo("#/assignments"), label: "Assignments" } });
  if (!sets.length) {
    const link = h("a", { class: "button primary", href: "#/sets/new" }, "Make a reference set");
    return [top, emptyState("First, the models", h("p", {}, "An assignment is made from a set."), link)];
  }
  const changes = {};
  const ticks = h("div", { class: "stack tight" });
  const newRead = newestOnly(signal);

  async function useSet(id) {
    Object.assign(changes, { reference_set: id, sentences: [] });
    fill(ticks);
    const references = byLabel((await read(`v1/reference-sets/${id}`, { signal: newRead() })).references);
    changes.sentences = references.map(({ label }) => label);
    fill(
      ticks,
      sentenceChoice(references, changes.sentences, (labels) => (changes.sentences = labels)),
    );
  }

  await useSet((sets.find(({ id }) => id === query.get("set")) ?? sets[0]).id);
  const options = sets.map((set) => [set.id, setTitle(set)]);
  const setChoice = select(options, changes.reference_set, (id) => useSet(id).catch(fail));
  const courses = new Set(earlier.map(({ course }) => course).filter(Boolean));
  return [
    top,
    h(
      "datalist",
      { id: "courses" },
      [...courses].map((value) => h("option", { value })),
    ),
    assignmentForm(BLANK, changes, {
      sentences: [field("Reference set", setChoice), ticks],
      verb: "Make the assignment",
      save: () => change("POST", "v1/assignments", changes),
    }),
  ];
}

export async function editAssignmentView({ id, signal }) {
  const assignment = await read(`v1/assignments/${id}`, { signal });
  const set = await read(`v1/reference-sets/${assignment.reference_set}`, { signal }).catch((error) => {
    if (error.status !== 404) throw error;
    return assignment; // its own sentences outlast a deleted set
  });
  const changes = {};
  const ticks = sentenceChoice(byLabel(set.references), assignment.sentences, (labels) => {
    changes.sentences = labels;
  });
  return [
    heading("Edit the assignment", {
      about: "Other sentences, or another rule for those not recorded, change every grade at once.",
      back: { href: returnTo(assignmentAddress(id)), label: assignment.title },
    }),
    assignmentForm(assignment, changes, {
      sentences: h("div", { class: "stack tight" }, ticks),
      verb: "Save",
      save: () => change("PATCH", `v1/assignments/${id}`, changes),
    }),
  ];
}
