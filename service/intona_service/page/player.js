// Plays parts of recordings, one after another. Only one player sounds at a time.

import { h } from "./dom.js";
import { say } from "./phrases.js";
import { controllerUnder, pause } from "./signals.js";
import { excerpt } from "./sounds.js";

const GAP_MS = 300;
const FOLLOW_MS = 15;

let turn = new AbortController();
let quietUntil = AbortSignal.abort();

/** Stop all sound on the page, and let none start until `signal` aborts. */
export function keepQuiet(signal) {
  quietUntil = signal;
  turn.abort();
  for (const element of document.querySelectorAll("audio")) element.pause();
  // An element's own controls, or a headset's button, can start it too.
  document.addEventListener("play", ({ target }) => target.pause(), { capture: true, signal });
}

/**
 * `sounds` maps each speaker to a function from `soundAt`.
 * `onMove(part, seconds)` follows the playing. Seconds are null while the sound is fetched, and the part at the end.
 */
export function createPlayer(sounds, { onMove, signal }) {
  // One element for all, because phones let only the one that a tap started go on playing.
  const element = h("audio", { hidden: true });

  async function playPart(part, stopped) {
    const { who, end = Infinity } = part;
    const start = Math.max(0, part.start ?? 0);
    onMove(part, null);
    const bytes = await sounds[who]();
    stopped.throwIfAborted();
    URL.revokeObjectURL(element.src);
    element.src = URL.createObjectURL(excerpt(bytes, start, end));
    await element.play();
    while (!element.paused && !element.ended && !element.error) {
      stopped.throwIfAborted();
      onMove(part, start + element.currentTime);
      await pause(FOLLOW_MS, stopped);
    }
    if (element.error) throw new Error(say("cannotPlay"));
  }

  /** Each part is `{who, start, end}`, in seconds of that speaker's file. */
  async function play(parts) {
    if (!quietUntil.aborted) return;
    turn.abort();
    const mine = (turn = controllerUnder(signal));
    mine.signal.addEventListener("abort", () => {
      element.pause();
      onMove(null, null);
    });
    element.load(); // within the tap, which is over by the time a sound has been fetched
    try {
      for (const [index, part] of parts.entries()) {
        if (index) await pause(GAP_MS, mine.signal);
        await playPart(part, mine.signal);
      }
    } finally {
      mine.abort();
    }
  }

  signal.addEventListener("abort", () => URL.revokeObjectURL(element.src));
  return { element, play, stop: () => turn.abort() };
}
