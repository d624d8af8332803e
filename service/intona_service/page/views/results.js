// A batch: its progress, its marks and its files.

import { amendQuery, go } from "../address.js";
import { pause } from "../api.js";
import { gridColumns, listColumns } from "../columns.js";
import { fill, h } from "../dom.js";
import { downloadsPanel } from "../downloads.js";
import { cancelButton, deleteButton, follow, rowsEnded, stateBadge } from "../jobs.js";
import { needsAttention } from "../marks.js";
import { readResults } from "../rows.js";
import { paged, sortableTable } from "../table.js";
import { button, faultBox, heading, textInput } from "../widgets.js";
import { count, date, jobTitle, moment, number } from "../words.js";

const SENTENCES_A_PAGE = 40;
// While a job runs, reading and drawing its rows takes at most about a quarter of the time.
const REST_FOR_EACH_MS = 3;

// Where the teacher left the last table, to come back to.
let left = { id: null };

export const tableAddress = (id) => (left.id === id ? left.address : null);

export function noteOpenedRow(id, position) {
  if (left.id === id) left.position = position;
}

function resultTables(job, query) {
  const settings = Object.fromEntries(query);
  const onSettings = (changes) => {
    amendQuery(changes);
    left.address = location.hash;
  };
  const grid = sortableTable({ label: "Marks", noun: "students", className: "grid", settings, onSettings });
  const list = sortableTable({ label: "Rows", noun: "rows", settings, onSettings });
  const tabs = h("div", { class: "tabs", role: "group", "aria-label": "Show" });
  const [sentencePager, place] = [h("div", { class: "pager" }), h("div")];
  let results;

  function set(changes) {
    Object.assign(settings, changes);
    onSettings(changes);
    draw();
  }

  function draw() {
    const { rows, students, sentences } = results;
    const wanted = (settings.find ?? "").trim().normalize().toLowerCase();
    const matches = (name) => (name ?? "").normalize().toLowerCase().includes(wanted);
    const lacking = rows.filter(needsAttention);
    const listed = new Map([
      ["rows", rows],
      ["attention", lacking],
    ]).get(settings.show);
    const tab = (show, label) =>
      button(label, () => set({ show, sort: null, descending: null, page: 0 }), {
        "aria-pressed": String(show === (listed ? settings.show : null)),
        "data-key": `tab ${show}`,
      });
    fill(
      tabs,
      tab(null, "By student"),
      tab("rows", "All rows"),
      tab("attention", `To check (${number(lacking.length)})`),
    );

    const onPage = (page) => set({ sentences: page });
    const { shown, pager } = paged(sentences, settings.sentences, {
      size: SENTENCES_A_PAGE,
      noun: "sentences",
      onPage,
    });
    fill(sentencePager, !listed && pager);
    if (listed)
      list.show(
        listColumns(job),
        listed.filter((row) => matches(row.student)),
      );
    else
      grid.show(
        gridColumns(job, sentences, shown),
        students.filter(({ name }) => matches(name)),
      );
    const { element } = listed ? list : grid;
    if (place.firstChild !== element) fill(place, element);
  }

  function show(newResults) {
    if (newResults === results) return;
    results = newResults;
    draw();
  }

  const labels = { type: "search", placeholder: "Find a student", "aria-label": "Find a student" };
  const search = textInput(settings.find, (find) => set({ find, page: 0 }), labels);
  const meaning =
    job.profile === "classic" ? "Normalized DTW distances; lower is closer." : "Scores out of 100.";
  const element = h(
    "section",
    { class: "stack tight", "aria-label": "Results" },
    h("div", { class: "row spread" }, tabs, search),
    sentencePager,
    place,
    h(
      "p",
      { class: "muted small" },
      `${meaning} Open one to hear it. Means leave out sentences with no result.`,
    ),
  );
  return { element, show };
}

function tally({ counts }) {
  const parts = [
    `${number(counts.succeeded)} of ${count(counts.total, "row")} analysed`,
    counts.failed && `${number(counts.failed)} failed`,
    counts.canceled && `${number(counts.canceled)} canceled`,
  ];
  return parts.filter(Boolean).join(", ");
}

export async function batchView(job, { query, signal, fail }) {
  const faults = faultBox();
  const tables = resultTables(job, query);
  const [state, controls, files] = [h("div", { class: "meter" }), h("div", { class: "row" }), h("div")];
  const [badge, counted] = [h("span", { role: "status" }), h("span")];
  const summary = h("p", { class: "row" }, badge, counted);

  function showState(now) {
    const bar = h("progress", { max: now.counts.total, value: rowsEnded(now), "aria-label": "Analysis" });
    // A screen reader speaks the badge each time it is replaced.
    if (!badge.querySelector(`.${now.status}`)) fill(badge, stateBadge(now));
    fill(counted, tally(now));
    fill(state, !now.finished_at && bar);
    if (!now.finished_at) return;
    fill(controls, deleteButton(now, { faults, onDone: () => go("#/jobs") }));
    fill(files, downloadsPanel(now, signal));
  }

  async function keepUp() {
    for await (const now of follow(job, signal)) {
      const began = performance.now();
      tables.show(await readResults(now, signal));
      showState(now);
      if (!now.finished_at) await pause(REST_FOR_EACH_MS * (performance.now() - began), signal);
    }
  }

  fill(controls, cancelButton(job, { faults, onDone: () => {} }));
  showState(job);
  tables.show(await readResults(job, signal));
  const opened = left.id === job.id && tables.element.querySelector(`[data-key="row ${left.position}"]`);
  if (opened) opened.toggleAttribute("data-start");
  left = { id: job.id, address: location.hash };
  keepUp().catch(fail);

  const about = `${moment(job.created_at)} · ${job.profile} profile · kept until ${date(job.expires_at)}`;
  return [
    heading(jobTitle(job), { about, aside: controls }),
    faults.element,
    summary,
    state,
    tables.element,
    files,
  ];
}
