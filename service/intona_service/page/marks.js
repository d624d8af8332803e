// How a score is shown in a list or a table. The service's gradebook says which ones count.

import { h } from "./dom.js";
import { icon } from "./widgets.js";
import { flagName, whyNoMark } from "./words.js";

// As in the report: red at 40, green at 90.
const [LOW_SCORE, HIGH_SCORE] = [40, 90];

/** A row's score or, under `classic`, its normalized DTW distance. Null if it has none. */
export const markOf = (row) => (row.profile === "classic" ? (row.dtw?.normalized ?? null) : row.score);

export const lacksMark = (row) => row.status === "failed" || row.sentence_match === false;

export function markText(mark, isDistance = false) {
  if (mark === null) return "–";
  return isDistance ? mark.toFixed(2) : String(Math.round(mark));
}

export function meanOf(values) {
  const known = values.filter((value) => value != null);
  return known.length ? known.reduce((sum, value) => sum + value) / known.length : null;
}

/** Give an element the colour of a score. */
function tinted(element, score) {
  if (score === null) return element;
  const level = (score - LOW_SCORE) / (HIGH_SCORE - LOW_SCORE);
  element.classList.add("scored");
  element.style.setProperty("--level", Math.min(Math.max(level, 0), 1));
  return element;
}

/** What a row shows: its `text`, `symbol`, small `notes`, a `score` for its colour and a `kind` of frame. */
export function lookOfRow(row) {
  const mark = markOf(row);
  const isFlagged = row.flags.length > 0;
  const waits = isFlagged && !row.accepted;
  return {
    text: mark === null ? whyNoMark(row) : markText(mark, row.profile === "classic"),
    symbol: lacksMark(row) ? "warning" : isFlagged && "flag",
    notes: [...row.flags.map(flagName), isFlagged && row.accepted && "accepted"],
    score: waits ? null : row.score,
    kind: mark === null ? (lacksMark(row) ? "lacking" : "pending") : waits && "flagged",
  };
}

/** A link if the attributes have an `href`, and otherwise a button. `whose` begins its spoken name. */
export function markTile({ text, symbol, notes = [], score = null, kind }, whose, attributes) {
  const shown = notes.filter(Boolean);
  const tile = h(
    attributes.href ? "a" : "button",
    {
      class: `mark ${kind || ""}`,
      "aria-label": [...whose, text, ...shown].filter(Boolean).join(", "),
      "data-key": attributes.href,
      ...attributes,
    },
    h("span", {}, symbol && icon(symbol), text),
    shown.map((note) => h("small", {}, note)),
  );
  return tinted(tile, score);
}

/** A scale of 0 to 100 with a bar from the first attempts to the best. */
export function gainBar({ first_mean: first, mean: best }) {
  if (best === null) return "–";
  const scale = h("span", { class: "gain", "aria-hidden": "true" }, h("span"));
  scale.style.setProperty("--from", `${Math.min(first ?? best, best)}%`);
  scale.style.setProperty("--to", `${best}%`);
  return h("span", { class: "with-icon" }, scale, `${markText(first)} → ${markText(best)}`);
}
