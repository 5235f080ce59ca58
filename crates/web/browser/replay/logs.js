// The members' logs, one above the other, so that the same index lines up.

import { html, legend, onWidth, panel } from "#browser/dom.js";
import { clip, hostName } from "#browser/format.js";
import { chooseColumns } from "#browser/replay/columns.js";
import { isDoomed, logAt, passed, stateAt } from "#browser/replay/history.js";
import { belief, describe } from "#browser/replay/scene.js";

/** @import { Entry, MemberTrack, Replay } from "#browser/data.js" */

const TERM_COLOURS = 5;
/** In `rem`, as in `logs.css`. */
const [NAME_WIDTH, CELL_WIDTH] = [6.4, 1.85];

export class Logs {
  #table = html("div", { class: "log-table", role: "table" });
  element = panel(
    "logs",
    "Logs",
    this.#table,
    legend([
      ["entry committed", "committed"],
      ["entry uncommitted", "not committed"],
      ["entry doomed", "later discarded"],
      ["entry discarded", "discarded"],
    ]),
    html("p", { class: "hint" }, "Each entry shows its term. Round ones change the membership."),
  );
  #room = 0;
  /** @type {{ name: string, member: MemberTrack, at: Map<number, Entry[]>, doomed: Entry[] }[]} */
  #logs = [];
  #time = 0;

  constructor() {
    onWidth(this.#table, (width) => {
      const rem = parseFloat(getComputedStyle(document.documentElement).fontSize);
      this.#room = Math.max((width / rem - NAME_WIDTH) / CELL_WIDTH, 3);
      this.show(this.#time);
    });
  }

  /** @param {Replay} replay */
  load({ members, layout }) {
    this.#logs = members.map((member, index) => ({
      name: layout.members[index].name,
      member,
      at: Map.groupBy(member.entries, ([position]) => position),
      doomed: member.entries.filter(isDoomed),
    }));
    this.#table.classList.toggle("crowded", members.length > 5);
  }

  /** @param {number} time */
  show(time) {
    this.#time = time;
    const ends = this.#logs.map(({ member }) => logAt(member, time));
    const discarded = this.#logs.map(({ doomed }) => doomed.filter((it) => passed(it[4], time)));
    const last = Math.max(-1, ...ends.map((end) => end.last));
    const anchors = [
      last,
      ...ends.flatMap(({ committed, last }) => (last > committed ? [committed + 1] : [])),
      ...discarded.flatMap((all) => all.find((it) => it[4] === all.at(-1)?.[4])?.[0] ?? []),
      ...ends.map((end) => end.last),
    ];
    const columns = chooseColumns(anchors, last, this.#room);

    // Long indexes would run into each other, so only the first of a run is written in full.
    const numbers = columns.map((index, at) =>
      index === null
        ? ""
        : index > 999 && columns[at - 1]
          ? `’${String(index).slice(-2)}`
          : `${index}`,
    );
    const rows = this.#logs.map(({ name, member, at }, row) => {
      const state = stateAt(member, time);
      const leader = state.leader && clip(hostName(state.leader, this.#logs), 9);
      const lost = discarded[row].length;
      return html(
        "div",
        { class: "log", role: "row", "data-member": name },
        html(
          "div",
          { class: `owner ${describe(state).look}`, role: "rowheader", title: name },
          html("b", {}, clip(hostName(name, this.#logs), 11)),
          html("span", {}, belief({ ...state, leader })),
          lost > 0 && html("span", { class: "lost" }, `${lost} discarded`),
        ),
        ...columns.map((index, column) =>
          index === null
            ? html(
                "div",
                { class: "slot gap" },
                ends[row].last > (columns[column - 1] ?? -1) && "⋯",
              )
            : slot(at.get(index) ?? [], index <= ends[row].snapshot, time),
        ),
      );
    });
    const header = numbers.map((number) =>
      html("div", { class: number ? "slot index" : "slot gap" }, number),
    );
    this.#table.replaceChildren(
      html("div", { class: "log" }, html("div", { class: "owner" }), ...header),
      ...rows,
    );
  }
}

/**
 * @param {Entry[]} entries All that a member ever held at one index.
 * @param {boolean} inSnapshot
 * @param {number} time
 */
function slot(entries, inSnapshot, time) {
  const held = entries.find(([, , appended, , gone]) => appended <= time && !passed(gone, time));
  const ghost = entries.findLast((entry) => isDoomed(entry) && passed(entry[4], time));
  const snapshot = { class: "entry committed snapshot", title: "received in a snapshot" };
  const fate =
    held && (passed(held[3], time) ? "committed" : isDoomed(held) ? "doomed" : "uncommitted");
  return html(
    "div",
    { class: "slot", role: "cell" },
    held && fate ? cell(held, fate) : inSnapshot && html("span", snapshot, "S"),
    ghost && cell(ghost, "discarded"),
  );
}

/** @type {(entry: Entry, fate: string) => HTMLElement} */
function cell([index, term, , , , membership], fate) {
  const look = `entry ${fate} term-${term % TERM_COLOURS}${membership ? " membership" : ""}`;
  const title = `index ${index}, term ${term}: ${fate.replace("doomed", "later discarded")}`;
  return html("span", { class: look, title }, String(term));
}
