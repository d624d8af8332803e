// Turns a contours document into two melodies on the attempt's clock.

/** Linear interpolation. `xs` never decreases; beyond its ends, time runs at its own pace. */
function interpolate(x, xs, ys) {
  let [low, high] = [0, xs.length - 1];
  if (x <= xs[low]) return ys[low] + x - xs[low];
  if (x >= xs[high]) return ys[high] + x - xs[high];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (xs[middle] <= x) low = middle;
    else high = middle;
  }
  return ys[low] + ((ys[high] - ys[low]) * (x - xs[low])) / (xs[high] - xs[low]);
}

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

/** The voiced frames, as the z-scores that DTW compares. */
function voicedFrames({ time, f0_hz }) {
  const frames = f0_hz.flatMap((hz, index) => (hz === null ? [] : { index, time: time[index], hz }));
  const level = mean(frames.map(({ hz }) => hz));
  const spread = Math.sqrt(mean(frames.map(({ hz }) => (hz - level) ** 2))) || 1;
  return frames.map((frame) => ({ ...frame, z: (frame.hz - level) / spread }));
}

/** `classic` has no overlay, so the DTW path says which of the model's frames go with each of the attempt's. */
function alongPath({ reference, student, dtw_path }) {
  const [modelFrames, frames] = [voicedFrames(reference), voicedFrames(student)];
  const partners = frames.map(() => []);
  for (const [modelIndex, index] of dtw_path) partners[index].push(modelFrames[modelIndex]);
  const [model, attempt] = [student.time.map(() => null), student.time.map(() => null)];
  frames.forEach(({ index, z }, position) => {
    attempt[index] = z;
    model[index] = mean(partners[position].map((partner) => partner.z));
  });
  const clocks = [frames.map(({ time }) => time), partners.map((each) => mean(each.map(({ time }) => time)))];
  return { time: student.time, model, attempt, clocks, unit: "z-score" };
}

function fromOverlay({ time, reference_time, reference_semitones, student_semitones }) {
  const clocks = [time, reference_time];
  return { time, model: reference_semitones, attempt: student_semitones, clocks, unit: "semitones" };
}

/** `time`, `model` and `attempt` have a value for each frame; pitch is null where there is no voice. */
export function alignMelodies(contours) {
  const { clocks, ...melodies } = contours.overlay ? fromOverlay(contours.overlay) : alongPath(contours);
  const [attemptClock, modelClock] = clocks;
  return {
    ...melodies,
    toModelTime: (seconds) => interpolate(seconds, attemptClock, modelClock),
    toAttemptTime: (seconds) => interpolate(seconds, modelClock, attemptClock),
  };
}
