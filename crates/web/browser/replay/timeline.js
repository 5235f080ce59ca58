// The whole run at a glance: a lane for each member, and marks for the script. It is the scrubber.

import { html, legend, onWidth, svg } from "#browser/dom.js";
import { clockTime, duration, ticks } from "#browser/format.js";
import { longestLabel } from "#browser/map/geometry.js";
import { describe } from "#browser/replay/scene.js";

/** @import { MemberTrack, Replay } from "#browser/data.js" */
/** @typedef {(time: number) => number} Scale */

const [MARKS, AXIS, RIGHT, LETTER] = [38, 18, 10, 6.4];
const LONG_WAIT_MS = 500;
/** Each fate's shape, and the pixels that it needs to itself. */
const WRITES = {
  committed: { shape: "m0-3v6", room: 3 },
  unknown: { shape: "m0-2.5a2.5 2.5 0 1 0 .01 0", room: 7 },
  failed: { shape: "m-2.5-2.5l5 5m0-5l-5 5", room: 7 },
};

export class Timeline {
  #chart = html("div");
  #playhead = html("div", { class: "playhead" });
  #slider = html("input", { type: "range", step: "any", "aria-label": "Time" });
  #track = html("div", { class: "track" }, this.#playhead, this.#slider);
  element = html(
    "div",
    {},
    html("div", { class: "timeline" }, this.#chart, this.#track),
    legend([
      ["lane leader", "leader"],
      ["lane follower", "follower"],
      ["lane candidate", "seeking votes"],
      ["lane learner", "learner"],
      ["lane down", "down"],
      ["write committed", "write committed"],
      ["write waiting", "waiting"],
      ["write failed", "failed"],
      ["write unknown", "unknown"],
    ]),
  );
  /** @type {Replay | null} */
  #replay = null;
  #width = 0;

  /** @param {(time: number) => void} seek */
  constructor(seek) {
    this.#slider.addEventListener("input", () => seek(this.#slider.valueAsNumber));
    onWidth(this.#chart, (width) => {
      this.#width = width;
      if (this.#replay) this.load(this.#replay);
    });
  }

  /** @param {Replay} replay */
  load(replay) {
    this.#replay = replay;
    [this.#slider.min, this.#slider.max] = [String(replay.start), String(replay.end)];
    if (!this.#width) return;
    const { layout, members, start, end } = replay;
    const left = 14 + 7.5 * longestLabel(layout);
    const span = this.#width - left - RIGHT;
    /** @type {Scale} */
    const x = (time) => left + span * fraction(replay, time);
    const pitch = members.length > 5 ? 26 : 33;
    const bottom = MARKS + pitch * members.length;
    const axis = ticks(start, end, span / 70).flatMap((time) => [
      svg("path", { class: "grid", d: `M${x(time)} ${MARKS}V${bottom}` }),
      svg(
        "text",
        { class: "tick", x: Math.min(x(time), this.#width - 18), y: bottom + 13 },
        duration(time),
      ),
    ]);
    const lanes = members.map((member, row) =>
      svg(
        "g",
        { transform: `translate(0 ${MARKS + row * pitch})` },
        svg("text", { class: "name", x: 0, y: pitch / 2 - 2 }, layout.members[row].label),
        ...roles(member, end, x, pitch - 12),
        ...writes(member, x, pitch - 6),
        ...exhibits(replay, row, x, pitch - 6),
      ),
    );
    const stripes = svg(
      "pattern",
      {
        id: "stripes",
        width: 6,
        height: 6,
        patternUnits: "userSpaceOnUse",
        patternTransform: "rotate(45)",
      },
      svg("rect", { width: 3, height: 6 }),
    );
    const size = { viewBox: `0 0 ${this.#width} ${bottom + AXIS}`, "aria-hidden": "true" };
    this.#chart.replaceChildren(
      svg("svg", size, stripes, ...axis, ...lanes, ...marks(replay, x, bottom)),
    );
    const inset = [0, RIGHT / this.#width, AXIS / (bottom + AXIS), left / this.#width];
    this.#track.style.inset = inset.map((share) => `${100 * share}%`).join(" ");
  }

  /** @param {number} time */
  show(time) {
    this.#slider.value = String(time);
    this.#slider.ariaValueText = clockTime(time);
    if (this.#replay) this.#playhead.style.left = `${100 * fraction(this.#replay, time)}%`;
  }
}

/** @type {(replay: Replay, time: number) => number} */
const fraction = ({ start, end }, time) =>
  Math.min(Math.max((time - start) / Math.max(end - start, 1), 0), 1);

/**
 * A ring round each request that shows a broken invariant, from its sending to its answer.
 * @type {(replay: Replay, member: number, x: Scale, y: number) => SVGElement[]}
 */
function exhibits({ failures, end }, member, x, y) {
  const requests = failures.flatMap(({ requests }) =>
    requests.filter((it) => it.member === member),
  );
  return requests.map(({ asked, answered }) => {
    const width = x(answered ?? end) - x(asked) + 12;
    return svg("rect", { class: "exhibit", x: x(asked) - 6, y: y - 6, width, height: 12, rx: 6 });
  });
}

/** @type {(member: MemberTrack, end: number, x: Scale, height: number) => SVGElement[]} */
function roles({ states }, end, x, height) {
  const changes = states
    .map((state) => ({ ...describe(state), at: state.at, term: state.term }))
    .filter((it, at, all) => it.status !== all[at - 1]?.status || it.term !== all[at - 1].term);
  return changes.flatMap(({ look, status, at, term }, index) => {
    const width = x(changes[index + 1]?.at ?? end) - x(at);
    if (width <= 0 || look === "absent") return [];
    const labels = look === "down" ? [status] : [`${status}, term ${term}`, status];
    const label = labels.find(({ length }) => length * LETTER + 8 < width);
    return svg(
      "g",
      { class: `lane ${look}` },
      svg("rect", { x: x(at), width: Math.max(width - 1, 1), height, rx: 3 }),
      label && look !== "candidate" && svg("text", { x: x(at) + 5, y: height / 2 + 3.5 }, label),
    );
  });
}

/**
 * A write that commits is marked when it does, and any other when it was sent. So the marks of
 * those that waited out a partition do not suggest that they got through it.
 * @type {(member: MemberTrack, x: Scale, y: number) => SVGElement[]}
 */
function writes(member, x, y) {
  let [waits, covered] = ["", 0];
  for (const [asked, answered, fate] of member.writes) {
    if (fate !== "committed" || answered === null || answered - asked < LONG_WAIT_MS) continue;
    if (answered > covered) waits += `M${x(Math.max(asked, covered))} ${y}H${x(answered)}`;
    covered = Math.max(covered, answered);
  }
  const marks = Object.entries(WRITES).map(([fate, { shape, room }]) => {
    const times = member.writes
      .filter(([, , outcome]) => outcome === fate)
      .map(([asked, answered]) => (fate === "committed" ? (answered ?? asked) : asked));
    let [d, free] = ["", 0];
    for (const time of times.sort((a, b) => a - b)) {
      if (x(time) < free) continue;
      d += `M${x(time).toFixed(1)} ${y}${shape}`;
      free = x(time) + room;
    }
    return svg("path", { class: `write ${fate}`, d });
  });
  return [svg("path", { class: "write waiting", d: waits }), ...marks];
}

/** @type {(replay: Replay, x: Scale, bottom: number) => SVGElement[]} */
function marks({ steps, failures, end }, x, bottom) {
  const together = Map.groupBy(
    steps.filter(({ kind }) => kind === "action"),
    ({ started }) => Math.round(x(started) / 8),
  );
  const actions = [...together.values()].map((all) => ({
    started: all[0].started,
    text: all.map(({ text }) => text).join("; "),
  }));
  const faults = actions.map(({ started, text }, index) => {
    const room = Math.floor((x(actions[index + 1]?.started ?? end) - x(started) - 14) / LETTER);
    return svg(
      "g",
      { class: "fault" },
      svg("path", { class: "drop", d: `M${x(started)} 12V${bottom}` }),
      svg("path", { d: `M${x(started) - 5} 4h10l-5 9z` }),
      room >= Math.min(text.length, 9) &&
        svg(
          "text",
          { x: x(started) + 8, y: 12 },
          text.length > room ? `${text.slice(0, room - 1)}…` : text,
        ),
    );
  });
  const results = [
    ...steps
      .filter(({ kind, ok }) => kind === "expect" && ok)
      .map(({ decided }) => ({ at: decided, ok: true })),
    ...failures.map(({ at }) => ({ at, ok: false })),
  ];
  // Where marks would overlap, one stands for them all, and a failure wins.
  const shown = results
    .sort((a, b) => Number(a.ok) - Number(b.ok))
    .reduce(
      (kept, it) => (kept.some(({ at }) => Math.abs(x(at) - x(it.at)) < 15) ? kept : [...kept, it]),
      /** @type {typeof results} */ ([]),
    );
  const verdicts = shown.map(({ at, ok }) =>
    svg(
      "g",
      { class: `result ${ok ? "good" : "bad"}`, transform: `translate(${x(at)} 26)` },
      svg("circle", { r: 7 }),
      svg("path", { d: ok ? "M-3.5 0l2.5 3 4.5-6" : "M-3-3l6 6m0-6l-6 6" }),
    ),
  );
  return [...faults, ...verdicts];
}
