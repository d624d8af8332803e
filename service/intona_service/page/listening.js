// The chart, the play buttons and the feedback of one pair, tied together.

import { ownLink, readFile } from "./api.js";
import { melodyChart } from "./chart.js";
import { fill, h } from "./dom.js";
import { alignMelodies } from "./melody.js";
import { createPlayer } from "./player.js";
import { button, icon } from "./widgets.js";
import { span as spanText } from "./words.js";

const LEAD_SECONDS = 0.12; // around a span, so that its first and last sounds are whole

const isSpan = (item) => item.start !== null && item.end !== null;

function feedbackList(items, hear) {
  const entry = (item) => {
    const message = h("span", { class: "message" }, item.message);
    if (!isSpan(item)) return h("div", {}, h("span", { class: "pin whole" }), message);
    const cue = h("span", { class: "cue with-icon" }, icon("play"), `Hear both, ${spanText(item)}`);
    return button([h("span", { class: "pin" }, item.number), message, cue], () => hear(item));
  };
  return h(
    "ul",
    { class: "feedback", "aria-label": "Feedback" },
    items.map((item) => h("li", {}, entry(item))),
  );
}

export async function listeningPanel(row, { faults, signal }) {
  const get = (link, kind) => readFile(ownLink(row.links[link]), (answer) => answer[kind](), { signal });
  const [contours, model, attempt] = await Promise.all([
    get("contours", "json"),
    get("reference_audio", "blob"),
    get("student_audio", "blob"),
  ]);
  const melodies = alignMelodies(contours);
  let spansSeen = 0;
  const items = row.feedback.map((item) => ({ ...item, number: isSpan(item) ? ++spansSeen : null }));
  let speaking = null;

  const player = createPlayer({ model, attempt }, { onMove, signal });
  const play = (...parts) => player.play(parts).catch(faults.show);
  const toggle = (who) => (speaking === who ? player.stop() : play({ who }));
  const buttons = { model: button("", () => toggle("model")), attempt: button("", () => toggle("attempt")) };
  const chart = melodyChart(melodies, items.filter(isSpan), {
    onSpan: hear,
    onMoment: (start) => play({ who: "attempt", start }),
    signal,
  });

  function hear({ start, end }) {
    const padded = (who, from, to) => ({ who, start: from - LEAD_SECONDS, end: to + LEAD_SECONDS });
    play(
      padded("model", melodies.toModelTime(start), melodies.toModelTime(end)),
      padded("attempt", start, end),
    );
  }

  function labelButtons() {
    for (const [who, element] of Object.entries(buttons)) {
      const [symbol, verb] = who === speaking ? ["stop", "Stop"] : ["play", "Play"];
      element.className = `speaker ${who === speaking ? "speaking" : ""}`;
      fill(element, icon(symbol), `${verb} ${who}`, h("span", { class: `swatch ${who}` }));
    }
  }

  function onMove(who, seconds) {
    chart.moveCursor(who && (who === "model" ? melodies.toAttemptTime(seconds) : seconds));
    if (who === speaking) return;
    speaking = who;
    labelButtons();
  }

  labelButtons();
  const caption = `Pitch (${melodies.unit}) about each speaker’s own level, with the model fitted to the attempt’s timing.`;
  return [
    h("div", { class: "row" }, buttons.model, buttons.attempt, player.element),
    h("figure", {}, chart.element, h("figcaption", {}, caption)),
    items.length
      ? feedbackList(items, hear)
      : row.score !== null && h("p", {}, "No single difference stands out."),
  ];
}
