// A batch's rows, read once and then only where they can have changed.

import { readPage } from "./api.js";
import { lacksMark } from "./marks.js";

const PAGE = 1000; // of positions, which have gaps where a learner was erased

// The last batch stays, so that coming back from one of its rows is instant.
let kept = { edition: null };

async function readRowPage(id, index, signal) {
  const page = await readPage(`v1/jobs/${id}/marks`, { cursor: index * PAGE, limit: PAGE, signal });
  return { rows: page.items, isLast: !page.cursor };
}

export const isQuickToRead = ({ counts }) => counts.total <= PAGE;

/** All the rows, at least as new as `job`. */
export async function readRows({ id, counts, finished_at: end }, signal) {
  // Rows that have ended still change when a learner is erased, and when duplicates are flagged at the end.
  const edition = [id, counts.total, end].join();
  const known = kept.edition === edition ? kept.pages : [];
  const page = (index) =>
    known[index]?.rows.every((row) => row.status !== "queued")
      ? known[index]
      : readRowPage(id, index, signal);
  const pages = await Promise.all(
    Array.from({ length: Math.ceil(counts.total / PAGE) }, (_, at) => page(at)),
  );
  while (pages.at(-1)?.isLast === false) pages.push(await page(pages.length));
  kept = { edition, pages };
  return pages.flatMap(({ rows }) => rows);
}

/** Each row with whether a teacher has `accepted` it, and a `remark` if its student has others of its sentence. */
export function inGradebook(rows, learners) {
  const cells = new Map(
    learners.map(({ learner, sentences }) => [
      learner,
      new Map(sentences.map((cell) => [cell.sent_no, cell])),
    ]),
  );
  return rows.map((row) => {
    const cell = row.learner && row.sent_no && cells.get(row.learner)?.get(row.sent_no);
    if (!cell) return row;
    const isRepeat = cell.attempts > 1 && cell.position !== row.position;
    const remark = isRepeat && `One of ${cell.attempts} recordings of this sentence. Another is used.`;
    return { ...row, remark, accepted: cell.accepted.includes(String(row.position)) };
  });
}

export const needsCheck = (row) =>
  lacksMark(row) || Boolean(row.remark) || (row.flags.length > 0 && !row.accepted);
