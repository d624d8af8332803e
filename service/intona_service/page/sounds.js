// The service's playable copies, which are mono 16-bit WAV with the shortest header.

import { ownLink, readFile } from "./api.js";

const HEADER_BYTES = 44;
const [RIFF_SIZE_AT, RATE_AT, DATA_SIZE_AT] = [4, 24, 40];
const FADE_SECONDS = 0.005; // a bare cut clicks
const MAKING_MS = 60_000; // the corrected voice is made when it is first asked for

/**
 * Gives a function that resolves to the sound's bytes. They are fetched once, and again only after a failure.
 * `freshLink()` replaces a link that has expired in a tab left open.
 */
export function soundAt(link, freshLink, signal) {
  const get = (each) =>
    readFile(ownLink(each), (answer) => answer.arrayBuffer(), { signal, workMs: MAKING_MS });
  let bytes;
  async function fetched() {
    try {
      return await get(link).catch(async (error) => {
        const fresh = error.status < 500 && (await freshLink());
        if (!fresh) throw error;
        return get(fresh);
      });
    } catch (error) {
      bytes = null;
      throw error;
    }
  }
  return () => (bytes ??= fetched());
}

/** From `start` to `end` seconds, as a file of its own. Seeking and timers are too coarse for one word. */
export function excerpt(bytes, start, end) {
  const header = new DataView(bytes.slice(0, HEADER_BYTES));
  const rate = header.getUint32(RATE_AT, true);
  const samples = new Int16Array(bytes, HEADER_BYTES).slice(Math.round(start * rate), Math.round(end * rate));
  const fade = Math.min(Math.round(FADE_SECONDS * rate), samples.length);
  for (let index = 0; index < fade; index++) {
    samples[index] *= index / fade;
    samples[samples.length - 1 - index] *= index / fade;
  }
  header.setUint32(RIFF_SIZE_AT, HEADER_BYTES - RIFF_SIZE_AT - 4 + samples.byteLength, true);
  header.setUint32(DATA_SIZE_AT, samples.byteLength, true);
  return new Blob([header, samples], { type: "audio/wav" });
}
