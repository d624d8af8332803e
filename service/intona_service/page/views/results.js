// A batch: its progress, its marks and its files.

import { assignmentAddress, go, learnerAddress, rowAddress } from "../address.js";
import { read } from "../api.js";
import { NOTE_COLUMN, resultColumn, ROW_COLUMNS, textColumn } from "../columns.js";
import { betweenClicks, fill, h } from "../dom.js";
import { downloadsPanel } from "../downloads.js";
import { gradeTable } from "../grade-table.js";
import { keptGradebook, readGradebook } from "../gradebook.js";
import { cancelButton, deleteButton, follow, rowsEnded, stateBadge } from "../jobs.js";
import { layTrail, returnTo } from "../places.js";
import { nameList } from "../preview.js";
import { inGradebook, isQuickToRead, needsCheck, readRows } from "../rows.js";
import { pause } from "../signals.js";
import { sortableTable } from "../table.js";
import { addressSettings, searchBox, tabs } from "../tabs.js";
import { faultBox, heading, notice, waiting } from "../widgets.js";
import {
  count,
  date,
  finder,
  jobTitle,
  MISSING_RULES,
  moment,
  number,
  plainly,
  setTitle,
  someOf,
} from "../words.js";

// While a job runs, reading and drawing its rows takes at most about a quarter of the time.
const REST_FOR_EACH_MS = 3;

function meaning({ profile, missing }) {
  if (profile === "classic") return "Normalized DTW distances; lower is closer. Open one to hear it.";
  const rule = missing && `Open a grade to change it. ${MISSING_RULES.get(missing)}.`;
  return `Scores out of 100. Open one to hear it. ${rule ?? ""}`;
}

function resultTables(job, query) {
  const state = addressSettings(query, draw);
  const { settings } = state;
  const addressOf = ({ position }) => rowAddress(job.id, position);
  let gradebook, rows, byPosition;
  const book = {
    path: `v1/jobs/${job.id}`,
    noun: "Student",
    isClassic: job.profile === "classic",
    learnerAddress,
    cellAddress: addressOf,
    rowOf: ({ position }) => byPosition.get(position),
  };
  const grid = gradeTable(book, state);
  const list = sortableTable({ label: "Rows", noun: "rows", ...state });
  const [tabPlace, place] = [h("div", { class: "tab-place" }), h("div")];

  const showsList = () => job.assignment || ["rows", "attention"].includes(settings.show);

  function draw() {
    const toCheck = rows?.filter(needsCheck);
    // An assignment's grades come from all of its attempts, so they are shown there.
    const wholes = job.assignment
      ? [[null, "All rows"]]
      : [
          [null, "By student"],
          ["rows", "All rows"],
        ];
    fill(tabPlace, tabs([...wholes, ["attention", `To check (${rows ? number(toCheck.length) : "…"})`]], state));
    const isList = showsList();
    if (isList && !rows) return fill(place, waiting("Reading the rows…"));
    if (isList) {
      const matches = finder(settings.find);
      list.show(
        [...ROW_COLUMNS, resultColumn(addressOf), textColumn("audio_file", "File"), NOTE_COLUMN],
        (settings.show === "attention" ? toCheck : rows).filter((row) => matches(row.student, row.learner)),
      );
      layTrail(() => list.ordered().map(addressOf));
    } else {
      const sentences = gradebook.sentences.map(({ sent_no: label, sentence }) => ({ label, sentence }));
      grid.show(gradebook.learners, sentences);
    }
    const { element } = isList ? list : grid;
    if (place.firstChild !== element) fill(place, element);
  }

  /** The `rows` may still be to come. */
  function show(results) {
    gradebook = results.gradebook;
    rows = job.assignment ? results.rows : results.rows && inGradebook(results.rows, gradebook.learners);
    byPosition = new Map(rows?.map((row) => [row.position, row]));
    draw();
  }

  const element = h(
    "section",
    { class: "stack tight", "aria-label": "Results" },
    h("div", { class: "row spread" }, tabPlace, searchBox("Find a student", state)),
    place,
    h("p", { class: "muted small" }, meaning(job)),
  );
  return { element, show, showsList };
}

function tally({ counts }) {
  const parts = [
    `${number(counts.succeeded)} of ${count(counts.total, "row")} analysed`,
    counts.failed && `${number(counts.failed)} failed`,
    counts.canceled && `${number(counts.canceled)} canceled`,
  ];
  return parts.filter(Boolean).join(", ");
}

