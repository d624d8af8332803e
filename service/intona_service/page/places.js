// Where the user was in each list, so that Back, Delete and Next keep their place.

const places = new Map(); // by path
let followed = null; // the `data-key` of what was last clicked in this view
let trail = { origin: null, stops: () => [] };

const pathOf = (address) => address.split("?")[0];

// Safari gives no focus to a link that is clicked. A dialog's answer belongs to the click that opened it.
addEventListener(
  "click",
  ({ target }) => {
    if (!target.closest("dialog")) followed = target.closest("main [data-key]")?.dataset.key;
  },
  true,
);

/** Call it before a view goes. Only one that is left by something in its list is remembered. */
export function notePlace(address) {
  if (followed) places.set(pathOf(address), { address, scroll: scrollY, key: followed });
  else places.delete(pathOf(address));
  followed = null;
}

/** The place to restore at this address, as `{scroll, key}`, if any. */
export function placeAt(address) {
  const place = places.get(pathOf(address));
  return place?.address === address ? place : null;
}

/** The address of a list as the user left it, with its page, order and search. */
export const returnTo = (path) => places.get(path)?.address ?? path;

/** Says which addresses the list at hand leads to. `stops()` gives them in order. */
export function layTrail(stops) {
  trail = { origin: pathOf(location.hash), stops };
}

/** `{previous, next}` in the list that led to this address, or null. Going back then returns to this entry. */
export function neighbours(address) {
  const stops = trail.stops();
  const at = stops.indexOf(address);
  if (at < 0) return null;
  const place = places.get(trail.origin);
  if (place) place.key = address;
  return { previous: stops[at - 1], next: stops[at + 1] };
}

/** Takes a stop off the trail, or puts another in its place. */
export function replaceStop(address, other) {
  const stops = trail.stops().flatMap((stop) => (stop === address ? (other ?? []) : stop));
  trail.stops = () => stops;
}
