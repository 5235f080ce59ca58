// What went wrong in a run, at the top of its page: each line and reason, and what shows it.

import { html } from "#browser/dom.js";
import { clockTime } from "#browser/format.js";

/** @import { Failure, Replay } from "#browser/data.js" */

/**
 * @param {Replay} replay
 * @param {(time: number) => void} seek
 */
export function failureList(replay, seek) {
  const lines = replay.script.split("\n");
  /** @param {Failure} failure */
  const item = ({ at, invariant, line, reason, members, entries, requests }) => {
    const place = line === null ? "before the first step" : `on line ${line}`;
    const title = invariant ? `✕ ${invariant} broke ${place}` : `✕ Line ${line} failed`;
    const indexes = [...new Set(entries.map(([, index]) => `entry ${index} in the logs`))];
    const marks = [
      ...members.map((it) => `${replay.layout.members[it].label} on the map`),
      ...indexes,
    ];
    if (requests.length) marks.push("these requests on the timeline:");
    return html(
      "li",
      {},
      html("button", { class: "bad", click: () => seek(at) }, `${title}, at ${clockTime(at)}`),
      line !== null && html("code", {}, lines[line - 1].trim()),
      html("p", {}, reason),
      marks.length > 0 && html("p", { class: "hint" }, `Marked in red: ${marks.join(", ")}`),
      ...requests.map(({ asked, answered, question, result }) => {
        const end = answered === null ? "" : `, at ${clockTime(answered)}`;
        return html(
          "p",
          { class: "exhibit" },
          `The ${question}, sent at ${clockTime(asked)} → ${result}${end}`,
        );
      }),
    );
  };
  return [
    ...replay.failures.map(item),
    ...replay.broken_elsewhere.map((text) =>
      html("li", {}, html("p", { class: "bad" }, `✕ ${text}`)),
    ),
  ];
}
