// Puts the parts of a replay together, and keeps them at the same moment.

import { remember } from "#browser/address.js";
import { heading, html, legend, panel } from "#browser/dom.js";
import { duration } from "#browser/format.js";
import { ClusterMap } from "#browser/map/map.js";
import { moments } from "#browser/replay/history.js";
import { Logs } from "#browser/replay/logs.js";
import { sceneAt } from "#browser/replay/scene.js";
import { Script } from "#browser/replay/script.js";
import { Timeline } from "#browser/replay/timeline.js";
import { Traffic } from "#browser/replay/traffic.js";
import { Transport } from "#browser/replay/transport.js";

/** @import { Replay } from "#browser/data.js" */
/** @import { Part } from "#browser/map/map.js" */

/** Browsers refuse a page that rewrites its address on every frame. */
const ADDRESS_DELAY_MS = 150;

export class ReplayView {
  /** @type {Replay | null} */
  replay = null;
  transport = new Transport(() => this.draw());
  header = html("header");
  #narration = html("p", { class: "narration", "aria-live": "polite" });
  #logs = new Logs();
  #script = new Script((time) => this.transport.pauseAt(time));
  #timeline = new Timeline((time) => this.transport.pauseAt(time));
  /** @type {Traffic | null} */
  #traffic = null;
  #addressTimer = 0;
  #drawn;

  /**
   * @param {((part: Part) => void) | null} pick
   * @param {() => void} [drawn]
   */
  constructor(pick, drawn) {
    this.#drawn = drawn;
    this.map = new ClusterMap(pick, () => this.draw());
    const messages = legend([
      ["message heartbeat", "heartbeat"],
      ["message append", "entries"],
      ["message vote", "vote"],
      ["message request", "request"],
      ["message reply", "reply"],
    ]);
    this.mapPanel = panel("cluster", "Cluster", this.map.element, messages);
    this.scriptPanel = panel("script", "Script", this.#script.element);
    this.element = html(
      "main",
      { class: "replay" },
      this.#narration,
      this.mapPanel,
      this.#logs.element,
      html("section", { class: "panel time" }, this.transport.element, this.#timeline.element),
      this.scriptPanel,
    );
  }

  /**
   * @param {Replay} replay
   * @param {number} time
   */
  load(replay, time) {
    this.replay = replay;
    const until = replay.messages.complete_until;
    const omitted = until === null ? [] : [`messages drawn for the first ${duration(until)}`];
    this.header.replaceChildren(...heading({ ...replay, facts: [...replay.facts, ...omitted] }));
    this.#narration.hidden =
      !replay.violations.length && !replay.steps.some(({ kind }) => kind === "say");
    this.#traffic = new Traffic(replay);
    this.#logs.load(replay);
    this.#script.load(replay);
    this.#timeline.load(replay);
    this.transport.load(moments(replay));
    this.transport.seek(time);
  }

  draw() {
    const { replay, map } = this;
    if (!replay || !this.#traffic) return;
    const { time, speed } = this.transport;
    map.show(replay.layout, sceneAt(replay, time));
    if (map.geometry) map.overlay.replaceChildren(...this.#traffic.draw(map.geometry, time, speed));
    this.#logs.show(time);
    this.#script.show(time);
    this.#timeline.show(time);
    const said = narration(replay, time);
    if (this.#narration.textContent !== said) this.#narration.textContent = said;

    clearTimeout(this.#addressTimer);
    const t = String(Math.ceil(time * 10 - 1e-6) / 10_000);
    this.#addressTimer = window.setTimeout(() => remember({ t }), ADDRESS_DELAY_MS);
    this.#drawn?.();
  }
}

/**
 * Lines that are said at the same moment are shown together, since none gets time of its own.
 * @type {(replay: Replay, time: number) => string}
 */
function narration({ steps, violations }, time) {
  const broken = violations.findLast(({ at }) => at <= time);
  if (broken) return `✕ ${broken.text}`;
  const said = steps.filter(({ kind, started }) => kind === "say" && started <= time);
  const latest = said.filter(({ started }) => started === said.at(-1)?.started);
  return latest.map(({ text }) => text).join(" ");
}
