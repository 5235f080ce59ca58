// Writes a click into the script.

/** @import { Replay } from "#browser/data.js" */

/** `quorumlab run` takes only a script that can fail. */
const CLOSING = "expect lost-writes = 0";
const AFTERMATH = "wait 30s";

/**
 * The script up to `time`, then the action, then time to see what comes of it. Whatever the
 * script did later is dropped.
 * @param {Pick<Replay, "script" | "steps">} replay
 * @param {number} time
 * @param {string} action
 * @returns {{ script: string, line: number }} With the action's line.
 */
export function branch({ script, steps }, time, action) {
  const lines = script.trimEnd().split(/\r?\n/);
  // An action cannot be cut short, and one that was refused would end the run again.
  const firstDropped = steps.find(({ kind, started, finished, ok, text }) =>
    kind === "action" ? started > time || !ok : finished > time || text === CLOSING,
  );
  const last = steps.at(-1);
  const kept = lines.slice(0, firstDropped ? firstDropped.line - 1 : last?.line);
  const gap = Math.ceil(time - (firstDropped?.started ?? last?.finished ?? 0));
  if (gap > 0) kept.push(`wait ${gap}ms`);
  kept.push(action);
  return { script: [...kept, AFTERMATH, CLOSING, ""].join("\n"), line: kept.length };
}

/**
 * The script as it is saved: with an expectation at the end, if it has none.
 * @param {string} script
 */
export function runnable(script) {
  return /^\s*expect\s/im.test(script) ? script : `${script.trimEnd()}\n${CLOSING}\n`;
}
