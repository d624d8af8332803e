// Getting files from the user, by dialog or by drop. Each arrives as `{path, file}`.

import { h } from "./dom.js";
import { button, icon } from "./widgets.js";

// A drop beside a zone would make the browser leave the page for the file.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}

const chosen = (file) => ({ path: file.webkitRelativePath || file.name, file });

async function walk(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    return [{ path: entry.fullPath.slice(1), file }];
  }
  const reader = entry.createReader();
  const found = [];
  for (;;) {
    // A reader gives a folder's entries a hundred at a time.
    const entries = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!entries.length) return found.flat();
    found.push(...(await Promise.all(entries.map(walk))));
  }
}

async function dropped(transfer) {
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const found = items.map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry ? walk(entry) : [chosen(item.getAsFile())];
  });
  return (await Promise.all(found)).flat();
}

export function acceptDrops(zone, onFiles, faults) {
  zone.addEventListener("dragover", () => zone.classList.add("over"));
  zone.addEventListener("dragleave", () => zone.classList.remove("over"));
  zone.addEventListener("drop", ({ dataTransfer }) => {
    zone.classList.remove("over");
    dropped(dataTransfer)
      .then((files) => files.length && onFiles(files))
      .catch(faults.show);
  });
  return zone;
}

export function chooseButton(label, onFiles, { multiple = false, folder = false, ...attributes } = {}) {
  const input = h("input", { type: "file", hidden: true, multiple, webkitdirectory: folder });
  input.addEventListener("change", () => {
    const files = [...input.files].map(chosen);
    input.value = ""; // so that the same file can be chosen again
    if (files.length) onFiles(files);
  });
  return [button(label, () => input.click(), attributes), input];
}

/** A zone for any number of files and folders. */
export function dropZone(title, hint, onFiles, faults) {
  const buttons = [
    chooseButton("Choose a folder", onFiles, { folder: true }),
    chooseButton("Choose files", onFiles, { multiple: true }),
  ];
  const content = [icon("upload"), h("strong", {}, title), h("p", { class: "muted" }, hint)];
  return acceptDrops(
    h("div", { class: "zone" }, content, h("div", { class: "row" }, buttons)),
    onFiles,
    faults,
  );
}
