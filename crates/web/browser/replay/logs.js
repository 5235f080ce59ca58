// The members' logs, one above the other, so that the same index lines up.

import { html, legend, onWidth, panel } from "#browser/dom.js";
import { longestLabel } from "#browser/map/geometry.js";
import { chooseColumns } from "#browser/replay/columns.js";
import { isDoomed, logAt, passed, stateAt } from "#browser/replay/history.js";
import { belief, describe } from "#browser/replay/scene.js";

/** @import { Entry, Failure, Member, MemberTrack, Replay } from "#browser/data.js" */

const TERM_COLOURS = 5;
/** In `rem`. A cell is as wide as `logs.css` makes it. */
const [CELL_WIDTH, LETTER_WIDTH] = [1.85, 0.42];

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
      ["entry committed membership", "membership"],
    ]),
    html(
      "p",
      { class: "hint" },
      "Entries show their terms. Click an entry or a member to ask why.",
    ),
  );
  /** Both in `rem`. */
  #width = 0;
  #ownerWidth = 0;
  /** @type {(Member & { member: MemberTrack, at: Map<number, Entry[]>, doomed: Entry[] })[]} */
  #logs = [];
  /** @type {Failure[]} */
  #failures = [];
  #time = 0;
  #pick;

  /** @param {(member: number, entry: Entry) => void} pick */
  constructor(pick) {
    this.#pick = pick;
    onWidth(this.#table, (width) => {
      this.#width = width / 16;
      this.show(this.#time);
    });
  }

  /** @param {Replay} replay */
  load({ members, layout, failures }) {
    this.#logs = members.map((member, index) => ({
      ...layout.members[index],
      member,
      at: Map.groupBy(member.entries, ([position]) => position),
      doomed: member.entries.filter(isDoomed),
    }));
    this.#failures = failures;
    this.#ownerWidth = Math.max(6.4, LETTER_WIDTH * ("follows ".length + longestLabel(layout)));
    this.#table.style.setProperty("--owner", `${this.#ownerWidth}rem`);
    this.#table.classList.toggle("crowded", members.length > 4);
  }

  /** @param {number} time */
  show(time) {
    this.#time = time;
    const ends = this.#logs.map(({ member }) => logAt(member, time));
    const discarded = this.#logs.map(({ doomed }) => doomed.filter((it) => passed(it[4], time)));
    const marked = this.#failures.flatMap(({ at, entries }) => (at <= time ? entries : []));
    const last = Math.max(-1, ...ends.map((end) => end.last), ...marked.map(([, index]) => index));
    const anchors = [
      ...marked.map(([, index]) => index),
      last,
      ...ends.flatMap(({ committed, last }) => (last > committed ? [committed + 1] : [])),
      ...discarded.flatMap((all) => all.find((it) => it[4] === all.at(-1)?.[4])?.[0] ?? []),
      ...ends.map((end) => end.last),
    ];
    const columns = chooseColumns(
      anchors,
      last,
      Math.max((this.#width - this.#ownerWidth) / CELL_WIDTH, 3),
    );

    // Long indexes would run into each other, so only the first of a run is written in full.
    const numbers = columns.map((index, at) =>
      index === null
        ? ""
        : index > 999 && columns[at - 1]
          ? `’${String(index).slice(-2)}`
          : `${index}`,
    );
    const rows = this.#logs.map(({ name, label, member, at }, row) => {
      const state = stateAt(member, time);
      const leader = this.#logs.find((it) => it.name === state.leader)?.label ?? state.leader;
      const lost = discarded[row].length;
      return html(
        "div",
        { class: "log", role: "row", "data-member": name },
        html(
          "div",
          { class: `owner ${describe(state).look}`, role: "rowheader", title: name },
          html("b", {}, label),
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
            : html(
                "div",
                {
                  class: `slot${marked.some(([it, place]) => it === row && place === index) ? " marked" : ""}`,
                  role: "cell",
                },
                ...cells(at.get(index) ?? [], index <= ends[row].snapshot, time, (entry) =>
                  this.#pick(row, entry),
                ),
              ),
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
 * @param {(entry: Entry) => void} pick
 */
function cells(entries, inSnapshot, time, pick) {
  const held = entries.find(([, , appended, , gone]) => appended <= time && !passed(gone, time));
  const ghost = entries.findLast((entry) => isDoomed(entry) && passed(entry[4], time));
  const snapshot = { class: "entry committed snapshot", title: "received in a snapshot" };
  const fate =
    held && (passed(held[3], time) ? "committed" : isDoomed(held) ? "doomed" : "uncommitted");
  return [
    held && fate ? cell(held, fate, pick) : inSnapshot && html("span", snapshot, "S"),
    ghost && cell(ghost, "discarded", pick),
  ];
}

/** @type {(entry: Entry, fate: string, pick: (entry: Entry) => void) => HTMLElement} */
function cell(entry, fate, pick) {
  const [index, term, , , , membership] = entry;
  const look = `entry ${fate} term-${term % TERM_COLOURS}${membership ? " membership" : ""}`;
  const title = `index ${index}, term ${term}: ${fate.replace("doomed", "later discarded")}`;
  // Not `click`: a running log is redrawn between the press and the release.
  return html("span", { class: look, title, pointerdown: () => pick(entry) }, String(term));
}
