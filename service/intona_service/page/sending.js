// Sending a form that makes a job or a set, so that Stop undoes it.

import { change, post, route } from "./api.js";
import { uploading } from "./dialogs.js";

const UNDONE = "Stopped. Nothing was kept.";
const NOT_UNDONE =
  "Stopped, but the service did not say that it undid it. Look in the list before you send it again.";

/**
 * `draft` is the form's, whose key makes a second try the same request. `title` and `afterwards` are for the dialog.
 * `undone` is what to say after a stop.
 */
export async function submit(path, fields, { draft, title, afterwards, undone = UNDONE }) {
  const { idempotencyKey } = draft.values;
  try {
    return await uploading(title, afterwards, (options) =>
      post(path, fields, { ...options, idempotencyKey }),
    );
  } catch (error) {
    if (error.name !== "AbortError") throw error;
    // The service may have the whole request already, or be about to get it.
    await change("DELETE", route`v1/submissions/${idempotencyKey}`).catch(() => {
      throw new Error(NOT_UNDONE);
    });
    await draft.update({}); // a withdrawn key cannot be used again
    throw Object.assign(new Error(undone), { isChoice: true });
  }
}
