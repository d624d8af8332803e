// The list of jobs.

import { jobAddress } from "../address.js";
import { readPage } from "../api.js";
import { betweenClicks, fill, h } from "../dom.js";
import { cancelButton, deleteButton, rowsEnded, stateBadge, STATES } from "../jobs.js";
import { entry, LIST_PAGE, listing } from "../listing.js";
import { newestOnly, pause } from "../signals.js";
import { addressSettings, searchBox } from "../tabs.js";
import { emptyState, faultBox, heading, select } from "../widgets.js";
import { count, jobTitle, moment, number } from "../words.js";

const KINDS = { batch: "Class", comparison: "Pair", recognition: "Recognition" };
const POLL_MS = 1500;
const TYPING_MS = 200;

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
  const state = addressSettings(query, () => follow(TYPING_MS).catch(fail));
  const { settings } = state;
  const newFollowing = newestOnly(signal);

  function jobEntry(job) {
    const control = (job.finished_at ? deleteButton : cancelButton)(job, { faults, onDone: refresh });
    const about = [KINDS[job.kind], job.result?.learner, outcome(job), moment(job.created_at)];
    return entry({
      href: jobAddress(job.id),
      title: jobTitle(job),
      about,
      aside: [stateBadge(job), control],
    });
  }

  /** Returns whether any job is still going. */
  async function load(current) {
    const { kind, status, cursor, find } = settings;
    const asked = { kind, status, cursor, search: find?.trim() };
    const page = await readPage("v1/jobs", { ...asked, limit: LIST_PAGE, signal: current });
    await betweenClicks();
    current.throwIfAborted();
    const none = Object.values(asked).some(Boolean) ? emptyState("No such jobs") : noJobs();
    fill(list, !page.items.length && none, listing(page.items.map(jobEntry), page.cursor));
    return page.items.some((job) => !job.finished_at);
  }

  async function follow(firstPauseMs) {
    const current = newFollowing();
    await pause(firstPauseMs, current);
    while (document.querySelector("dialog") || (await load(current))) await pause(POLL_MS, current);
  }

  function filter(name, label, any, options) {
    const choose = (value) => state.set({ [name]: value, cursor: null });
    return select([["", any], ...options], settings[name], choose, { "aria-label": label });
  }

  if (await load(signal)) follow(POLL_MS).catch(fail);
  const filters = [
    searchBox("Find a job", state),
    filter("kind", "Kind", "Any kind", Object.entries(KINDS)),
    filter(
      "status",
      "State",
      "Any state",
      Object.entries(STATES).map(([status, [, word]]) => [status, word]),
    ),
  ];
  return [heading("Jobs"), h("div", { class: "row" }, filters), faults.element, list];
}
