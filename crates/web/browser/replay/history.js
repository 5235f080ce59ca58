// Looks up how things stood at a moment of a run.

/** @import { Entry, MemberTrack, Period, Replay, State } from "#browser/data.js" */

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

/** @type {(period: Period, time: number) => boolean} */
export const during = ([from, to], time) => from <= time && !passed(to, time);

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
  const snapshot = snapshots.findLast(([at]) => at <= time)?.[1] ?? -1;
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
export function moments({ steps, members, violations, end }) {
  const times = new Set([0, end, ...violations.map(({ at }) => at)]);
  for (const { started, decided } of steps) times.add(started).add(decided);
  for (const { states, entries } of members) {
    for (const { at } of states) times.add(at);
    for (const entry of entries) if (isDoomed(entry)) times.add(entry[4] ?? 0);
  }
  return [...times].filter((time) => time >= 0 && time <= end).sort((a, b) => a - b);
}
