// Saving the files of a job or an assignment. Each click reads a fresh link, since the last one may have expired.

import { ownLink, read, readFile } from "./api.js";
import { fill, h } from "./dom.js";
import { pause } from "./signals.js";
import { action, faultBox, icon } from "./widgets.js";
import { number } from "./words.js";
import { worksheetPanel } from "./worksheet.js";

const FILES = [
  ["report", "Report"],
  ["grades", "Grades"],
  ["csv", "All rows (CSV)"],
  ["feedback_csv", "Feedback (CSV)"],
  ["words_csv", "Words (CSV)"],
  ["contours_csv", "Pitch contours (CSV)"],
  ["dtw_workbook", "DTW workbook"],
  ["ddtw_workbook", "DDTW workbook"],
  ["output", "Everything (ZIP)"],
];
const MAKING_MS = 120_000; // a file is made when it is first asked for
const BLOB_KEPT_MS = 60_000;
const STAGES = { analysing: "Analysing", drawing: "Drawing the figures", packing: "Packing the ZIP" };

/** The progress of a file that is being made, or null once it is ready. */
const progressOf = (answer) => (answer.status === 202 ? answer.json() : null);

/** Asks for one byte until the file is ready, then leaves the rest to the browser's own download. */
export async function download(freshLink, { signal, onProgress }) {
  for (;;) {
    const href = ownLink(await freshLink());
    const options = {
      signal,
      workMs: MAKING_MS,
      headers: { Range: "bytes=0-0", "Cache-Control": "no-cache" },
    };
    const progress = await readFile(href, progressOf, options);
    if (!progress) return h("a", { href, download: true }).click();
    onProgress(progress);
    await pause(1000, signal);
  }
}

export function saveBlob(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), BLOB_KEPT_MS);
}

/** The files of the job or assignment at `path`, which has these `links`. */
export function downloadsPanel(path, links, { takesWorksheet, signal }) {
  const faults = faultBox();
  const meter = h("div", { class: "meter" });
  const worksheet = takesWorksheet ? worksheetPanel(path, signal) : null;

  function onProgress({ stage, done, total }) {
    const bar = h("progress", { max: total, value: done, "aria-label": "The ZIP" });
    fill(
      meter,
      bar,
      h("p", { class: "muted" }, `${STAGES[stage]}: ${number(done)} of ${number(total)} rows`),
    );
  }

  async function save(link) {
    try {
      await download(async () => (await read(path, { signal })).links[link], { signal, onProgress });
      if (link === "grades") await worksheet?.check();
    } finally {
      if (link === "output") fill(meter);
    }
  }

  const buttons = FILES.filter(([link]) => links[link]).map(([link, label]) =>
    action([icon("download"), label], () => save(link), { faults, class: "small" }),
  );
  if (!buttons.length) return null;
  const attributes = { class: "stack tight", "aria-label": "Downloads" };
  return h(
    "section",
    attributes,
    h("h2", {}, "Download"),
    h("div", { class: "row" }, buttons),
    meter,
    faults.element,
    worksheet?.element,
  );
}
