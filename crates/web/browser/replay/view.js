// Puts the parts of a replay together, and keeps them at the same moment.

import { remember, timeField } from "#browser/address.js";
import { heading, html, legend, panel } from "#browser/dom.js";
import { duration } from "#browser/format.js";
import { ClusterMap } from "#browser/map/map.js";
import { failureList } from "#browser/replay/failures.js";
import { moments, told } from "#browser/replay/history.js";
import { Logs } from "#browser/replay/logs.js";
import { sceneAt } from "#browser/replay/scene.js";
import { Script } from "#browser/replay/script.js";
import { Timeline } from "#browser/replay/timeline.js";
import { Traffic } from "#browser/replay/traffic.js";
import { Transport } from "#browser/replay/transport.js";
import { Why } from "#browser/replay/why.js";

/** @import { Replay } from "#browser/data.js" */
/** @import { Part } from "#browser/map/map.js" */
/** @import { Subject } from "#browser/replay/why.js" */

/** Browsers refuse a page that rewrites its address on every frame. */
const ADDRESS_DELAY_MS = 400;

export class ReplayView {
  /** @type {Replay | null} */
  replay = null;
  transport = new Transport(() => this.draw());
  header = html("header");
  #failures = html("ul", { class: "failures", "aria-label": "What went wrong" });
  #narration = html("p", { class: "narration", "aria-live": "polite" });
  #membership = html("p", { class: "membership" });
  #why = new Why((subject) => this.#ask(subject));
  #logs = new Logs((member, entry) => this.#ask({ member, entry }));
  #script = new Script((time) => this.transport.pauseAt(time));
  #timeline = new Timeline((time) => this.transport.pauseAt(time));
  /** @type {Traffic | null} */
  #traffic = null;
  #addressTimer = 0;
  #drawn;

  /**
   * @param {object} [playground]
   * @param {(part: Part) => void} [playground.pick] Takes over a click on any part of the map.
   * @param {() => void} [playground.drawn]
   */
  constructor({ pick, drawn } = {}) {
    this.#drawn = drawn;
    this.map = new ClusterMap(
      pick ? ["member", "domain", "site", "link"] : ["member", "domain"],
      pick ?? ((part) => this.select(part)),
      () => this.draw(),
    );
    const messages = legend([
      ["message heartbeat", "heartbeat"],
      ["message append", "entries"],
      ["message vote", "vote"],
      ["message request", "request"],
      ["message reply", "reply"],
    ]);
    this.mapPanel = panel("cluster", "Cluster", this.map.element, this.#membership, messages);
    this.scriptPanel = panel("script", "Script", this.#script.element);
    const panels = html(
      "div",
      { class: "panels" },
      this.mapPanel,
      this.#why.element,
      this.#logs.element,
      html("section", { class: "panel time" }, this.transport.element, this.#timeline.element),
      this.scriptPanel,
    );
    this.element = html("main", { class: "replay" }, this.#failures, this.#narration, panels);
  }

  /**
   * @param {Replay} replay
   * @param {number | null} time With none, it opens at its failure, or else at its first step.
   */
  load(replay, time) {
    const { map, replay: before } = this;
    const names = (/** @type {Replay | null} */ it) =>
      it &&
      JSON.stringify(
        [it.layout.members, it.layout.sites, it.layout.links, it.layout.domains].map((all) =>
          all.map(({ name }) => name),
        ),
      );
    if (names(before) !== names(replay)) map.selected = null;
    this.#why.subject = map.selected?.kind === "member" ? { member: map.selected.index } : null;
    this.replay = replay;
    const until = replay.messages.complete_until;
    const omitted = until === null ? [] : [`messages drawn for the first ${duration(until)}`];
    this.header.replaceChildren(...heading({ ...replay, facts: [...replay.facts, ...omitted] }));
    this.#failures.replaceChildren(...failureList(replay, (at) => this.transport.pauseAt(at)));
    this.#narration.hidden = !replay.steps.some(({ kind }) => kind === "say");
    this.#traffic = new Traffic(replay);
    this.#logs.load(replay);
    this.#script.load(replay);
    this.#timeline.load(replay);
    this.transport.load(moments(replay));
    this.transport.pauseAt(time ?? replay.failures[0]?.at ?? 0);
  }

  /** @param {Part | null} part */
  select(part) {
    this.map.selected = part;
    this.#why.subject = part?.kind === "member" ? { member: part.index } : null;
    this.draw();
  }

  /** @param {Subject | null} subject */
  #ask(subject) {
    if (!subject) this.map.selected = null;
    this.#why.subject = subject;
    this.draw();
  }

  /** Pauses, and leaves the address alone from now on, since it has come to stand for another run. */
  leave() {
    this.transport.pauseAt(this.transport.time);
    clearTimeout(this.#addressTimer);
    this.#addressTimer = 0;
  }

  draw() {
    const { replay, map } = this;
    if (!replay || !this.#traffic) return;
    const { time, speed } = this.transport;
    map.show(replay.layout, sceneAt(replay, time));
    if (map.geometry) map.overlay.replaceChildren(...this.#traffic.draw(map.geometry, time, speed));
    this.#why.show(replay, time);
    this.#logs.show(time);
    this.#script.show(time);
    this.#timeline.show(time);
    say(this.#membership, told(replay, replay.membership, time));
    say(this.#narration, narration(replay, time));

    this.#addressTimer ||= window.setTimeout(() => {
      this.#addressTimer = 0;
      remember(timeField(this.transport.time));
    }, ADDRESS_DELAY_MS);
    this.#drawn?.();
  }
}

/** @type {(element: HTMLElement, text: string) => void} */
function say(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * Lines that are said at the same moment are shown together, since none gets time of its own.
 * @type {(replay: Replay, time: number) => string}
 */
function narration({ steps }, time) {
  const said = steps.filter(({ kind, started }) => kind === "say" && started <= time);
  const latest = said.filter(({ started }) => started === said.at(-1)?.started);
  return latest.map(({ text }) => text).join(" ");
}
