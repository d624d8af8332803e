// A sentence's words, each with its score, as a line of text or along a time axis.

import { h } from "./dom.js";
import { say } from "./phrases.js";
import { button } from "./widgets.js";

const [LEAST_GOOD, LEAST_FAIR] = [75, 50]; // as in the feedback figure

/** The class that gives a score its colour. The number always stands with it. */
export function toneOf(score) {
  if (score >= LEAST_GOOD) return "good";
  return score >= LEAST_FAIR ? "caution" : "fault";
}

function chip(word, onWord) {
  const isLeftOut = word.student === null;
  const score = isLeftOut || word.score === null ? null : Math.round(word.score);
  const content = [h(isLeftOut ? "s" : "bdi", {}, word.text), h("small", {}, score ?? "–")];
  const scored = score === null ? word.text : say("wordScore", { word: word.text, score });
  const attributes = {
    class: `word ${isLeftOut || score !== null ? toneOf(score) : ""}`,
    "aria-label": isLeftOut ? say("wordLeftOut", { word: word.text }) : scored,
  };
  if (!onWord) return h("span", { role: "img", ...attributes }, content);
  return button(content, () => onWord(word), attributes);
}

/** Without `onWord`, the words cannot be pressed. */
export function wordStrip(words, onWord) {
  const chips = words.map((word) => chip(word, onWord));
  return h("div", { class: "words", role: "group", "aria-label": say("words") }, chips);
}

/** Widths in whole pixels would add up their rounding along a sentence. */
const widthOf = (element) => element.getBoundingClientRect().width;

/** The least width in which a strip's words stand side by side. */
export const leastWidth = (strip) => [...strip.children].reduce((sum, each) => sum + widthOf(each), 0);

/**
 * Put each word under its `[left, right]`, or as near as its neighbours and `width` allow, since a short
 * word's letters need more room than its time gives. Returns where each one stands.
 */
export function spread(strip, wanted, width) {
  const chips = [...strip.children];
  const widths = chips.map(widthOf);
  // Words that touch move as one run, which stands where its words are on average nearest to their places.
  const runs = [];
  const leftOf = (run) => Math.max(0, Math.min(run.pull / run.count, width - run.width));
  wanted.forEach(([left, right], index) => {
    const run = { count: 1, width: widths[index], pull: (left + right - widths[index]) / 2 };
    while (runs.length && leftOf(runs.at(-1)) + runs.at(-1).width > leftOf(run)) {
      const before = runs.pop();
      run.pull += before.pull - run.count * before.width;
      run.count += before.count;
      run.width += before.width;
    }
    runs.push(run);
  });
  const gaps = runs.flatMap((run, index) => {
    const edge = index ? leftOf(runs[index - 1]) + runs[index - 1].width : 0;
    return [leftOf(run) - edge, ...Array(run.count - 1).fill(0)];
  });
  let right = 0;
  return chips.map((each, index) => {
    each.style.marginLeft = `${gaps[index]}px`;
    right += gaps[index] + widths[index];
    return [right - widths[index], right];
  });
}
