// Making a reference set.

import { go } from "../address.js";
import { post } from "../api.js";
import { dropZone, merged } from "../choosing.js";
import { uploading } from "../dialogs.js";
import { fill, h } from "../dom.js";
import { openDraft } from "../drafts.js";
import { sortFiles } from "../layout.js";
import { encodingField } from "../preview.js";
import { action, button, faultBox, field, heading, textInput } from "../widgets.js";
import { number } from "../words.js";

const BLANK = { files: [], name: "", encoding: "" };
const MOST_SHOWN = 24;
const HINT = "Name each for its sentence, as in 1.wav. A sheet with Sent_NO and Sentence adds the texts.";
const SEVERAL_FOLDERS =
  "These recordings are in several folders. Choose only the models’ folder. " +
  "To keep a folder of takes for each sentence, send them as one ZIP.";

const folderOf = ({ path }) => path.slice(0, path.lastIndexOf("/") + 1);

async function setFields(files, signal) {
  const { sheet, archive, ...audio } = await sortFiles(files, { signal });
  const references = [...audio.references, ...audio.recordings];
  if (!references.length && !archive) throw new Error("Choose the model recordings first.");
  // Outside a ZIP only a file's own name is its label, so takes in folders would get wrong ones.
  if (new Set(references.map(folderOf).filter(Boolean)).size > 1) throw new Error(SEVERAL_FOLDERS);
  return { sheet, archive, references };
}

export async function newSetView({ signal }) {
  const { values, update } = await openDraft("set", BLANK);
  const faults = faultBox();
  const chosen = h("div", { class: "stack tight" });

  function setFiles(files) {
    faults.clear();
    update({ files });
    showFiles();
  }

  function showFiles() {
    const { files } = values;
    if (!files.length) return fill(chosen);
    const chip = (each) => {
      const remove = () => setFiles(files.filter((other) => other !== each));
      return h(
        "li",
        {},
        h("bdi", {}, each.path),
        button("×", remove, { "aria-label": `Remove ${each.path}` }),
      );
    };
    const more = files.length > MOST_SHOWN && h("li", {}, `and ${number(files.length - MOST_SHOWN)} more`);
    const mayNeedEncoding = files.some(({ path }) => /\.(csv|tsv|zip)$/i.test(path));
    fill(
      chosen,
      h("ul", { class: "chips", "aria-label": "Chosen files" }, files.slice(0, MOST_SHOWN).map(chip), more),
      mayNeedEncoding && encodingField(values.encoding, null, (encoding) => update({ encoding })),
    );
  }

  async function create() {
    const fields = {
      ...(await setFields(values.files, signal)),
      name: values.name.trim(),
      encoding: values.encoding,
    };
    const set = await uploading("Making the set", "Listening to each recording…", (options) =>
      post("v1/reference-sets", fields, options),
    );
    await update(BLANK);
    go(`#/sets/${set.id}`);
  }

  showFiles();
  return [
    heading("New reference set", { back: { href: "#/sets", label: "Reference sets" } }),
    dropZone(
      "Drop the model recordings here",
      HINT,
      (files) => setFiles(merged(values.files, files)),
      faults,
    ),
    chosen,
    field(
      "Name (optional)",
      textInput(values.name, (name) => update({ name }), { maxlength: 200, dir: "auto" }),
    ),
    faults.element,
    h(
      "div",
      { class: "row" },
      action("Make the set", create, { faults, class: "primary" }),
      button("Start over", () => setFiles([]), { class: "quiet" }),
    ),
  ];
}
