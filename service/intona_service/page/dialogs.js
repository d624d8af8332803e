// Dialogs: a question, a small form, and an upload's progress.

import { h } from "./dom.js";
import { action, button, faultBox, uploadMeter } from "./widgets.js";

function openDialog(title, ...content) {
  const dialog = h("dialog", { "aria-label": title }, h("h2", {}, title), content);
  const close = () => dialog.close();
  addEventListener("hashchange", close);
  dialog.addEventListener("close", () => {
    removeEventListener("hashchange", close);
    dialog.remove();
  });
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export function confirmed(question, consequence, { yes, no }) {
  const choices = [
    button(no, () => dialog.close()),
    button(yes, () => dialog.close("yes"), { class: "danger" }),
  ];
  const dialog = openDialog(question, h("p", {}, consequence), h("div", { class: "row end" }, choices));
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes")),
  );
}

/** A button that asks first, since what it does to the thing called `title` cannot be undone. */
export function askingButton(verb, title, work, options) {
  const { consequence, label = verb, yes = label, no = "Keep it", faults, key } = options;
  const ask = async () => (await confirmed(`${verb} “${title}”?`, consequence, { yes, no })) && work();
  return action(label, ask, { faults, class: "quiet", "aria-label": `${verb} ${title}`, "data-key": key });
}

/**
 * A form that stays open, with what was typed, until one of its `choices` has worked. Each is a
 * `[label, work]`, and Enter runs the last. `onDone` then gets the work's result.
 */
export function formDialog(title, fields, choices, onDone) {
  const faults = faultBox();
  const choice = ([label, work], index, all) => {
    const isMain = index === all.length - 1;
    async function run() {
      if (isMain && !form.reportValidity()) return;
      const result = await work();
      dialog.close();
      onDone(result);
    }
    return action(label, run, { faults, ...(isMain && { type: "submit", class: "primary" }) });
  };
  const buttons = [button("Cancel", () => dialog.close()), choices.filter(Boolean).map(choice)];
  const form = h("form", { class: "stack" }, fields, faults.element, h("div", { class: "row end" }, buttons));
  const dialog = openDialog(title, form);
}

/** Run `send({signal, onProgress})` behind a dialog, so that no stray click ends a long upload. */
export async function uploading(title, afterwards, send) {
  const stop = new AbortController();
  const { element, onProgress } = uploadMeter(afterwards);
  const stopButton = button("Stop", () => dialog.close());
  const dialog = openDialog(title, element, h("div", { class: "row end" }, stopButton));
  dialog.addEventListener("close", () => stop.abort());
  addEventListener("beforeunload", (event) => event.preventDefault(), { signal: stop.signal });
  try {
    return await send({ signal: stop.signal, onProgress });
  } finally {
    dialog.close();
  }
}