/** Once for each sentence, since it is the model's fault and no student's. */
function wordsProblems(rows) {
  const told = rows.flatMap(({ sent_no: label, words_problem: problem }) =>
    problem ? `Sentence ${label}: ${plainly(problem.message)}` : [],
  );
  return nameList([...new Set(told)], "sentence", "whose words could not be placed");
}

function ownModels(rows) {
  const files = new Set(rows.map((row) => row.reference_file).filter(Boolean));
  return files.size > 0 && `Models: the class’s own files, ${someOf([...files])}.`;
}

async function modelsInSet(id, signal) {
  try {
    const set = await read(`v1/reference-sets/${id}`, { signal });
    return ["Models: the reference set ", h("a", { href: `#/sets/${id}`, dir: "auto" }, setTitle(set)), "."];
  } catch (error) {
    if (error.status !== 404) throw error;
    return "Models: a reference set that has since been deleted.";
  }
}

export async function batchView(job, { query, signal, fail }) {
  const faults = faultBox();
  const tables = resultTables(job, query);
  const [state, controls, files] = [h("div", { class: "meter" }), h("div", { class: "row" }), h("div")];
  const [badge, counted] = [h("span", { role: "status" }), h("span")];
  const summary = h("p", { class: "row" }, badge, counted);
  const [problems, models] = [h("div"), h("p", { class: "muted small" })];
  const path = `v1/jobs/${job.id}`;

  function showState(now) {
    const bar = h("progress", { max: now.counts.total, value: rowsEnded(now), "aria-label": "Analysis" });
    // A screen reader speaks the badge each time it is replaced.
    if (!badge.querySelector(`.${now.status}`)) fill(badge, stateBadge(now));
    fill(counted, tally(now));
    fill(state, !now.finished_at && bar);
    if (!now.finished_at) return;
    fill(controls, deleteButton(now, { faults, onDone: () => go(returnTo("#/jobs")) }));
    const takesWorksheet = now.profile === "speech";
    fill(files, downloadsPanel(path, now.links, { takesWorksheet, signal }));
  }

  async function readResults(now, known) {
    const grades = known ?? (job.assignment ? null : readGradebook(path, signal));
    // While rows still end, they are read second, so that each one which the gradebook counts has its result.
    if (!now.finished_at) await grades;
    const [gradebook, rows] = await Promise.all([grades, readRows(now, signal)]);
    return { gradebook, rows };
  }

  function show(results) {
    tables.show(results);
    if (!results.rows) return;
    fill(problems, wordsProblems(results.rows));
    if (!job.reference_set) fill(models, ownModels(results.rows));
  }

  async function catchUp(now, known) {
    const results = await readResults(now, known);
    await betweenClicks();
    signal.throwIfAborted();
    show(results);
  }

  async function keepUp() {
    if (kept) await catchUp(job);
    else if (!results.rows) await catchUp(job, results.gradebook);
    let shown = rowsEnded(job);
    for await (const now of follow(job, signal)) {
      const began = performance.now();
      if (rowsEnded(now) !== shown || now.finished_at) await catchUp(now);
      shown = rowsEnded(now);
      showState(now);
      if (!now.finished_at) await pause(REST_FOR_EACH_MS * (performance.now() - began), signal);
    }
  }

  fill(controls, cancelButton(job, { faults, onDone: () => {} }));
  showState(job);
  const kept = keptGradebook(path);
  // A large class's marks are shown first, and what only its rows can tell is filled in.
  const rowsCanWait = !kept && !tables.showsList() && !isQuickToRead(job);
  const [results, setModels] = await Promise.all([
    rowsCanWait ? readGradebook(path, signal).then((gradebook) => ({ gradebook })) : readResults(job, kept),
    job.reference_set && modelsInSet(job.reference_set, signal),
  ]);
  fill(models, setModels);
  show(results);
  keepUp().catch(fail);

  const about = `${moment(job.created_at)} · ${job.profile} profile · kept until ${date(job.expires_at)}`;
  const unused = nameList(
    job.unused.map(({ message }) => plainly(message)),
    "upload",
    "not used",
  );
  const gradebookLink = h("a", { href: assignmentAddress(job.assignment) }, "Open its gradebook");
  return [
    heading(jobTitle(job), { about, aside: controls, back: { href: returnTo("#/jobs"), label: "Jobs" } }),
    faults.element,
    job.assignment && notice("good", "These recordings count in an assignment. ", gradebookLink),
    h("div", { class: "stack tight" }, summary, models, unused, problems),
    state,
    tables.element,
    files,
  ];
}
