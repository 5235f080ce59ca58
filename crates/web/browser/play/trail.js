// The browser's history, with an entry for each change, so that Undo and Back are one thing.

/** @typedef {{ depth: number, draft: string | null }} Mark */

/** @returns {Mark} */
const mark = () => ({ depth: 0, draft: null, ...history.state });

/** Whether the entry before this one is the playground's too. */
export const canGoBack = () => mark().depth > 0;

/** Text in the editor that has not been run. */
export const draft = () => mark().draft;

/** @param {string | null} draft */
export function keepDraft(draft) {
  history.replaceState({ ...mark(), draft }, "");
}

/** @param {string} address */
export function advance(address) {
  history.pushState({ depth: mark().depth + 1, draft: null }, "", address);
}

/** @param {string} address */
export function amend(address) {
  history.replaceState(mark(), "", address);
}

/**
 * Notes where the reader leaves an activity, for when the menu leads back to it.
 * @param {string} activity
 */
export function leave(activity) {
  sessionStorage.setItem(`left ${activity}`, location.hash);
}

/** @param {string} activity */
export const leftAt = (activity) => sessionStorage.getItem(`left ${activity}`);
