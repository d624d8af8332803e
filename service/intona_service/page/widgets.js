// The small parts that all views are made of.

import { fill, h, svg } from "./dom.js";
import { megabytes, plainly } from "./words.js";

const ICONS = {
  back: "M15 5l-7 7 7 7",
  check: "M5 13l4.5 4.5L19 7",
  clock: "M12 3a9 9 0 1 0 .01 0M12 7v5l3 2",
  cross: "M6 6l12 12M18 6L6 18",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  flag: "M6 21V4h12l-3 4.5 3 4.5H6",
  microphone: "M9 6a3 3 0 0 1 6 0v5a3 3 0 0 1-6 0zM5.5 11a6.5 6.5 0 0 0 13 0M12 18v3",
  note: "M4 5h16v11H10l-4 4v-4H4z",
  play: "M8 5v14l11-7z",
  stop: "M7 7h10v10H7z",
  upload: "M12 16V5M7 9l5-5 5 5M5 20h14",
  warning: "M12 4L2.5 20h19zM12 10v4M12 17v.01",
};

export function icon(name) {
  const attributes = { class: `icon icon-${name}`, viewBox: "0 0 24 24", "aria-hidden": "true" };
  return svg("svg", attributes, svg("path", { d: ICONS[name] }));
}

export function button(label, onclick, attributes = {}) {
  return h("button", { type: "button", onclick, ...attributes }, label);
}

export function heading(title, { about, back, aside } = {}) {
  return h(
    "header",
    { class: "heading" },
    back &&
      h("a", { class: `back ${back.class ?? ""}`, href: back.href }, icon("back"), h("bdi", {}, back.label)),
    h("div", {}, h("h1", { tabindex: -1, dir: "auto" }, title), about && h("p", { class: "muted" }, about)),
    aside && h("div", { class: "row" }, aside),
  );
}

/** `kind` is "fault", "caution" or "good". */
export function notice(kind, ...content) {
  const attributes = { class: `notice ${kind}`, role: kind === "fault" ? "alert" : "status" };
  return h("div", attributes, icon(kind === "good" ? "check" : "warning"), h("div", {}, content));
}

export function emptyState(title, ...content) {
  return h("div", { class: "card empty" }, h("h2", {}, title), content);
}

export function waiting(text) {
  return h("p", { class: "waiting", role: "status" }, h("span", { class: "spinner" }), text);
}

export function field(label, control, hint) {
  return h("label", { class: "field" }, h("span", {}, label), control, hint && h("small", {}, hint));
}

/** `options` are [value, label] pairs. */
export function select(options, chosen, onChoose, attributes = {}) {
  const choices = options.map(([value, label]) => h("option", { value, selected: value === chosen }, label));
  return h("select", { onchange: ({ target }) => onChoose(target.value), ...attributes }, choices);
}

export function textInput(value, onInput, attributes = {}) {
  return h("input", { type: "text", value, oninput: ({ target }) => onInput(target.value), ...attributes });
}

export function profileField(chosen, onChoose) {
  const profiles = [
    ["speech", "Speech: a score and feedback"],
    ["classic", "Classic: the notebook’s distances only"],
  ];
  return field("Profile", select(profiles, chosen, onChoose));
}

/**
 * A place where errors are shown. Leaving a view aborts its requests, which is no error.
 * One that `isChoice` only tells the outcome of what the user chose.
 */
export function faultBox() {
  const element = h("div", { class: "faults" });
  const show = (error) => {
    if (error.name === "AbortError") return;
    const messages = error.errors?.length > 1 ? error.errors.map((each) => each.message) : [error.message];
    fill(
      element,
      notice(
        error.isChoice ? "caution" : "fault",
        messages.map((message) => h("p", {}, plainly(message))),
      ),
    );
    element.scrollIntoView({ block: "nearest" });
  };
  return { element, show, clear: () => fill(element) };
}

/**
 * A button for slow work. It runs once at a time, and keeps the focus, which `disabled` would drop.
 * A double click's second half does nothing, even where the first has put another button under the pointer.
 */
export function action(label, work, { faults, ...attributes }) {
  const element = button(label, run, attributes);
  async function run(event) {
    event.preventDefault();
    if (element.ariaBusy || event.detail > 1) return;
    element.ariaBusy = "true";
    faults.clear();
    try {
      await work();
    } catch (error) {
      faults.show(error);
    } finally {
      element.ariaBusy = null;
    }
  }
  return element;
}

/** A bar for an upload. `afterwards` says what the service does once it has every byte. */
export function uploadMeter(afterwards) {
  const bar = h("progress", { "aria-label": "Upload" });
  const text = h("p", { class: "muted" }, "Sending…");
  const onProgress = (sent, total) => {
    if (sent < total) Object.assign(bar, { max: total, value: sent });
    else bar.removeAttribute("value");
    text.textContent = sent < total ? `${megabytes(sent)} of ${megabytes(total)} sent` : afterwards;
  };
  return { element: h("div", { class: "meter" }, bar, text), onProgress };
}
