// All the rows of a batch, read once and then only where they can have changed.

import { read } from "./api.js";
import { rowsEnded } from "./jobs.js";

const PAGE = 1000;

// The last batch stays, so that coming back from one of its rows is instant.
let kept = { id: null };

async function readRowPage(id, start, signal) {
  const { results } = await read(`v1/jobs/${id}/results?cursor=${start}&limit=${PAGE}`, { signal });
  // Tables use neither the links nor the measures, which are most of a row's size.
  return results.map(({ links: _links, measures: _measures, ...row }, index) => ({
    ...row,
    position: start + index,
  }));
}

/** The rows, at least as new as `job`. The same array is returned while nothing has changed. */
export async function readAllRows(job, signal) {
  const known = kept.id === job.id ? kept : { pages: [] };
  if (known.ended === rowsEnded(job)) return known.rows;
  const reads = Array.from({ length: Math.ceil(job.counts.total / PAGE) }, (_, index) => {
    const page = known.pages[index];
    return page?.every((row) => row.status !== "queued") ? page : readRowPage(job.id, index * PAGE, signal);
  });
  const pages = await Promise.all(reads);
  kept = { id: job.id, ended: rowsEnded(job), pages, rows: pages.flat() };
  return kept.rows;
}
