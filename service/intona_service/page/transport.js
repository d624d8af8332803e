// One request: its progress, its time limit, and what it means when it goes wrong.

const NO_ANSWER = "The service did not answer. Check the connection, then try again.";
const AWAY_STATUSES = [0, 502, 503, 504];
const LONGEST_SILENCE_MS = 45_000;

/** A refusal, with the fields of the service's problem document. Status 0 is no answer at all. */
export class Problem extends Error {
  constructor(status, { detail, code, field, errors = [] } = {}) {
    const isAway = AWAY_STATUSES.includes(status);
    super(detail ?? (isAway ? NO_ANSWER : `The service answered ${status}.`));
    Object.assign(this, { status, code, field, errors, isAway });
  }
}

async function accepted(answer) {
  if (answer.ok) return answer;
  // A proxy's error page is not JSON.
  throw new Problem(answer.status, await answer.json().catch(() => ({})));
}

/**
 * Resolves to a Response that has arrived whole. It gives up when no byte has moved for a while, so a slow
 * line is no fault. `workMs` is how much longer the service may take to answer once it has the whole body.
 * fetch() would tell nothing of an upload's progress.
 */
export function exchange(path, { method = "GET", headers = {}, body, signal, onProgress, workMs = 0 }) {
  const request = new XMLHttpRequest();
  const abort = () => request.abort();
  let timer;
  function expectMore(extraMs = 0) {
    clearTimeout(timer);
    timer = setTimeout(abort, LONGEST_SILENCE_MS + extraMs);
  }
  const answered = new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    request.open(method, path);
    request.responseType = "blob";
    for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
    request.upload.onprogress = ({ loaded, total }) => {
      expectMore(loaded < total ? 0 : workMs);
      onProgress?.(loaded, total);
    };
    request.onprogress = () => expectMore();
    request.onload = resolve;
    request.onerror = request.onabort = () => reject(signal?.aborted ? signal.reason : new Problem(0));
    signal?.addEventListener("abort", abort);
    expectMore(body ? 0 : workMs);
    request.send(body);
  });
  return answered
    .then(() => {
      const { status, response } = request;
      const options = { status, headers: { "Content-Type": request.getResponseHeader("Content-Type") ?? "" } };
      return accepted(new Response(status === 204 ? null : response, options));
    })
    .finally(() => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    });
}
