// Views live in the fragment, as in #/jobs/ID?sort=mean, so the page works under any path prefix.

export function here() {
  const [, path, query] = location.hash.match(/^#?([^?]*)\??(.*)$/s);
  return { path, query: new URLSearchParams(query) };
}

export function go(address) {
  location.hash = address;
}

/** Keep a view's settings in its address, without a new entry in the history. */
export function amendQuery(changes) {
  const { path, query } = here();
  for (const [name, value] of Object.entries(changes)) {
    if (value) query.set(name, value);
    else query.delete(name);
  }
  history.replaceState(null, "", `#${[path, String(query)].filter(Boolean).join("?")}`);
}

export const jobAddress = (id) => `#/jobs/${id}`;
export const rowAddress = (id, position) => `#/jobs/${id}/rows/${position}`;
