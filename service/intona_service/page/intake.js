// The part of a form that takes files and previews them, for a class and for a reference set.

import { chooseButton } from "./choosing.js";
import { withMore, without, withReplacement, withRole } from "./chosen-files.js";
import { fill, h } from "./dom.js";
import { fileList, listFiles } from "./file-list.js";
import { fieldsOf, findRoles } from "./layout.js";
import { encodingField, wasGuessed } from "./preview.js";
import { newestOnly } from "./signals.js";
import { button, notice, uploadMeter } from "./widgets.js";
import { plainly, someOf } from "./words.js";

/**
 * `draft` holds `files`, `roles` and `encoding`. `setId()` gives the reference set whose models are used, if any.
 * `preview(fields, options)` asks the service, and `describe(preview, fields, listed)` shows its answer.
 * Returns the `element`, `add(files)` and `change(values)`, which looks at the files again.
 */
export function intakePanel(
  draft,
  { isSet = false, setId = () => "", preview, describe, startOver, signal },
) {
  const { values, update } = draft;
  const newLook = newestOnly(signal);
  const [buttons, news] = [h("div", { class: "row" }), h("div")];
  const outcome = h("div", { class: "stack" });
  let listed = [];
  let looking;

  const edits = {
    setRole: (path, role) => change(withRole(values, path, role)),
    replace: (entry, chosen) => change(withReplacement(values, entry, chosen)),
    remove: (path) => change(without(values, path)),
  };
  const files = fileList({ isSet, edits });
  const top = h("div", { class: "row spread" }, h("h2", {}, "What was found"), buttons);
  const element = h(
    "section",
    { class: "stack", "aria-label": "Preview" },
    top,
    news,
    files.element,
    outcome,
  );

  function change(changes) {
    if (changes) update(changes);
    fill(news);
    return (looking = look());
  }

  async function add(added, options) {
    await looking; // what it lists says which files these correct
    const [before, known] = [{ files: values.files, roles: values.roles }, listed];
    const { changes, replaced } = withMore(before, known, added, options);
    const looked = change(changes);
    const both = withMore(before, known, added, { ...options, keepsBoth: true }).changes;
    const canKeepBoth = both.files.length > changes.files.length;
    const keepBoth = canKeepBoth && button("Keep both", () => change(both), { class: "small" });
    const told = h("div", { class: "row" }, `What you added replaces ${someOf(replaced)}.`, keepBoth);
    fill(news, replaced.length > 0 && notice("good", told));
    await looked;
    top.scrollIntoView({ block: "nearest" });
  }

  function refusal(error, roles) {
    const [sheet] = [...roles].find(([, role]) => role === "sheet") ?? [];
    const asRole = (label, role) => button(label, () => edits.setRole(sheet, role));
    const ways =
      sheet && error.code === "invalid_sheet"
        ? [!isSet && asRole("It is my LMS’s worksheet", "worksheet"), asRole("Leave it out", "unused")]
        : !(error.status >= 400 && error.status < 500) && button("Check again", () => change());
    const isLack =
      error.code === "invalid_field" && ["sheet", "recordings", "references"].includes(error.field);
    return [notice(isLack ? "caution" : "fault", plainly(error.message)), h("div", { class: "row" }, ways)];
  }

  async function look() {
    const current = newLook();
    const set = setId();
    element.hidden = !values.files.length;
    if (element.hidden) return void (listed = []);
    const addModels = (added) => add(added, { role: "reference" });
    fill(
      buttons,
      !isSet && !set && chooseButton("Add models", addModels, { multiple: true, class: "quiet" }),
      button("Start over", startOver, { class: "quiet" }),
    );
    const encoding = (used) => encodingField(values.encoding, used, (chosen) => change({ encoding: chosen }));
    const { element: meter, onProgress } = uploadMeter("Matching the names…");
    fill(outcome, meter, values.encoding && encoding());
    let roles = new Map(values.roles);
    try {
      roles = await findRoles(values, { isSet, set, signal: current });
      const fields = { ...fieldsOf(values.files, roles, { set }), encoding: values.encoding };
      const answer = await preview(fields, { signal: current, onProgress });
      current.throwIfAborted();
      listed = listFiles(values, roles, answer);
      files.show(listed, { opens: answer.unused.length > 0 });
      const offersEncoding = values.encoding || wasGuessed(answer);
      fill(outcome, offersEncoding && encoding(answer.encoding), describe(answer, fields, listed));
    } catch (error) {
      if (current.aborted) return;
      listed = listFiles(values, roles);
      files.show(listed, { opens: true });
      fill(outcome, (values.encoding || error.field === "encoding") && encoding(), refusal(error, roles));
    }
  }

  change();
  return { element, add, change };
}
