// Plays parts of the two recordings, one after another.

import { pause } from "./api.js";
import { h } from "./dom.js";

const GAP_MS = 300;

/**
 * `sounds` maps each speaker to a Blob: whole files, since a link would expire in a tab left open.
 * `onMove(who, seconds)` follows the playing, and gets null when it stops.
 */
export function createPlayer(sounds, { onMove, signal }) {
  // One element for both, because phones let only the one that a tap started go on playing.
  const element = h("audio", { hidden: true });
  const urls = new Map(Object.entries(sounds).map(([who, blob]) => [who, URL.createObjectURL(blob)]));
  let turn = new AbortController();

  function stop() {
    turn.abort();
    element.pause();
    onMove(null);
  }

  async function playPart({ who, start = 0, end = Infinity }, stopped) {
    element.src = urls.get(who);
    element.currentTime = Math.max(0, start);
    await element.play();
    // A timer, since animation frames stop in a hidden tab and the part would run on.
    while (!element.paused && element.currentTime < end) {
      onMove(who, element.currentTime);
      await pause(15, stopped);
    }
    element.pause();
  }

  /** Each part is `{who, start, end}`, in seconds of that speaker's file. */
  async function play(parts) {
    stop();
    turn = new AbortController();
    const stopped = turn.signal;
    try {
      for (const [index, part] of parts.entries()) {
        if (index) await pause(GAP_MS, stopped);
        await playPart(part, stopped);
      }
    } finally {
      if (!stopped.aborted) stop();
    }
  }

  signal.addEventListener("abort", () => {
    stop();
    urls.forEach((url) => URL.revokeObjectURL(url));
  });
  return { element, play, stop };
}
