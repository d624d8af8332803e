// Views live in the fragment, as in #/jobs/ID?sort=mean, so the page works under any path prefix.

export function here() {
  const [, path, query] = location.hash.match(/^#?([^?]*)\??(.*)$/s);
  return { path, query: new URLSearchParams(query) };
}

export function go(address) {
  location.hash = address;
}

/** The address at hand, with other settings. An empty one is left out. */
export function amended(changes) {
  const { path, query } = here();
  for (const [name, value] of Object.entries(changes)) {
    if (value) query.set(name, value);
    else query.delete(name);
  }
  return `#${[path, String(query)].filter(Boolean).join("?")}`;
}

/** Keep a view's settings in its address, without a new entry in the history. */
export const amendQuery = (changes) => history.replaceState(null, "", amended(changes));

export const jobAddress = (id) => `#/jobs/${id}`;
export const rowAddress = (id, position) => `#/jobs/${id}/rows/${position}`;
export const assignmentAddress = (id) => `#/assignments/${id}`;
export const attemptAddress = (assignment, id) => `#/assignments/${assignment}/attempts/${id}`;
export const attemptsAddress = (assignment, learner) =>
  `#/assignments/${assignment}?${new URLSearchParams({ show: "attempts", learner })}`;
export const courseAddress = (course) => `#/courses/${encodeURIComponent(course)}`;
export const learnerAddress = (learner) => `#/learners/${encodeURIComponent(learner)}`;
