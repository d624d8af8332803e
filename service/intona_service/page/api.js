// The one door to the service. Every address is relative to the page.

import { dropKey, heldKey } from "./key.js";

const AWAY_STATUSES = [0, 502, 503, 504];
const NO_ANSWER = "The service did not answer. Check the connection, then try again.";
const LONGEST_READ_MS = 60_000;

/** A refusal, with the fields of the service's problem document. Status 0 is no answer at all. */
export class Problem extends Error {
  constructor(status, { detail, code, field, errors = [] } = {}) {
    super(detail ?? (AWAY_STATUSES.includes(status) ? NO_ANSWER : `The service answered ${status}.`));
    Object.assign(this, { status, code, field, errors });
  }
}

export function pause(milliseconds, signal) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds)).then(() => signal?.throwIfAborted());
}

async function accepted(answer) {
  if (answer.ok) return answer;
  // A proxy's error page is not JSON.
  throw new Problem(answer.status, await answer.json().catch(() => ({})));
}

/** Fetch, and read the answer with `take`. A connection lost at either step is a Problem. */
async function exchange(path, { signal, timeout, ...options }, take) {
  const signals = [signal, timeout && AbortSignal.timeout(timeout)].filter(Boolean);
  try {
    return await take(await accepted(await fetch(path, { ...options, signal: AbortSignal.any(signals) })));
  } catch (error) {
    signal?.throwIfAborted();
    throw error instanceof Problem ? error : new Problem(0);
  }
}

async function withKey(send) {
  const key = heldKey();
  try {
    return await send({ Authorization: `Bearer ${key}` });
  } catch (error) {
    if (error.status === 401 && key === heldKey()) dropKey("Your key has expired or was revoked.");
    throw error;
  }
}

let waitingForService = 0;

function noteWaiting(change) {
  waitingForService += change;
  document.getElementById("away").hidden = waitingForService === 0;
}

/** Repeat `attempt` for as long as the service is away, and say so on the page. */
async function patiently(attempt, signal) {
  let failures = 0;
  try {
    for (;;) {
      try {
        return await attempt();
      } catch (error) {
        if (!AWAY_STATUSES.includes(error.status)) throw error;
        if (failures++ === 0) noteWaiting(+1);
        await pause(Math.min(250 * 2 ** failures, 4000), signal);
      }
    }
  } finally {
    if (failures) noteWaiting(-1);
  }
}

const json = (answer) => (answer.status === 204 ? null : answer.json());

/** With `wait`, the service holds its answer for up to that many seconds, until the job ends. */
export function read(path, { signal, wait } = {}) {
  // After an outage the first answer comes at once, so that the banner goes.
  let prefer = wait && { Prefer: `wait=${wait}` };
  const attempt = (key) => {
    const headers = { ...key, ...prefer };
    prefer = null;
    return exchange(path, { headers, signal, timeout: LONGEST_READ_MS }, json);
  };
  return patiently(() => withKey(attempt), signal);
}

/** One page of a list, with the cursor of the next or null. */
export async function readPage(path, { cursor, limit, signal }) {
  const page = await read(`${path}?${new URLSearchParams({ limit, ...(cursor && { cursor }) })}`, { signal });
  return { items: page.results, cursor: page.next && new URL(page.next).searchParams.get("cursor") };
}

export const change = (method, path) => withKey((headers) => exchange(path, { method, headers }, json));

/** Fetch something that needs no key, such as a signed link. */
export function readFile(path, take, options) {
  return patiently(() => exchange(path, options, take), options.signal);
}

/** A signed link at the page's own address, which behind a proxy may not be the one the service knows. */
export const ownLink = (link) => link.slice(link.lastIndexOf("/files/") + 1);

/** A value is text, a `{path, file}`, or a list of those. Empty ones are left out. */
function formOf(fields) {
  const form = new FormData();
  for (const [name, values] of Object.entries(fields)) {
    for (const value of [values].flat().filter(Boolean)) {
      if (value.file) form.append(name, value.file, value.path);
      else form.append(name, value);
    }
  }
  return form;
}

// fetch() tells nothing of an upload's progress.
function upload(path, form, { headers, signal, onProgress }) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const request = new XMLHttpRequest();
    request.open("POST", path);
    for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
    request.upload.onprogress = ({ loaded, total }) => onProgress?.(loaded, total);
    request.onload = () => resolve(new Response(request.responseText, { status: request.status }));
    request.onerror = () => reject(new Problem(0));
    request.onabort = () => reject(signal?.reason ?? new Problem(0));
    signal?.addEventListener("abort", () => request.abort());
    request.send(form);
  });
}

/** A browser will not send a file that was saved again after it was chosen, and calls that a network error. */
async function requireUnchanged(fields) {
  for (const { path, file } of Object.values(fields)
    .flat()
    .filter((value) => value?.file)) {
    await file
      .slice(0, 1)
      .arrayBuffer()
      .catch(() => {
        throw new Error(`“${path}” was changed or moved after you chose it. Choose it again.`);
      });
  }
}

export async function post(path, fields, { idempotencyKey, ...options } = {}) {
  const once = idempotencyKey && { "Idempotency-Key": idempotencyKey };
  const send = (key) =>
    upload(path, formOf(fields), { ...options, headers: { ...key, ...once } }).then(accepted);
  try {
    return await json(await withKey(send));
  } catch (error) {
    if (error.status === 0) await requireUnchanged(fields);
    throw error;
  }
}

// crypto.randomUUID is absent over plain HTTP.
export const newIdempotencyKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

export async function keyForToken(token) {
  return (await readFile("sign-in", json, { method: "POST", body: formOf({ token }) })).key;
}

export function checkKey(key) {
  return exchange("v1/reference-sets?limit=1", { headers: { Authorization: `Bearer ${key}` } }, json);
}
