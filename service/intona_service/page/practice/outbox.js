// A sentence's recording, from the microphone until the service has it. The browser keeps it meanwhile.

import { post } from "../api.js";
import { openDraft } from "../drafts.js";
import { newestOnly, pause } from "../signals.js";

const RETRY_MS = 3000;
const TOO_MANY_REQUESTS = 429;

/**
 * `onChange()` hears of each new `state`, and `onSent(job)` is awaited once the service has the recording.
 * The state is null, "sending", "waiting" for a retry, "sent" until `onSent` is done, or "refused" because of `problem`.
 */
export async function openOutbox(assignment, label, { onChange, onSent, signal }) {
  const name = JSON.stringify([assignment.id, assignment.learner, label]); // others may use this browser
  const { values, update } = await openDraft(name, { recording: null, language: null });
  const nextSignal = newestOnly(signal);
  const outbox = { state: null, problem: null, recording, take, send, discard };

  // It is kept as bytes, since WebKit stores no Blob in a private window.
  function recording() {
    return values.recording && { path: values.recording.path, file: new Blob([values.recording.bytes]) };
  }

  function become(state, problem = null) {
    if (state === outbox.state) return;
    Object.assign(outbox, { state, problem });
    onChange();
  }

  // Every try has the same key and the same fields, so an answer that was lost makes no second attempt.
  async function deliver(stopped) {
    const { language, idempotencyKey } = values;
    const fields = {
      assignment: assignment.id,
      sent_no: label,
      student: recording(),
      feedback_language: language,
    };
    for (;;) {
      try {
        return await post("v1/comparisons", fields, { idempotencyKey, signal: stopped });
      } catch (error) {
        if (!error.isAway && error.status !== TOO_MANY_REQUESTS) throw error;
        become("waiting");
        await pause(RETRY_MS, stopped);
      }
    }
  }

  async function send() {
    const stopped = nextSignal();
    become("sending");
    let job;
    try {
      job = await deliver(stopped);
    } catch (error) {
      return stopped.aborted || become("refused", error);
    }
    update({ recording: null });
    become("sent");
    await onSent(job);
    become(null);
  }

  async function take({ path, file }, language) {
    become("sending");
    try {
      update({ recording: { path, bytes: await file.arrayBuffer() }, language });
    } catch (error) {
      become(null);
      throw error;
    }
    send();
  }

  function discard() {
    nextSignal();
    update({ recording: null });
    become(null);
  }

  addEventListener("beforeunload", (event) => values.recording && event.preventDefault(), { signal });
  if (values.recording) send();
  return outbox;
}
