// One assignment: its gradebook, its attempts, its hardest sentences and its learners' links.

import {
  assignmentAddress,
  attemptAddress,
  attemptsAddress,
  courseAddress,
  go,
  learnerAddress,
} from "../address.js";
import { change, read, readPage } from "../api.js";
import { NOTE_COLUMN, resultColumn, SENTENCE_COLUMN, textColumn, unsorted, WHEN_COLUMN } from "../columns.js";
import { askingButton } from "../dialogs.js";
import { betweenClicks, fill, h } from "../dom.js";
import { downloadsPanel } from "../downloads.js";
import { gradeTable } from "../grade-table.js";
import { keptGradebook, readGradebook } from "../gradebook.js";
import { hardestPanel } from "../hardest.js";
import { isLaunched } from "../key.js";
import { linksPanel } from "../learner-links.js";
import { LIST_PAGE, pageLinks } from "../listing.js";
import { lmsState } from "../lms-state.js";
import { layTrail, returnTo } from "../places.js";
import { newestOnly } from "../signals.js";
import { sortableTable } from "../table.js";
import { addressSettings, searchBox, tabs } from "../tabs.js";
import { button, emptyState, faultBox, heading, waiting } from "../widgets.js";
import { count, MISSING_RULES } from "../words.js";
import { dueText } from "./assignments.js";

const TABS = [
  [null, "Gradebook"],
  ["attempts", "Attempts"],
  ["attention", "To check"],
  ["hardest", "Hardest"],
  ...(isLaunched ? [] : [["links", "Links"]]),
];

function nobodyYet({ set }) {
  if (isLaunched) return emptyState("No learners yet", h("p", {}, "Each is listed on opening the activity."));
  const text = h("p", {}, "Give each learner a link to practise with, or send their recordings yourself.");
  return emptyState(
    "No learners yet",
    text,
    button("Paste a class list", () => set({ show: "links" }), { class: "primary" }),
  );
}

/** Its `show(learners)` draws the table. */
function gradebookPanel(assignment, state, { redraw, signal }) {
  const { id, references, missing } = assignment;
  const path = `v1/assignments/${id}`;
  const lms = assignment.lms ? lmsState(path, { redraw, signal }) : null;
  lms?.check();
  const book = {
    path,
    columns: lms && [lms.column],
    onChange: lms?.check,
    noun: "Learner",
    learnerAddress: (learner) => attemptsAddress(id, learner),
    cellAddress: ({ attempt }) => attemptAddress(id, attempt),
  };
  const table = gradeTable(book, state);
  const meaning = `Each learner’s best score out of 100. Open one to hear it, or a grade to change it. ${MISSING_RULES.get(missing)}.`;
  const element = h(
    "div",
    { class: "stack tight" },
    lms?.element,
    table.element,
    h("p", { class: "muted small" }, meaning),
  );
  return { element, show: (learners) => table.show(learners, references) };
}

async function attemptsPanel({ id }, learners, { show, learner, cursor }, signal) {
  const query = { learner, cursor, to_check: show === "attention", limit: LIST_PAGE };
  const page = await readPage(`v1/assignments/${id}/attempts`, { ...query, signal });
  const names = new Map(learners.map((each) => [each.learner, each.shownName]));
  const addressOf = (attempt) => attemptAddress(id, attempt.id);
  const table = sortableTable({ label: "Attempts", noun: "attempts" });
  table.show(
    unsorted([
      textColumn("student", "Learner"),
      SENTENCE_COLUMN,
      resultColumn(addressOf),
      WHEN_COLUMN,
      NOTE_COLUMN,
    ]),
    page.items.map((attempt) => ({ ...attempt, student: names.get(attempt.learner) ?? attempt.student })),
  );
  layTrail(() => page.items.map(addressOf));
  const history =
    learner && h("a", { class: "owner-only", href: learnerAddress(learner) }, "History and erasure");
  return [
    learner &&
      h("div", { class: "row spread" }, h("h2", { dir: "auto" }, names.get(learner) ?? learner), history),
    table.element,
    pageLinks(page.cursor),
  ];
}

