// Which language the page speaks, and what it says of dates and faults.

import { say, speakWith } from "../phrases.js";
import en from "../phrases/en.js";
import es from "../phrases/es.js";
import ja from "../phrases/ja.js";
import ko from "../phrases/ko.js";
import zh from "../phrases/zh.js";
import { faultBox, select } from "../widgets.js";

export const LANGUAGES = new Map([
  ["en", { name: "English", phrases: en }],
  ["es", { name: "Español", phrases: es }],
  ["ko", { name: "한국어", phrases: ko }],
  ["ja", { name: "日本語", phrases: ja }],
  ["zh", { name: "中文", phrases: zh }],
]);

const baseOf = (tag) => tag?.toLowerCase().split(/[-_]/)[0];

export const language = () => document.documentElement.lang;

/** Speak the first of `tags` that there are phrases for, or else the browser's language, or else English. */
export function speakFirstOf(...tags) {
  const chosen = [...tags, ...navigator.languages, "en"].map(baseOf).find((tag) => LANGUAGES.has(tag));
  document.documentElement.lang = chosen;
  speakWith(LANGUAGES.get(chosen).phrases);
}

export function languageSwitch(onChoose) {
  const options = [...LANGUAGES].map(([tag, { name }]) => [tag, name]);
  return select(options, language(), onChoose, { "aria-label": say("language"), "data-key": "language" });
}

/** In the browser's own time zone, and its own region's manner where it has one for this language. */
export function when(time) {
  const locale = navigator.languages.find((tag) => baseOf(tag) === language()) ?? language();
  return new Date(time).toLocaleString(locale, { dateStyle: "medium", timeStyle: "short" });
}

/** The service translates a row's messages, but a refusal's is English, so that comes last. */
export function explain({ status, code, message }) {
  if (status === 404) return say("badLink");
  if (!code && !status) return message;
  return say(`fault.${code}`) ?? `${say("fault.other")} ${message}`;
}

export function explainedFaults() {
  const box = faultBox();
  return { ...box, show: (error) => box.show({ name: error.name, message: explain(error) }) };
}
