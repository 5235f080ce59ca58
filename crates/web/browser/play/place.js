// Where the reader is, as the address holds it: an activity, its script and seed, and a moment.

import { fragment, recall, recalledTime, timeField } from "#browser/address.js";
import { pack, unpack } from "#browser/play/packing.js";

/** @import { Challenge, Lesson, Playground } from "#browser/data.js" */
/**
 * @typedef {object} Activity Free play, a lesson or a challenge.
 * @property {string} key Its fields in an address, such as `lesson=vpn`. Free play has none.
 * @property {string} title
 * @property {string} script
 * @property {Lesson} [lesson]
 * @property {Challenge} [challenge]
 * @typedef {{ activity: Activity, script: string | null, seed: string | null, time: number | null }} Place
 */

/**
 * Free play comes first.
 * @param {Playground} opening
 * @returns {Activity[]}
 */
export function activities({ script, lessons, challenges }) {
  /** @type {(kind: string, task: Lesson | Challenge) => Activity} */
  const common = (kind, { name, title, script }) => ({
    key: `${kind}=${name}`,
    title,
    script: `${script.trim()}\n`,
  });
  return [
    { key: "", title: "Playground", script },
    ...lessons.map((lesson) => ({ ...common("lesson", lesson), lesson })),
    ...challenges.map((challenge) => ({ ...common("challenge", challenge), challenge })),
  ];
}

/**
 * Throws an error that says what is wrong with the address.
 * @param {Activity[]} all
 * @returns {Promise<Place>}
 */
export async function readPlace(all) {
  const kind = ["lesson", "challenge"].find((it) => recall(it));
  const key = kind ? `${kind}=${recall(kind)?.trim().toLowerCase()}` : "";
  const ofKind = all.filter((it) => it.key.startsWith(`${kind}=`));
  const activity = all.find((it) => it.key === key) ?? ofKind[Number(key.split("=")[1]) - 1];
  const [word, seed, time] = [recall("script"), recall("seed"), recalledTime()];
  if (!activity) throw new Error(`names a ${kind} that this playground does not have`);
  if (Number.isNaN(time)) throw new Error("has a time that is no number");
  if (seed !== null && !(/^\d{1,20}$/.test(seed) && BigInt(seed) < 2n ** 64n))
    throw new Error("has a seed that is no whole number");
  if (word === null) return { activity, script: null, seed, time };
  const text = await unpack(word).catch((error) => {
    throw new Error(
      error instanceof RangeError
        ? "holds a script that is too long"
        : "holds a script that is damaged, or was cut short",
    );
  });
  // If only the lesson was changed by hand, the script beside it is another's.
  const isOwn = text.startsWith(`${activity.key}\n`);
  return { activity, script: isOwn ? text.slice(activity.key.length + 1) : null, seed, time };
}

/**
 * The script as an address holds it, or `null` if it is too long for one.
 * @param {Activity} activity
 * @param {string} script
 */
export const wordFor = ({ key }, script) => pack(`${key}\n${script}`);

/**
 * The prediction is carried over from the present address.
 * @param {Activity} activity
 * @param {{ seed: string, time: number, word: string | null }} run
 */
export function addressOf({ key }, { seed, time, word }) {
  const fields = { seed, guess: key ? recall("guess") : null, ...timeField(time), script: word };
  return fragment(fields, new URLSearchParams(key));
}
