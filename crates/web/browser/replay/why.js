// Says why: of the cluster, or of the member, entry or write that was picked.

import { html, panel, refresh } from "#browser/dom.js";
import { clockTime } from "#browser/format.js";
import { countBy, passed, told } from "#browser/replay/history.js";

/** @import { Entry, Replay, Write } from "#browser/data.js" */
/** @typedef {{ member: number, entry?: Entry, write?: Write }} Subject */
/** @typedef {{ about: string, text: string, follow?: Subject }} Answer */

export class Why {
  #answers = html("div", { class: "answers" });
  #back = html("button", { class: "corner", click: () => this.#ask(null) }, "Whole cluster");
  element = panel("why", "Why?", this.#back, this.#answers);
  /** @type {Subject | null} */
  subject = null;
  #ask;

  /** @param {(subject: Subject | null) => void} ask */
  constructor(ask) {
    this.#ask = ask;
  }

  /**
   * @param {Replay} replay
   * @param {number} time
   */
  show(replay, time) {
    this.#back.hidden = !this.subject;
    const all = this.subject ? about(replay, this.subject, time) : aboutCluster(replay, time);
    const answers = all.filter(({ text }) => text);
    refresh(this.#answers, answers, () =>
      answers.map(({ about, text, follow }) =>
        html(
          "p",
          {},
          about && html("b", {}, `${about} `),
          text,
          follow &&
            html(
              "button",
              { pointerdown: () => this.#ask(follow), click: () => this.#ask(follow) },
              "Follow it",
            ),
        ),
      ),
    );
  }
}

/** @type {(replay: Replay, time: number) => Answer[]} */
function aboutCluster(replay, time) {
  const lastAction = replay.steps.findLast(
    ({ kind, started }) => kind === "action" && started <= time,
  );
  // What became of an expectation's probes is news only until the next action.
  const late = replay.steps.filter(
    ({ kind, story }) =>
      kind === "expect" &&
      (replay.stories[story][0]?.[0] ?? -Infinity) >= (lastAction?.started ?? 0),
  );
  return [replay.leadership, ...late.map(({ story }) => story)].map((story) => ({
    about: "",
    text: told(replay, story, time),
  }));
}

/** @type {(replay: Replay, subject: Subject, time: number) => Answer[]} */
function about(replay, { member, entry, write }, time) {
  const [{ label }, { story, writes }] = [replay.layout.members[member], replay.members[member]];
  /** @param {Write} write */
  const ofWrite = ([asked, answered, fate, story]) => ({
    about: `The write sent through ${label} at ${clockTime(asked)} (${passed(answered, time) ? fate : "waiting"}):`,
    text: asked <= time ? told(replay, story, time) : "It has not been sent yet.",
  });
  if (write) return [ofWrite(write)];
  if (entry) {
    const [index, term, appended, committed, gone, , story] = entry;
    const isKnown = replay.members.some(({ entries }) =>
      entries.some((it) => it[6] === story && passed(it[3], time)),
    );
    const lags = isKnown && appended <= time && !passed(committed, time) && !passed(gone, time);
    const text = told(replay, story, time) || "No member has it yet.";
    return [
      {
        about: `Entry ${index} of term ${term}:`,
        text: lags ? `${text} ${label} has yet to learn that.` : text,
      },
    ];
  }
  const latest = writes[countBy(writes, time, ([asked]) => asked) - 1];
  return [
    { about: "", text: told(replay, story, time) || `${label} is not a member yet.` },
    ...(latest ? [{ ...ofWrite(latest), follow: { member, write: latest } }] : []),
  ];
}
