// Writes a click into the script.

/** @import { Played } from "#browser/data.js" */

/**
 * The script up to `time`, and then the steps. Whatever the script did later is dropped.
 * @param {Played} played
 * @param {number} time
 * @param {string[]} added
 * @returns {{ script: string, line: number }} With the line of the first step that was added.
 */
export function branch({ replay: { script, steps }, own_lines }, time, added) {
  const lines = script.split(/\r?\n/).slice(0, own_lines);
  let [kept, reached] = [steps.length ? Math.min(steps[0].line - 1, own_lines) : own_lines, 0];
  for (const { line, kind, started, finished, ok } of steps) {
    const isCutShort = finished > time || (kind === "action" && !ok);
    if (line > own_lines || started > time || (isCutShort && kind !== "action")) break;
    [kept, reached] = [line, isCutShort ? started : finished];
    if (!isCutShort) continue;
    // Under `try` an action neither holds the click up nor ends the run by being refused.
    lines[line - 1] = lines[line - 1].replace(/^\s*(try\s+)?/i, "try ");
    break;
  }
  const gap = Math.ceil(time - reached);
  const before = [...lines.slice(0, kept), ...(gap > 0 ? [`wait ${gap}ms`] : [])];
  return { script: [...before, ...added].join("\n"), line: before.length + 1 };
}
