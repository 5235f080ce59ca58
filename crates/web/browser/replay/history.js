// Looks up how things stood at a moment of a run.

/** @import { Entry, Faults, MemberTrack, Replay, State, Story, Track } from "#browser/data.js" */

/**
 * How many of the items, which are in order of time, have happened by `time`.
 * @template T
 * @param {ArrayLike<T>} items
 * @param {number} time
 * @param {(item: T) => number} when
 */
export function countBy(items, time, when) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (when(items[middle]) <= time) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** @type {(moment: number | null, time: number) => boolean} */
export const passed = (moment, time) => moment !== null && moment <= time;

/** @type {<T>(track: Track<T>, time: number) => T | undefined} */
export const valueAt = (track, time) => track[countBy(track, time, ([since]) => since) - 1]?.[1];

/** @type {(replay: Replay, story: Story, time: number) => string} */
export const told = ({ stories, sentences }, story, time) =>
  sentences[valueAt(stories[story], time) ?? -1] ?? "";

/** @type {(replay: Replay, time: number) => Faults} */
export const faultsAt = ({ faults }, time) =>
  valueAt(faults, time) ?? { switched_off: [], dark_sites: [], failed: [], down: [] };

/** @type {(member: MemberTrack, time: number) => boolean} */
export const exists = ({ installed }, time) => installed === null || installed <= time;

/** @type {(member: MemberTrack, time: number) => State} */
export const stateAt = ({ states }, time) =>
  states[Math.max(countBy(states, time, (state) => state.at) - 1, 0)];

/** @type {(entry: Entry) => boolean} */
export const isDoomed = ([, , , committed, gone]) => committed === null && gone !== null;

/**
 * The last index that a member holds, the last that it knows to be committed, and the last that a
 * snapshot from its leader covers. Each is -1 where there is none.
 * @param {MemberTrack} member
 * @param {number} time
 */
export function logAt({ entries, snapshots }, time) {
  const snapshot = valueAt(snapshots, time) ?? -1;
  let [last, committed] = [snapshot, snapshot];
  for (let at = countBy(entries, time, (entry) => entry[2]) - 1; at >= 0; at--) {
    const [index, , , committedAt, gone] = entries[at];
    if (passed(gone, time)) continue;
    last = Math.max(last, index);
    if (passed(committedAt, time)) {
      committed = Math.max(committed, index);
      break;
    }
  }
  return { last, committed, snapshot };
}

/**
 * The moments worth stepping to: steps, results, changes of role and discarded entries.
 * @param {Replay} replay
 */
export function moments({ steps, members, failures, start, end }) {
  const times = new Set([start, end, ...failures.map(({ at }) => at)]);
  for (const { started, decided } of steps) times.add(started).add(decided);
  for (const { states, entries } of members) {
    for (const { at } of states) times.add(at);
    for (const entry of entries) if (isDoomed(entry)) times.add(entry[4] ?? 0);
  }
  return [...times].filter((time) => time >= start && time <= end).sort((a, b) => a - b);
}
