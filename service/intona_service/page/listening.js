// The chart, the words, the play buttons and the feedback of one pair, tied together.

import { ownLink, readFile } from "./api.js";
import { melodyChart } from "./chart.js";
import { fill, h } from "./dom.js";
import { alignMelodies } from "./melody.js";
import { say } from "./phrases.js";
import { createPlayer } from "./player.js";
import { soundAt } from "./sounds.js";
import { button, icon } from "./widgets.js";
import { wordStrip } from "./word-strip.js";

const LINKS = { model: "reference_audio", attempt: "student_audio", corrected: "corrected_audio" };
// Seconds on each side, so that the first and last sounds are whole. A word's edges are known better.
const LEAD = { span: 0.12, word: 0.04 };

const isSpan = (item) => item.start !== null && item.end !== null;
const isModelSpan = (item) => item.reference_start !== null;
const duration = ({ start, end }) => say("seconds", { seconds: `${start.toFixed(1)}–${end.toFixed(1)}` });

/** Without `hear`, no item can be pressed. */
function feedbackList(row, items, hear) {
  if (!items.length) return row.score !== null && h("p", {}, say("noDifference"));
  const entry = (item) => {
    const message = h("span", { class: "message", lang: row.feedback_language }, item.message);
    if (item.kind === "well_done") return h("div", { class: "good" }, icon("check"), message);
    const pin = h("span", { class: item.number ? "pin" : "pin whole" }, item.number);
    if (!hear || !(isSpan(item) || isModelSpan(item))) return h("div", {}, pin, message);
    const cue = h(
      "span",
      { class: "cue with-icon" },
      icon("play"),
      say(isSpan(item) ? "hearBoth" : "listen"),
    );
    return button([pin, message, cue], () => hear(item));
  };
  return h(
    "ul",
    { class: "feedback", "aria-label": say("feedback") },
    items.map((item) => h("li", {}, entry(item))),
  );
}

/** What can be shown of a row without its audio. */
export const silentPanel = (row) => [feedbackList(row, row.feedback), row.words && wordStrip(row.words)];

/** A passage has a `name`, and for each voice that says it a part to play. */
function passage(name, lead, model, attempt) {
  const part = (who, span) => span && { who, start: span.start - lead, end: span.end + lead };
  return { name, parts: [part("model", model), part("attempt", attempt), part("corrected", attempt)] };
}

const quoted = ({ text }) => say("quoted", { text });
const wordPassage = (word) => passage(quoted(word), LEAD.word, word.reference, word.student);

/** Words that were left out have a span in the model alone. */
function spanPassage(item, row, melodies) {
  const model = {
    start: item.reference_start ?? melodies.toModelTime(item.start),
    end: item.reference_end ?? melodies.toModelTime(item.end),
  };
  const attempt = isSpan(item) ? item : null;
  const word = item.words?.length === 1 && row.words[item.words[0]];
  return passage(word ? quoted(word) : duration(attempt ?? model), LEAD.span, model, attempt);
}

/** A word that was left out stands where the attempt passes it by. */
function onAttemptClock(word, melodies) {
  const passed = melodies.toAttemptTime(word.reference.start);
  return { ...word, ...(word.student ?? { start: passed, end: passed }) };
}

function speakerButton(part, toggle) {
  const element = button("", () => toggle(part), { class: "speaker" });
  let shown;
  /** `state` is "play", "stop", or "wait" while the sound is fetched. */
  function show(state) {
    if (state === shown) return;
    shown = state;
    const symbol = state === "wait" ? h("span", { class: "spinner" }) : icon(state);
    element.classList.toggle("speaking", state !== "play");
    element.setAttribute("aria-label", say(`${state === "play" ? "play" : "stop"}.${part.who}`));
    fill(
      element,
      symbol,
      say(part.who),
      part.who !== "corrected" && h("span", { class: `swatch ${part.who}` }),
    );
  }
  show("play");
  return { part, element, show };
}

export async function listeningPanel(row, { freshRow, faults, signal }) {
  const sounds = {};
  for (const [who, link] of Object.entries(LINKS)) {
    if (row.links[link])
      sounds[who] = soundAt(row.links[link], async () => (await freshRow()).links[link], signal);
  }
  const [contours] = await Promise.all([
    readFile(ownLink(row.links.contours), (answer) => answer.json(), { signal }),
    sounds.model(),
    sounds.attempt(),
  ]);
  const melodies = alignMelodies(contours);
  let spansSeen = 0;
  const items = row.feedback.map((item) => ({ ...item, number: isSpan(item) ? ++spansSeen : null }));
  const words = (row.words ?? []).map((word) => onAttemptClock(word, melodies));

  const player = createPlayer(sounds, { onMove, signal });
  const play = (...parts) => player.play(parts).catch(faults.show);
  const toggle = (part) => (playing === part ? player.stop() : play(part));
  const buttonsFor = (parts) =>
    parts.filter((part) => sounds[part?.who]).map((part) => speakerButton(part, toggle));
  const speakers = (buttons) =>
    h(
      "div",
      { class: "speakers" },
      buttons.map((each) => each.element),
    );
  const wholeButtons = buttonsFor(Object.keys(LINKS).map((who) => ({ who })));
  const chosen = h("div", { class: "part", role: "group" });
  let [playing, partButtons] = [null, []];

  const hearSpan = (item) => hear(spanPassage(item, row, melodies));
  const chart = melodyChart(melodies, {
    spans: items.filter(isSpan),
    words,
    onSpan: hearSpan,
    onWord: (word) => hear(wordPassage(word)),
    onMoment: (start) => play({ who: "attempt", start }),
    signal,
  });

  /** Play it from the model and the attempt, and offer it from each voice alone. */
  function hear({ name, parts }) {
    const title = say("onlyPart", { part: name });
    partButtons = buttonsFor(parts);
    chosen.setAttribute("aria-label", title);
    fill(chosen, h("small", {}, title), speakers(partButtons));
    play(...parts.filter((part) => part && part.who !== "corrected"));
  }

  function onMove(part, seconds) {
    playing = part;
    chart.moveCursor(seconds !== null && part.who === "model" ? melodies.toAttemptTime(seconds) : seconds);
    const state = seconds === null ? "wait" : "stop";
    for (const each of [...wholeButtons, ...partButtons]) each.show(each.part === part ? state : "play");
  }

  fill(chosen, words.length > 0 && h("small", {}, say("chooseWord")));
  const notes = [say(`caption.${melodies.unit}`), sounds.corrected && [" ", say("aboutCorrected")]];
  return [
    feedbackList(row, items, hearSpan), // first, so that a phone shows it without scrolling
    speakers(wholeButtons),
    player.element,
    chart.element,
    chosen,
    h("small", {}, notes),
  ];
}
