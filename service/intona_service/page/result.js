// The card of a row that was analysed, the same for a learner and a teacher.

import { fill, h } from "./dom.js";
import { listeningPanel, silentPanel } from "./listening.js";
import { say } from "./phrases.js";
import { notice, waiting } from "./widgets.js";

function score(row) {
  const big = (value, unit, attributes) =>
    h("p", { class: "score" }, h("strong", attributes, value), " ", h("span", {}, unit));
  if (row.score !== null) return big(Math.round(row.score), say("outOf100"));
  if (row.profile === "classic") return big(row.dtw.normalized.toFixed(2), "normalized DTW; lower is closer");
  return big(say("noScore"), say("otherSentence"), { class: "none" });
}

function rhythm(row) {
  if (row.rhythm == null) return null;
  return h("p", { class: "rhythm" }, say("rhythm"), " ", h("strong", {}, Math.round(row.rhythm)));
}

/** `cautions` are sentences on why the score may not count. `loaded` resolves once the chart is there, or has failed. */
export function resultCard(row, { cautions, freshRow, faults, signal }) {
  const panel = h("div", { class: "listening" }, waiting(say("loading")));
  async function load() {
    if (!row.links.contours) return [silentPanel(row), h("p", { class: "muted" }, say("audioGone"))];
    try {
      return await listeningPanel(row, { freshRow, faults, signal });
    } catch (error) {
      faults.show(error);
      return silentPanel(row);
    }
  }
  const element = h(
    "section",
    { class: "card result" },
    h("div", { class: "verdict" }, score(row), rhythm(row)),
    cautions.length > 0 &&
      notice(
        "caution",
        cautions.map((text) => h("p", {}, text)),
      ),
    panel,
  );
  return { element, loaded: load().then((content) => fill(panel, content)) };
}
