// Forms that are not sent yet, files and all, kept in IndexedDB so that a reload loses nothing.

import { newIdempotencyKey } from "./api.js";

const STORE = "drafts";
const KEPT_MS = 24 * 3600 * 1000;
// The browser copies what it stores, so more than this is only held in memory.
const MOST_BYTES = 200e6;

let owner = "";
const inMemory = new Map();
const unsaved = new Set();

addEventListener("beforeunload", (event) => {
  if (unsaved.size) event.preventDefault();
});

const database = new Promise((resolve, reject) => {
  const opening = indexedDB.open(`intona:${location.pathname}`);
  opening.onupgradeneeded = () => opening.result.createObjectStore(STORE);
  opening.onsuccess = () => resolve(opening.result);
  opening.onerror = () => reject(opening.error);
});

/** Resolves to the request's result, or to null where the browser refuses, as when its disk is full. */
function transact(makeRequest) {
  const run = (opened) =>
    new Promise((resolve, reject) => {
      const transaction = opened.transaction(STORE, "readwrite");
      const request = makeRequest(transaction.objectStore(STORE));
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = () => reject(transaction.error);
    });
  return database.then(run).catch(() => null);
}

// Students' voices should not linger in a browser.
const swept = transact((store) => {
  const walk = store.openCursor();
  walk.onsuccess = () => {
    if (walk.result && Date.now() - walk.result.value.savedAt > KEPT_MS) walk.result.delete();
    walk.result?.continue();
  };
  return walk;
});

const filesIn = (values) =>
  Object.values(values)
    .flat()
    .flatMap((value) => value?.file ?? []);

async function save(name, values) {
  const fits = filesIn(values).reduce((bytes, file) => bytes + file.size, 0) <= MOST_BYTES;
  const record = { ...values, savedAt: Date.now() };
  const saved = await transact((store) => (fits ? store.put(record, name) : store.delete(name)));
  if (saved || !filesIn(values).length) unsaved.delete(name);
  else unsaved.add(name);
}

/**
 * The owner's draft of a `form`: its `values`, and `update(changes)`.
 * Each update renews `values.idempotencyKey`, so only an unchanged form counts as a retry.
 */
export async function openDraft(form, blank) {
  const name = `${owner}\n${form}`;
  await swept;
  if (!inMemory.has(name)) inMemory.set(name, { ...blank, ...(await transact((store) => store.get(name))) });
  const values = inMemory.get(name);
  let saving = Promise.resolve();
  let queued = false;
  // Changes made during a slow save go out together in the next one.
  function update(changes) {
    Object.assign(values, changes, { idempotencyKey: newIdempotencyKey() });
    if (queued) return saving;
    queued = true;
    saving = saving.then(() => {
      queued = false;
      if (inMemory.get(name) === values) return save(name, values);
    });
    return saving;
  }
  return { values, update };
}

/** Whose drafts `openDraft` gives from now on. Those of others stay out of sight until they are swept. */
export function keepDraftsOf(name) {
  owner = name;
}

/** Hold nothing but what the browser has stored. */
export function unloadDrafts() {
  inMemory.clear();
  unsaved.clear();
}

export function forgetDrafts() {
  unloadDrafts();
  return transact((store) => store.clear());
}
