// The microphone.

const REFUSALS = {
  NotAllowedError:
    "The microphone is blocked for this page. Allow it from the icon beside the address, or choose a file.",
  NotFoundError: "No microphone was found. Plug one in, or choose a file.",
  NotReadableError: "The microphone could not be opened. Another program may be using it.",
};
// Filters made for calls cut into quiet syllables, and with them the end of the melody.
const UNFILTERED = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };

async function openMicrophone() {
  if (!navigator.mediaDevices) {
    throw new Error("Browsers offer the microphone only over HTTPS or on localhost. Choose a file instead.");
  }
  try {
    return await navigator.mediaDevices.getUserMedia({ audio: UNFILTERED });
  } catch (error) {
    throw new Error(REFUSALS[error.name] ?? `The microphone could not be opened: ${error.message}`);
  }
}

/** Returns `stop()`, `level()` from 0 to 1, and `finished`, a promise of `{path, file}`. */
export async function startRecording(signal) {
  const stream = await openMicrophone();
  const release = () => stream.getTracks().forEach((track) => track.stop());
  if (signal.aborted) release();
  signal.throwIfAborted();
  signal.addEventListener("abort", release);

  const context = new AudioContext();
  const analyser = new AnalyserNode(context);
  const samples = new Float32Array(analyser.fftSize);
  context.createMediaStreamSource(stream).connect(analyser);

  const recorder = new MediaRecorder(stream);
  // With no time slice, the whole recording comes in one piece when it stops or the device goes.
  const finished = new Promise((resolve) => {
    recorder.ondataavailable = ({ data }) => {
      release();
      context.close();
      resolve({ path: `Recording.${data.type.match(/\/(\w+)/)?.[1] ?? "webm"}`, file: data, recorded: true });
    };
  });
  recorder.start();

  function level() {
    analyser.getFloatTimeDomainData(samples);
    return Math.sqrt(Math.max(...samples.map(Math.abs)));
  }
  return { stop: () => recorder.stop(), level, finished };
}
