// A course from week to week: each learner's first attempts against their best, and what was hardest.

import { assignmentAddress, attemptsAddress, learnerAddress } from "../address.js";
import { readAll, route } from "../api.js";
import { h } from "../dom.js";
import { withShownNames } from "../gradebook.js";
import { hardestPanel } from "../hardest.js";
import { gainBar, markText, markTile, meanOf } from "../marks.js";
import { returnTo } from "../places.js";
import { sortableTable } from "../table.js";
import { addressSettings, searchBox } from "../tabs.js";
import { heading } from "../widgets.js";
import { count, finder, number } from "../words.js";

const progressIn = (id, learner) => learner.assignments.find(({ assignment }) => assignment === id);

function weeks(assignments, learners) {
  function week({ id, title }) {
    const scored = learners.map((learner) => progressIn(id, learner)).filter((each) => each?.scored);
    const mean = (name) => meanOf(scored.map((each) => each[name]));
    return { id, title, scored: scored.length, first_mean: mean("first_mean"), mean: mean("mean") };
  }
  const link = ({ id, title }) => h("a", { href: assignmentAddress(id), dir: "auto" }, title);
  const table = sortableTable({ label: "The class from week to week", noun: "assignments" });
  table.show(
    [
      { label: "Assignment", cell: link },
      { label: "First → best", cell: gainBar },
      {
        label: "Learners",
        prefix: "Learners",
        cell: ({ scored }) => `${number(scored)} of ${number(learners.length)}`,
      },
    ],
    assignments.map(week),
  );
  return h("section", { class: "stack tight" }, h("h2", {}, "The class"), table.element);
}

function weekColumn({ id, title }) {
  function cell(learner) {
    const progress = progressIn(id, learner);
    if (!progress || !learner.learner) return "–";
    const { first_mean: first, mean, grade } = progress;
    const look = {
      text: mean === null ? "–" : `${markText(first)} → ${markText(mean)}`,
      notes: [grade === null ? "grade held" : `grade ${markText(grade)}`],
      score: mean,
      kind: mean === null && "pending",
    };
    return markTile(look, [learner.shownName, title], { href: attemptsAddress(id, learner.learner) });
  }
  const value = (learner) => progressIn(id, learner)?.mean;
  return { key: id, label: h("bdi", {}, title), class: "marks", value, cell };
}

function nameCell({ learner, shownName }) {
  const href = learner && learnerAddress(learner);
  return href ? h("a", { href, dir: "auto", "data-key": href }, shownName) : shownName;
}

export async function courseView({ course, query, signal }) {
  const { items, assignments } = await readAll(route`v1/courses/${course}`, { signal });
  const learners = withShownNames(items);
  const state = addressSettings(query, draw);
  const table = sortableTable({ label: "Progress", noun: "learners", className: "grid", ...state });
  const names = { key: "name", label: "Learner", value: ({ shownName }) => shownName, cell: nameCell };

  function draw() {
    const matches = finder(state.settings.find);
    table.show(
      [names, ...assignments.map(weekColumn)],
      learners.filter(({ shownName, learner }) => matches(shownName, learner)),
    );
  }

  draw();
  const about = `${count(assignments.length, "assignment")} · ${count(learners.length, "learner")}`;
  return [
    heading(course, { about, back: { href: returnTo("#/assignments"), label: "Assignments" } }),
    weeks(assignments, learners),
    h(
      "section",
      { class: "stack tight" },
      h("div", { class: "row spread" }, h("h2", {}, "Each learner"), searchBox("Find a learner", state)),
      table.element,
      h("p", { class: "muted small" }, "The mean of the first attempts at each sentence, then of the best."),
    ),
    hardestPanel(assignments),
  ];
}
