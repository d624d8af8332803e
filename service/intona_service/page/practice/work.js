// One learner's work in one assignment: what is asked, what is done, and what is still to be sent.

import { read, readPage, route } from "../api.js";
import { follow } from "../jobs.js";
import { openOutbox } from "./outbox.js";

const NOTHING_YET = { mark: null, comment: null, attempts: 0, rows_not_scored: 0, flagged: 0 };

function sentenceOf({ assignment, grade }, reference) {
  const cell = grade?.sentences.find(({ sent_no }) => sent_no === reference.label) ?? NOTHING_YET;
  const used = cell.attempts - cell.rows_not_scored;
  const left = assignment.max_attempts === null ? null : Math.max(0, assignment.max_attempts - used);
  return { ...cell, ...reference, left };
}

// The links to the models differ with every read.
const shownOf = ({ assignment, grade }) =>
  JSON.stringify([assignment, grade], (key, value) => (key === "audio" ? null : value));

/** `changes` fires "change" when any of it is new, and "scored" with a label when an attempt has ended. */
export async function openWork(id, signal) {
  const path = route`v1/assignments/${id}`;
  const changes = new EventTarget();
  const announce = (type, detail) => changes.dispatchEvent(new CustomEvent(type, { detail }));
  const outboxes = new Map();
  const work = {
    path,
    changes,
    refresh,
    outbox: (label) => outboxes.get(label),
    sentences: () => work.assignment.references.map((reference) => sentenceOf(work, reference)),
    isClosed: () => work.assignment.due_at !== null && new Date(work.assignment.due_at) < Date.now(),
  };

  async function refresh() {
    const [assignment, { items }] = await Promise.all([
      read(path, { signal }),
      readPage(`${path}/gradebook`, { signal }),
    ]);
    signal.throwIfAborted();
    for (const { label } of assignment.references.filter((each) => !outboxes.has(each.label))) {
      const listeners = { onChange: () => announce("change"), onSent: (job) => settle(job, label), signal };
      outboxes.set(label, await openOutbox(assignment, label, listeners));
    }
    const before = shownOf(work);
    Object.assign(work, { assignment, grade: items[0] });
    // Drawing again would swallow a tap.
    if (shownOf(work) !== before) announce("change");
  }

  /** What fails here fails again for the view that hears "scored", which shows it. */
  async function settle(job, label) {
    const ended = async () => {
      for await (const _ of follow(job, signal));
    };
    await ended()
      .then(refresh)
      .catch(() => {});
    announce("scored", label);
  }

  await refresh();
  return work;
}
