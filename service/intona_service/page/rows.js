// A batch's gradebook and all its rows, read once and then only where they can have changed.

import { read } from "./api.js";
import { rowsEnded } from "./jobs.js";

const PAGE = 1000;

// The last batch stays, so that coming back from one of its rows is instant.
let kept = { id: null };

async function readRowPage(id, start, signal) {
  const { results } = await read(`v1/jobs/${id}/results?cursor=${start}&limit=${PAGE}`, { signal });
  // Tables use neither the links nor the measures, which are most of a row's size.
  return results.map(({ links: _links, measures: _measures, ...row }) => row);
}

function readAllRows(job, knownPages, signal) {
  const reads = Array.from({ length: Math.ceil(job.counts.total / PAGE) }, (_, index) => {
    const page = knownPages[index];
    return page?.every((row) => row.status !== "queued") ? page : readRowPage(job.id, index * PAGE, signal);
  });
  return Promise.all(reads);
}

async function readGradebook(id, signal) {
  const learners = [];
  for (;;) {
    const page = await read(`v1/jobs/${id}/gradebook?cursor=${learners.length}&limit=${PAGE}`, { signal });
    learners.push(...page.results);
    if (!page.next) return { learners, sentences: page.sentences };
  }
}

/** The gradebook's students as lines of a table. `cells` maps a `sent_no` to `{best, mark, attempts}`. */
function studentLines(learners, rows) {
  const folded = (name) => (name ?? "").toUpperCase().toLowerCase();
  const uses = new Map();
  for (const { name } of learners) uses.set(folded(name), (uses.get(folded(name)) ?? 0) + 1);
  return learners.map(({ name, lms_id: id, mean, scored, sentences }) => ({
    name: name && id && uses.get(folded(name)) > 1 ? `${name} (${id})` : (name ?? id),
    mean,
    scored,
    cells: new Map(sentences.map((cell) => [cell.sent_no, { ...cell, best: rows[cell.position] }])),
  }));
}

/** `{rows, students, sentences}`, at least as new as `job`. The same object while nothing has changed. */
export async function readResults(job, signal) {
  const known = kept.id === job.id ? kept : { pages: [] };
  if (known.ended === rowsEnded(job)) return known.results;
  // In this order, so that a row which the gradebook counts has its result.
  const { learners, sentences } = await readGradebook(job.id, signal);
  const pages = await readAllRows(job, known.pages, signal);
  const rows = pages.flat();
  const results = { rows, sentences, students: studentLines(learners, rows) };
  kept = { id: job.id, ended: rowsEnded(job), pages, results };
  return results;
}
