// The wording of whatever a learner can see. It is English until a page chooses another catalogue.

import english from "./phrases/en.js";

let catalogue = english;

export function speakWith(phrases) {
  catalogue = phrases;
}

/** The phrase with each {name} filled in, or undefined if there is none, as for a code that is new. */
export function say(key, values = {}) {
  return catalogue[key]?.replace(/\{(\w+)\}/g, (_, name) => values[name]);
}
