// The part of the address after `#`, which holds what a link should open at.

const fields = () => new URLSearchParams(location.hash.slice(1));

/** @param {string} name */
export function recall(name) {
  return fields().get(name);
}

/** @param {Record<string, string | null>} changes `null` removes a field. */
export function remember(changes) {
  const all = fields();
  for (const [name, value] of Object.entries(changes)) {
    if (value === null) all.delete(name);
    else all.set(name, value);
  }
  history.replaceState(null, "", `#${all}`);
}

/** The moment in the address, in milliseconds. */
export function recalledTime() {
  return Math.round(Number(recall("t")) * 10_000) / 10 || 0;
}
