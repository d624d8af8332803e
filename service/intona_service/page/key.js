// The key that this browser holds. Services under different prefixes of one host each have their own.

const NAME = `intona-key:${location.pathname}`;

/** Whether an LMS opened the page, with a token for one course. */
export const isLaunched = location.pathname.endsWith("/teach");

/** For one tab, since two courses may be open at once. A frame that may store nothing throws when it tries. */
function tabStorage() {
  try {
    return sessionStorage;
  } catch {
    const held = new Map();
    return {
      getItem: (name) => held.get(name) ?? null,
      setItem: (name, value) => held.set(name, value),
      removeItem: (name) => held.delete(name),
    };
  }
}

const storage = isLaunched ? tabStorage() : localStorage;

/** Sends "change" when the key goes, here or in another tab, and "elsewhere" first if it was another tab. */
export const keyEvents = new EventTarget();

addEventListener("storage", ({ key, storageArea }) => {
  if (storageArea !== storage || (key !== NAME && key !== null)) return;
  for (const type of ["elsewhere", "change"]) keyEvents.dispatchEvent(new CustomEvent(type));
});

export const heldKey = () => storage.getItem(NAME);
export const holdKey = (key) => storage.setItem(NAME, key);

/** `reason` is shown above the sign-in form. */
export function dropKey(reason) {
  storage.removeItem(NAME);
  keyEvents.dispatchEvent(new CustomEvent("change", { detail: reason }));
}
