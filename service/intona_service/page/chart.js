// Draws both melodies, the words, the spans that feedback points to, and the cursor.

import { fill, h, svg } from "./dom.js";
import { say } from "./phrases.js";
import { leastWidth, spread, toneOf, wordStrip } from "./word-strip.js";

const MARGIN = { left: 34, right: 10, top: 30, bottom: 26 };
const LEAST_PIXELS_A_SECOND = 80; // a long recording scrolls
const SILENCE_SHOWN = 0.15; // seconds on each side of the speech
const LEAST_REACH = { semitones: 4, "z-score": 2 }; // so that a flat melody looks flat
const WORD_BAR = 5; // pixels, on the time axis
const STEPS = [0.1, 0.2, 0.5, 1, 2, 4, 6, 12, 24];

function ticks([low, high], most) {
  const step = STEPS.find((each) => (high - low) / each <= most) ?? STEPS.at(-1);
  const first = Math.ceil(low / step);
  return Array.from(
    { length: Math.floor(high / step) - first + 1 },
    (_, k) => +((first + k) * step).toFixed(1),
  );
}

function extents({ time, model, attempt, unit }, spans) {
  const voiced = time.filter((_, frame) => model[frame] !== null || attempt[frame] !== null);
  const start = Math.min(voiced[0], ...spans.map((span) => span.start));
  const end = Math.max(voiced.at(-1), ...spans.map((span) => span.end));
  const pitches = [...model, ...attempt].filter((pitch) => pitch !== null);
  const low = pitches.reduce((a, b) => Math.min(a, b), -LEAST_REACH[unit]);
  const high = pitches.reduce((a, b) => Math.max(a, b), LEAST_REACH[unit]);
  const room = (high - low) * 0.06;
  return {
    seconds: [Math.max(0, start - SILENCE_SHOWN), end + SILENCE_SHOWN],
    pitch: [low - room, high + room],
  };
}

const scale =
  ([from, to], [start, end]) =>
  (value) =>
    start + ((value - from) / (to - from)) * (end - start);

/** The pen lifts where there is no voice. Each stroke begins with a dot, so a lone frame shows. */
function line(time, pitches, x, y) {
  const strokes = pitches.map((pitch, frame) => {
    if (pitch === null) return "";
    const point = `${x(time[frame]).toFixed(1)} ${y(pitch).toFixed(1)}`;
    return (pitches[frame - 1] ?? null) === null ? `M${point}h0` : `L${point}`;
  });
  return strokes.join("");
}

function axes({ seconds, pitch }, { x, y, width, height }) {
  return [
    ticks(pitch, 7).map((value) => [
      svg("line", { class: "grid", x1: MARGIN.left, x2: width - MARGIN.right, y1: y(value), y2: y(value) }),
      svg("text", { class: "pitch", x: MARGIN.left - 8, y: y(value) + 4 }, `${value > 0 ? "+" : ""}${value}`),
    ]),
    ticks(seconds, width / 70).map((value) =>
      svg("text", { x: x(value), y: height - 6 }, say("seconds", { seconds: value })),
    ),
  ];
}

/** A bar on the time axis for as long as the word lasts, and a ribbon from there down to its letters. */
function wordMark(word, [left, right], [textLeft, textRight], height) {
  const top = height - MARGIN.bottom;
  const corners = [left + 1, top, right - 1, top, textRight - 1, height, textLeft + 1, height];
  return svg(
    "g",
    { class: `word-mark ${word.score === null ? "" : toneOf(word.score)}` },
    svg("polygon", { points: corners.join(" ") }),
    svg("rect", { x: left + 1, width: Math.max(right - left - 2, 1), y: top, height: WORD_BAR }),
  );
}

/**
 * `spans` and `words` have `start` and `end` on the attempt's clock, and a span has a `number`.
 * A click calls `onSpan(span)`, `onWord(word)`, or `onMoment(seconds)` outside them.
 */
export function melodyChart(melodies, { spans, words, onSpan, onWord, onMoment, signal }) {
  const range = extents(melodies, [...spans, ...words]);
  const [plot, strip] = [h("div"), wordStrip(words, onWord)];
  const element = h("div", { class: "chart" }, plot, strip);
  const cursor = svg("line", { class: "cursor", y1: MARGIN.top, visibility: "hidden" });
  let x = null;

  function spanMark(span, height) {
    const [left, right] = [x(span.start), Math.max(x(span.end), x(span.start) + 4)];
    const onclick = (event) => {
      event.stopPropagation();
      onSpan(span);
    };
    return svg(
      "g",
      { class: "span", onclick },
      svg("rect", {
        x: left,
        width: right - left,
        y: MARGIN.top,
        height: height - MARGIN.top - MARGIN.bottom,
      }),
      svg("circle", { cx: (left + right) / 2, cy: 14, r: 11 }),
      svg("text", { x: (left + right) / 2, y: 18 }, span.number),
    );
  }

  function draw(room) {
    const seconds = range.seconds[1] - range.seconds[0];
    const width = Math.floor(Math.max(room, seconds * LEAST_PIXELS_A_SECOND, leastWidth(strip)));
    const height = room < 500 ? 230 : 290;
    const across = [MARGIN.left, width - MARGIN.right];
    const y = scale(range.pitch, [height - MARGIN.bottom, MARGIN.top]);
    x = scale(range.seconds, across);
    cursor.setAttribute("y2", height - MARGIN.bottom);
    const times = words.map(({ start, end }) => [x(start), x(end)]);
    const places = spread(strip, times, width);
    const drawing = svg(
      "svg",
      { width, height, role: "img", "aria-label": say("chart") },
      words.map((word, index) => word.student && wordMark(word, times[index], places[index], height)),
      spans.map((span) => spanMark(span, height)),
      axes(range, { x, y, width, height }),
      ["model", "attempt"].map((who) =>
        svg("path", { class: who, d: line(melodies.time, melodies[who], x, y) }),
      ),
      cursor,
    );
    drawing.addEventListener("click", ({ clientX }) => {
      onMoment(scale(across, range.seconds)(clientX - drawing.getBoundingClientRect().left));
    });
    fill(plot, drawing);
  }

  /** Seconds on the attempt's clock, or null to hide it. */
  function moveCursor(seconds) {
    cursor.setAttribute("visibility", seconds === null ? "hidden" : "visible");
    if (seconds === null || !x) return;
    const at = x(Math.min(Math.max(seconds, range.seconds[0]), range.seconds[1]));
    cursor.setAttribute("transform", `translate(${at.toFixed(1)})`);
    if (at < element.scrollLeft || at > element.scrollLeft + element.clientWidth)
      element.scrollLeft = at - 40;
  }

  // Drawing changes the height, which an observer may not do within its own callback.
  const resizes = new ResizeObserver(([{ contentRect }]) =>
    requestAnimationFrame(() => draw(contentRect.width)),
  );
  resizes.observe(element);
  signal.addEventListener("abort", () => resizes.disconnect());
  return { element, moveCursor };
}
