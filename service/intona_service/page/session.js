// Who is signed in. What the page keeps for one owner is never shown to another.

import { keyForToken, read, revokeKey } from "./api.js";
import { forgetDrafts, keepDraftsOf, unloadDrafts } from "./drafts.js";
import { dropKey, heldKey, holdKey, keyEvents } from "./key.js";
import { forgetLinks } from "./learner-links.js";

const NOT_REVOKED =
  "You are signed out of this browser, but the service did not answer, so the key could not be revoked.";

let known = { key: null };

keyEvents.addEventListener("elsewhere", unloadDrafts);

/** The name of the held key's owner. Drafts are theirs from then on. */
export async function identify(signal) {
  const key = heldKey();
  if (known.key !== key) known = { key, owner: (await read("v1/me", { signal })).owner };
  keepDraftsOf(known.owner);
  return known.owner;
}

export async function signInByLink(token) {
  const [earlier, key] = [heldKey(), await keyForToken(token)];
  holdKey(key);
  // Nobody holds the earlier key any more. If this fails, it only lasts out its days.
  if (earlier) revokeKey(earlier).catch(() => {});
}

export async function signOut() {
  const key = heldKey();
  forgetLinks();
  await forgetDrafts();
  dropKey();
  await revokeKey(key).catch((error) => error.status === 401 || heldKey() || dropKey(NOT_REVOKED));
}
