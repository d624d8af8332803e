// For a browser that holds no key, or perhaps the wrong one.

import { checkKey } from "../api.js";
import { h } from "../dom.js";
import { holdKey } from "../key.js";
import { action, button, faultBox, field, heading, notice } from "../widgets.js";

const WRONG = "That key is wrong, or has been revoked.";
const FITS_A_HEADER = /^[ -~]+$/;

export const launchAgainView = () => heading("Open this activity from your course again");

/** For a link that did not work, in a browser that is signed in already, perhaps as someone else. */
export function otherOwnerView({ reason, owner, onContinue, onSignOut }) {
  const choices = [button(`Continue as ${owner}`, onContinue), button("That is not me", onSignOut)];
  return h(
    "div",
    { class: "narrow stack" },
    heading("The link did not sign you in"),
    notice(
      "caution",
      reason,
      " This browser is still signed in as ",
      h("strong", { dir: "auto" }, owner),
      ".",
    ),
    h("div", { class: "row" }, choices),
  );
}

export function signInView({ reason, onSignedIn }) {
  const faults = faultBox();
  const input = h("input", { type: "password", autocomplete: "off", "data-start": true });

  async function signIn() {
    const key = input.value.trim();
    if (!FITS_A_HEADER.test(key)) throw new Error(key ? WRONG : "Paste your key first.");
    await checkKey(key).catch((error) => {
      throw error.status === 401 ? new Error(WRONG) : error;
    });
    holdKey(key);
    onSignedIn();
  }

  return h(
    "div",
    { class: "narrow stack" },
    heading("Sign in", {
      about: "Intona tells how closely a learner’s intonation follows a model recording.",
    }),
    reason && notice("caution", reason),
    h(
      "form",
      { class: "card stack" },
      field("API key", input, "It stays in this browser until you sign out."),
      faults.element,
      action("Sign in", signIn, { faults, type: "submit", class: "primary" }),
    ),
    h(
      "p",
      { class: "muted" },
      "No key? Ask whoever runs this service for a sign-in link. The command ",
      h("code", {}, "intona keys link"),
      " prints one.",
    ),
  );
}
