// The one door to the service. Every address is relative to the page.
// A page says with `authorizeWith` whose requests these are, and holds the banners #away and #slow.

import { controllerUnder, pause } from "./signals.js";
import { exchange, Problem } from "./transport.js";

const SLOW_AFTER_MS = 4000;
const LONGEST_WORK_MS = 300_000; // the service waits this long for its workers
const LONGEST_PAGE = 1000;
const STOPPED = "You stopped waiting. The service may have done it all the same; reload to see.";

let bearer;

/** `token()` gives the bearer token of the moment. `onRefused(problem)` hears that it no longer works. */
export function authorizeWith({ token, onRefused }) {
  bearer = { token, onRefused };
}

const sentAs = (key) => ({ Authorization: `Bearer ${key}` });

async function withBearer(path, { headers, ...options }) {
  const token = bearer.token();
  try {
    return await exchange(path, { ...options, headers: { ...sentAs(token), ...headers } });
  } catch (error) {
    if (error.status === 401 && token === bearer.token()) bearer.onRefused?.(error);
    throw error;
  }
}

const shownFor = { away: new Set(), slow: new Set() };

/** A banner shows for as long as any request wants it. */
function wantBanner(id, request, isWanted) {
  shownFor[id][isWanted ? "add" : "delete"](request);
  document.getElementById(id)?.toggleAttribute("hidden", !shownFor[id].size);
}

document.querySelector("#slow button")?.addEventListener("click", () => {
  for (const request of shownFor.slow) request.abort(new Problem(0, { detail: STOPPED, code: "stopped" }));
});

/** Repeat `attempt` for as long as the service is away, and say so on the page. */
async function repeatWhileAway(attempt, signal) {
  try {
    for (let failures = 1; ; failures++) {
      try {
        return await attempt();
      } catch (error) {
        if (!error.isAway) throw error;
        wantBanner("away", attempt, true);
        await pause(Math.min(250 * 2 ** failures, 4000), signal);
      }
    }
  } finally {
    wantBanner("away", attempt, false);
  }
}

/** A request that changes something. If it is slow and shows no progress of its own, a banner offers a way out. */
async function write(path, { signal, ...options }) {
  const request = controllerUnder(signal);
  const slow = setTimeout(() => wantBanner("slow", request, !options.onProgress), SLOW_AFTER_MS);
  try {
    return await json(
      await withBearer(path, { workMs: LONGEST_WORK_MS, ...options, signal: request.signal }),
    );
  } finally {
    clearTimeout(slow);
    wantBanner("slow", request, false);
    request.abort();
  }
}

const json = (answer) => (answer.status === 204 ? null : answer.json());

/** Tags a template whose values are users' text, as in route`v1/learners/${id}`. */
export const route = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

/** Empty values are left out. */
function withQuery(path, values) {
  const query = String(new URLSearchParams(Object.entries(values).filter(([, value]) => value)));
  return query ? `${path}?${query}` : path;
}

/** With `wait`, the service holds its answer for up to that many seconds, until the job ends. */
export function read(path, { signal, wait = 0 } = {}) {
  // After an outage the first answer comes at once, so that the banner goes.
  let prefer = wait ? { Prefer: `wait=${wait}` } : {};
  const attempt = () => {
    const headers = prefer;
    prefer = {};
    return withBearer(path, { headers, signal, workMs: wait * 1000 }).then(json);
  };
  return repeatWhileAway(attempt, signal);
}

/** One page of a list: its `items`, the `cursor` of the next or null, and the answer's other fields. */
export async function readPage(path, { signal, ...query }) {
  const { results, next, ...rest } = await read(withQuery(path, query), { signal });
  return { ...rest, items: results, cursor: next && new URL(next).searchParams.get("cursor") };
}

/** As `readPage`, with the items of every page. */
export async function readAll(path, options) {
  const all = await readPage(path, { ...options, limit: LONGEST_PAGE });
  while (all.cursor) {
    const page = await readPage(path, { ...options, limit: LONGEST_PAGE, cursor: all.cursor });
    all.items.push(...page.items);
    all.cursor = page.cursor;
  }
  return all;
}

/** `values`, if given, are sent as JSON. */
export function change(method, path, values, options) {
  const sent = values && { body: JSON.stringify(values), headers: { "Content-Type": "application/json" } };
  return write(path, { method, ...sent, ...options });
}

/** Get something that needs no key, such as a signed link, and read the Response with `take`. */
export function readFile(path, take, options) {
  return repeatWhileAway(() => exchange(path, options).then(take), options.signal);
}

/** A signed link at the page's own address, which behind a proxy may not be the one the service knows. */
export const ownLink = (link) => link.slice(link.lastIndexOf("/files/") + 1);

/** A value is text, a `{path, file}`, or a list of those. Empty ones are left out. */
function formOf(fields) {
  const form = new FormData();
  for (const [name, values] of Object.entries(fields)) {
    for (const value of [values].flat().filter(Boolean)) {
      // Some Safaris send a File from IndexedDB as empty, unless it is inside a new one (WebKit bug 319985).
      if (value.file) form.append(name, new File([value.file], value.path, { type: value.file.type }));
      else form.append(name, value);
    }
  }
  return form;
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

/** Send a form with files. The options are `signal`, `onProgress(sent, total)`, `idempotencyKey` and `method`. */
export async function post(path, fields, { idempotencyKey, ...options } = {}) {
  const headers = idempotencyKey ? { "Idempotency-Key": idempotencyKey } : {};
  try {
    return await write(path, { method: "POST", body: formOf(fields), headers, ...options });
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

export const checkKey = (key) => exchange("v1/me", { headers: sentAs(key) });

/** The service revokes only a key that a link gave. */
export const revokeKey = (key) => exchange("v1/sign-out", { method: "POST", headers: sentAs(key) });
