// The learner's link: #assignment=ID&token=TOKEN, and perhaps `sentence` and `language`.
// The address is the only place that holds these, since a frame may be denied all storage.

export const link = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** The address with these changes. Null takes a value out. */
export function linkWith(changes) {
  const values = Object.entries({ ...link(), ...changes }).filter(([, value]) => value !== null);
  return `#${new URLSearchParams(values)}`;
}
