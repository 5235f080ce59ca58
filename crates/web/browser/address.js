// The part of the address after `#`, which holds what a link should open at.

/** @typedef {Record<string, string | null>} Fields `null` leaves a field out. */

const fields = () => new URLSearchParams(location.hash.slice(1));

/** @param {string} name */
export function recall(name) {
  return fields().get(name);
}

/**
 * @param {Fields} changes
 * @param {URLSearchParams} [all] The fields to start from.
 */
export function fragment(changes, all = new URLSearchParams()) {
  for (const [name, value] of Object.entries(changes)) {
    if (value === null) all.delete(name);
    else all.set(name, value);
  }
  return `#${all}`;
}

/**
 * Changes the address without adding to the browser's history.
 * @param {Fields} changes
 */
export function remember(changes) {
  history.replaceState(history.state, "", fragment(changes, fields()));
}

/** The moment in the address, in milliseconds. It is `NaN` if that is no number. */
export function recalledTime() {
  const seconds = recall("t");
  return seconds ? Math.round(Number(seconds) * 10_000) / 10 : null;
}

/** @param {number} ms */
export function timeField(ms) {
  return { t: String(Math.ceil(ms * 10 - 1e-6) / 10_000 || 0) };
}
