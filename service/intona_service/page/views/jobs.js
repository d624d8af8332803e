// The list of jobs.

import { jobAddress } from "../address.js";
import { pause, readPage } from "../api.js";
import { fill, h } from "../dom.js";
import { cancelButton, deleteButton, rowsEnded, stateBadge } from "../jobs.js";
import { entry, LIST_PAGE, listing } from "../listing.js";
import { emptyState, faultBox, heading } from "../widgets.js";
import { count, jobTitle, moment, number } from "../words.js";

const KINDS = { batch: "Class", comparison: "Pair", recognition: "Recognition" };

function outcome(job) {
  const { total, failed } = job.counts;
  if (job.kind !== "batch") return job.result?.score != null && `score ${Math.round(job.result.score)}`;
  if (!job.finished_at) return `${number(rowsEnded(job))} of ${count(total, "row")}`;
  return `${count(total, "row")}${failed ? `, ${number(failed)} failed` : ""}`;
}

function noJobs() {
  const ways = [
    h("a", { class: "button", href: "#/try" }, "Try a pair"),
    h("a", { class: "button primary", href: "#/class" }, "Run a class"),
  ];
  const text = h("p", {}, "Every pair and class that you send is listed here.");
  return emptyState("No jobs yet", text, h("div", { class: "row" }, ways));
}

export async function jobsView({ query, signal, fail, refresh }) {
  const faults = faultBox();
  const list = h("div", { class: "stack tight" });

  function jobEntry(job) {
    const control = (job.finished_at ? deleteButton : cancelButton)(job, { faults, onDone: refresh });
    const about = [KINDS[job.kind], outcome(job), moment(job.created_at)];
    return entry({
      href: jobAddress(job.id),
      title: jobTitle(job),
      about,
      aside: [stateBadge(job), control],
    });
  }

  /** Returns whether any job is still going. */
  async function load() {
    const { items, cursor } = await readPage("v1/jobs", {
      cursor: query.get("cursor"),
      limit: LIST_PAGE,
      signal,
    });
    const isEmpty = !items.length && !query.has("cursor");
    fill(list, isEmpty ? noJobs() : listing(items.map(jobEntry), cursor));
    return items.some((job) => !job.finished_at);
  }

  async function keepUp() {
    do await pause(1500, signal);
    while (document.querySelector("dialog") || (await load()));
  }

  if (await load()) keepUp().catch(fail);
  return [heading("Jobs"), faults.element, list];
}
