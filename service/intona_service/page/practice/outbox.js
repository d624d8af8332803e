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
  const outbox = { state: null, problem: null, recording: () => values.recording, take, send, discard };

  function become(state, problem = null) {
    Object.assign(outbox, { state, problem });
    onChange();
  }

  // Every try has the same key and the same fields, so an answer that was lost makes no second attempt.
  async function deliver(stopped) {
    const { recording, language, idempotencyKey } = values;
    const fields = {
      assignment: assignment.id,
      sent_no: label,
      student: recording,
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

  function take(recording, language) {
    update({ recording, language });
    send();
  }

  function discard() {
    nextSignal();
    update({ recording: null });
    become(null);
  }

  if (values.recording) send();
  return outbox;
}
