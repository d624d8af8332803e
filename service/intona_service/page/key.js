// The API key that this browser holds. Services under different prefixes of one host each have their own.

const NAME = `intona-key:${location.pathname}`;

/** Sends "change" when the key goes, here or in another tab, and when another tab brings one. */
export const keyEvents = new EventTarget();

addEventListener("storage", ({ key }) => {
  if (key === NAME || key === null) keyEvents.dispatchEvent(new CustomEvent("change"));
});

export const heldKey = () => localStorage.getItem(NAME);
export const holdKey = (key) => localStorage.setItem(NAME, key);

/** `reason` is shown above the sign-in form. */
export function dropKey(reason) {
  localStorage.removeItem(NAME);
  keyEvents.dispatchEvent(new CustomEvent("change", { detail: reason }));
}
