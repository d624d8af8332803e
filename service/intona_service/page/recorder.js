// The microphone.

import { h } from "./dom.js";
import { say } from "./phrases.js";
import { keepQuiet } from "./player.js";
import { controllerUnder } from "./signals.js";

// Filters made for calls cut into quiet syllables, and with them the end of the melody.
const UNFILTERED = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
const SAMPLE_RATE = 48_000; // only a wish, but without one WebKitGTK records an empty file
const SHORTEST_MS = 500; // a stop that comes sooner is the second half of a double tap
const TAIL_MS = 250; // the last syllable may still be on its way from the microphone
const LIMIT_MARGIN_MS = 500; // a timer is late, and an encoder pads
const USUAL_LIMIT_SECONDS = 300;
const METER_MS = 60;

async function openMicrophone() {
  if (!navigator.mediaDevices) throw new Error(say("microphone.insecure"));
  try {
    return await navigator.mediaDevices.getUserMedia({ audio: { ...UNFILTERED, sampleRate: SAMPLE_RATE } });
  } catch (cause) {
    throw new Error(say(`microphone.${cause.name}`) ?? say("microphone.other"), { cause });
  }
}

function levelOf(stream, signal) {
  const context = new AudioContext();
  const analyser = new AnalyserNode(context);
  const samples = new Float32Array(analyser.fftSize);
  context.createMediaStreamSource(stream).connect(analyser);
  signal.addEventListener("abort", () => context.close());
  return () => {
    analyser.getFloatTimeDomainData(samples);
    return Math.sqrt(Math.max(...samples.map(Math.abs)));
  };
}

async function record(session, mostSeconds) {
  const { signal } = session;
  const stream = await openMicrophone();
  const release = () => stream.getTracks().forEach((track) => track.stop());
  if (signal.aborted) release();
  signal.throwIfAborted();

  const recorder = new MediaRecorder(stream);
  const end = () => recorder.state === "inactive" || recorder.stop();
  signal.addEventListener("abort", () => (end(), release()));
  const pieces = [];
  let wasCut = false;
  recorder.ondataavailable = ({ data }) => pieces.push(data);
  // It also stops when the device goes, as for a phone call.
  const finished = new Promise((resolve) => {
    recorder.onstop = () => {
      const file = new Blob(pieces, { type: pieces[0]?.type });
      const path = `Recording.${file.type.match(/\/(\w+)/)?.[1] ?? "webm"}`;
      resolve(signal.aborted ? null : { path, file, recorded: true, wasCut });
      session.abort();
    };
  });
  recorder.start();
  const began = performance.now();
  const elapsed = () => performance.now() - began;
  const limit = setTimeout(() => ((wasCut = true), end()), mostSeconds * 1000 - LIMIT_MARGIN_MS);
  signal.addEventListener("abort", () => clearTimeout(limit));
  return {
    stop: () => elapsed() >= SHORTEST_MS && setTimeout(end, TAIL_MS),
    cancel: () => session.abort(),
    level: levelOf(stream, signal),
    elapsed,
    finished,
  };
}

/**
 * Nothing plays while it runs. Returns `stop()`, `cancel()`, `level()` from 0 to 1, `elapsed()` in ms, and
 * `finished`: a promise of `{path, file, wasCut}`, or of null once canceled. `wasCut` says that it reached the limit.
 */
export async function startRecording(signal, mostSeconds = USUAL_LIMIT_SECONDS) {
  const session = controllerUnder(signal);
  keepQuiet(session.signal);
  try {
    return await record(session, mostSeconds);
  } catch (error) {
    session.abort();
    throw error;
  }
}

/** A clock and a level, so that the speaker sees that the microphone hears them. */
export function liveLevel(recording) {
  const clock = h("span");
  const meter = h("progress", { max: 1, value: 0, "aria-label": say("level") });
  const timer = setInterval(() => {
    clock.textContent = ` ${say("seconds", { seconds: Math.floor(recording.elapsed() / 1000) })}`;
    meter.value = recording.level();
  }, METER_MS);
  recording.finished.then(() => clearInterval(timer));
  return [h("p", { class: "recording" }, h("span", { role: "status" }, say("recording")), clock), meter];
}