function top(assignment, faults) {
  const { id, title, course, sentences, max_attempts: most } = assignment;
  const remove = () => change("DELETE", `v1/assignments/${id}`).then(() => go(returnTo("#/assignments")));
  const consequence = "Its attempts, their audio, its grades and its learners’ links are removed for good.";
  const facts = [
    count(sentences.length, "sentence"),
    dueText(assignment),
    most && `${count(most, "attempt")} at each`,
  ];
  return heading(title, {
    back: { href: returnTo("#/assignments"), label: "Assignments", class: "owner-only" },
    about: [
      course && !isLaunched && [h("a", { href: courseAddress(course), dir: "auto" }, course), " · "],
      facts.filter(Boolean).join(" · "),
    ],
    aside: [
      h("span", { class: "owner-only" }, askingButton("Delete", title, remove, { consequence, faults })),
      h("a", { class: "button", href: `${assignmentAddress(id)}/edit` }, "Edit"),
      h("a", { class: "button owner-only", href: `#/class?assignment=${id}` }, "Send recordings"),
    ],
  });
}

export async function assignmentView({ id, query, signal, fail }) {
  const path = `v1/assignments/${id}`;
  const kept = keptGradebook(path);
  let [assignment, { learners }] = await Promise.all([
    read(path, { signal }),
    kept ?? readGradebook(path, signal),
  ]);
  const state = addressSettings(query, (changes) => {
    draw().catch(fail);
    if (changes.show === null) catchUp().catch(fail);
  });
  const { settings } = state;
  const [tabPlace, place] = [h("div", { class: "tab-place" }), h("div", { class: "stack" })];
  const search = searchBox("Find a learner", state);
  const gradebook = gradebookPanel(assignment, state, { redraw, signal });
  const newDrawing = newestOnly(signal);

  async function reread() {
    ({ learners } = await readGradebook(path, signal));
    return learners;
  }

  const attempts = (drawing) => attemptsPanel(assignment, learners, settings, drawing);
  const otherPanels = new Map([
    ["attempts", attempts],
    ["attention", attempts],
    [
      "hardest",
      async (drawing) => hardestPanel([{ summary: await read(`${path}/summary`, { signal: drawing }) }]),
    ],
    ["links", (drawing) => linksPanel(assignment, { learners, reread, signal: drawing })],
  ]);

  async function draw() {
    const drawing = newDrawing();
    const other = otherPanels.get(settings.show);
    fill(tabPlace, tabs(TABS, state));
    search.hidden = Boolean(other) || !learners.length;
    if (other) {
      fill(place, waiting("Loading…"));
      const content = await other(drawing);
      if (!drawing.aborted) fill(place, content);
    } else if (learners.length) {
      gradebook.show(learners);
      if (place.firstChild !== gradebook.element) fill(place, gradebook.element);
    } else fill(place, nobodyYet(state));
  }

  /** Only the gradebook, since something may be half typed in another panel. */
  function redraw() {
    if (!signal.aborted && !otherPanels.has(settings.show)) draw().catch(fail);
  }

  async function catchUp() {
    await reread();
    await betweenClicks();
    redraw();
  }

  await draw();
  if (kept) catchUp().catch(fail);
  // Learners go on recording while the tab is out of sight.
  document.addEventListener("visibilitychange", () => document.hidden || catchUp().catch(fail), { signal });
  const faults = faultBox();
  const expiry =
    `Each attempt’s audio is removed after ${count(assignment.audio_days, "day")}. ` +
    "Scores, feedback, comments and your changes stay until you delete the assignment.";
  return [
    top(assignment, faults),
    faults.element,
    h("div", { class: "row spread" }, tabPlace, search),
    place,
    downloadsPanel(path, assignment.links, { takesWorksheet: !isLaunched, signal }),
    h("p", { class: "muted small" }, expiry),
  ];
}
