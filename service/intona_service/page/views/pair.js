// One row's result: its score, melodies, feedback, measures and figures.

import { ownLink } from "../api.js";
import { fill, h } from "../dom.js";
import { download } from "../downloads.js";
import { resultCard } from "../result.js";
import { action, emptyState, faultBox, icon, notice } from "../widgets.js";
import { baseName, whyNoMark } from "../words.js";

const FIGURES = [
  ["dtw_plot", "DTW", "pitch heights"],
  ["ddtw_plot", "DDTW", "rises and falls"],
];

const times = (ratio) => `${ratio.toFixed(2)} × the model’s`;
const movement = (semitones) => `${semitones > 0 ? "+" : ""}${semitones.toFixed(1)} semitones`;
const MEASURES = [
  ["correlation", "Correlation", (value) => value.toFixed(2)],
  ["error_semitones", "Typical difference", (value) => `${value.toFixed(1)} semitones`],
  ["pitch_range_ratio", "Pitch range", times],
  ["tempo_ratio", "Speed", times],
  ["reference_final_semitones", "Model’s ending", movement],
  ["student_final_semitones", "Attempt’s ending", movement],
  ["reference_pauses", "Model’s pauses", (pauses) => pauses.length],
  ["student_pauses", "Attempt’s pauses", (pauses) => pauses.length],
];

function facts(pairs) {
  const shown = pairs.filter(([, value]) => value !== null && value !== "");
  const entry = ([name, value]) => h("div", {}, h("dt", {}, name), h("dd", { dir: "auto" }, String(value)));
  return h("dl", { class: "facts" }, shown.map(entry));
}

function pointsLost(parts) {
  const lost = Object.entries(parts ?? {}).filter(([, points]) => Math.round(points));
  return lost.map(([part, points]) => `${part.replace("_", " ")} ${Math.round(points)}`).join(", ");
}

function measures(row) {
  const measured = MEASURES.filter(([key]) => row.measures?.[key] != null).map(([key, name, show]) => [
    name,
    show(row.measures[key]),
  ]);
  return h(
    "details",
    {},
    h("summary", {}, "Measures and files"),
    facts([
      ...measured,
      ["Points lost", pointsLost(row.measures?.points_lost)],
      ["Model’s file", row.reference_file],
      ["Attempt’s file", row.audio_file],
      ...Object.entries(row.extra),
      ["Profile", row.profile],
      ["Algorithm version", row.algorithm_version],
    ]),
  );
}

function figures(row, freshRow, signal) {
  const faults = faultBox();
  const figure = ([link, name, compared]) => {
    const { distance, normalized } = row[name.toLowerCase()];
    const freshLink = async () => (await freshRow()).links[link];
    const image = h("img", {
      src: ownLink(row.links[link]),
      alt: `${name} figure: the warping path and its cost`,
    });
    image.addEventListener("error", () => image.replaceWith(notice("caution", "The figure did not load.")));
    const numbers = `Distance between ${compared}: ${distance.toFixed(3)}, normalized ${normalized.toFixed(3)}`;
    const attributes = { faults, class: "quiet small", "aria-label": `Save the ${name} figure` };
    const save = action([icon("download"), "Save"], () => download(freshLink, { signal }), attributes);
    const caption = h("figcaption", {}, h("div", {}, h("h2", {}, name), numbers), save);
    return h("figure", { class: "card plot" }, caption, image);
  };
  return [FIGURES.filter(([link]) => row.links[link]).map(figure), faults.element];
}

function recognition(row) {
  const verdictText = row.matched
    ? `This is “${row.label}”.`
    : `No close match. The nearest is “${row.label}”.`;
  const distances = row.candidates.map(({ label, distance }) => [label, distance.toFixed(3)]);
  return h(
    "section",
    { class: "card stack" },
    h("h2", {}, verdictText),
    "Distance to each label:",
    facts(distances),
  );
}

/** What to show for a row that has ended. `freshRow()` reads it again, for links that have not expired. */
export function pairResult(row, { freshRow, signal }) {
  if (row.error) return notice("fault", h("strong", {}, whyNoMark(row)), h("p", {}, row.error.message));
  if (row.status === "canceled")
    return emptyState("Canceled", h("p", {}, "This recording was not analysed."));
  if (row.label && !row.dtw && !row.measures) return recognition(row);

  const faults = faultBox();
  const cautions = row.flags.map((flag) => flag.message);
  const { element, loaded } = resultCard(row, { cautions, freshRow, faults, signal });
  const plots = h("div", { class: "stack" });
  // The workers draw the figures, so they are asked for after what the listener is waiting for.
  loaded.then(() => signal.aborted || fill(plots, figures(row, freshRow, signal)));
  const noWords = row.words_problem && h("small", {}, row.words_problem.message);
  return [element, faults.element, noWords, measures(row), plots];
}

export const pairTitle = (row) => row.sentence || baseName(row.audio_file ?? "") || `Row ${row.row}`;
