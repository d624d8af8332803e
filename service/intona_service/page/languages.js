// The two languages that a teacher may name: that of the sentences, and that of the feedback.

import { field, select, textInput } from "./widgets.js";

const FEEDBACK_LANGUAGES = ["en", "es", "ja", "ko", "zh"];
const NAMES = new Intl.DisplayNames("en", { type: "language" });

export function languageField(tag, onInput) {
  const input = textInput(tag, (text) => onInput(text.trim()), { maxlength: 40 });
  return field(
    "Language (optional)",
    input,
    "Of the sentences: a tag such as en-GB, ko or zh. Otherwise it is guessed.",
  );
}

/** `unchosen` says what happens without a choice, which has the value "". */
export function feedbackLanguageField(chosen, unchosen, onChoose) {
  const tags = new Set([...FEEDBACK_LANGUAGES, chosen].filter(Boolean));
  const options = [...tags]
    .map((tag) => [tag, NAMES.of(tag.replaceAll("_", "-"))])
    .filter(([, name]) => name !== unchosen);
  return field("Language of the feedback", select([["", unchosen], ...options], chosen ?? "", onChoose));
}
