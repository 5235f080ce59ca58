// The clock of a replay, with its buttons and keys.

import { html } from "#browser/dom.js";
import { clockTime } from "#browser/format.js";

const SPEEDS = [0.01, 0.05, 0.25, 0.5, 1, 2, 5, 20];

export class Transport {
  time = 0;
  speed = 1;
  #playing = false;
  #start = 0;
  #end = 0;
  /** @type {number[]} */
  #moments = [];
  #frame = 0;
  #changed;
  #playButton = html("button", { class: "primary play", click: () => this.#toggle() }, "Play");
  #clock = html("span", { class: "clock" });
  #speeds = html(
    "select",
    { "aria-label": "Speed", change: () => this.#setSpeed(this.#speeds.selectedIndex) },
    ...SPEEDS.map((speed) => html("option", { selected: speed === 1 }, `${speed}×`)),
  );
  element = html(
    "div",
    { class: "transport" },
    this.#playButton,
    html("button", { "aria-label": "Previous event", click: () => this.#step(-1) }, "‹ Back"),
    html("button", { "aria-label": "Next event", click: () => this.#step(1) }, "Next ›"),
    this.#speeds,
    this.#clock,
    html("span", { class: "hint keys" }, "Space plays · ← → events · Shift ← → 100 ms · + − speed"),
  );

  /** @param {() => void} changed */
  constructor(changed) {
    this.#changed = changed;
    document.addEventListener("keydown", (event) => this.#press(event));
    freeSpaceKey();
  }

  /** @param {number[]} moments From the start of the run to its end. */
  load(moments) {
    this.#moments = moments;
    [this.#start, this.#end] = [moments[0], moments.at(-1) ?? 0];
  }

  /** @param {number} time */
  seek(time) {
    this.time = Math.min(Math.max(time, this.#start), this.#end);
    this.#clock.textContent = `${clockTime(this.time)} of ${clockTime(this.#end)}`;
    this.#changed();
  }

  /** @param {number} time */
  pauseAt(time) {
    this.#setPlaying(false);
    this.seek(time);
  }

  #toggle() {
    if (this.#playing) this.pauseAt(this.time);
    else this.play();
  }

  play() {
    if (this.time >= this.#end) this.time = this.#start;
    this.#setPlaying(true);
    let before = performance.now();
    const tick = () => {
      const now = performance.now();
      // A tab that was hidden goes on from where it was.
      const time = this.time + Math.min(now - before, 250) * this.speed;
      before = now;
      if (time >= this.#end) return this.pauseAt(this.#end);
      this.#frame = requestAnimationFrame(tick);
      this.seek(time);
    };
    this.#frame = requestAnimationFrame(tick);
  }

  /** @param {boolean} playing */
  #setPlaying(playing) {
    cancelAnimationFrame(this.#frame);
    this.#playing = playing;
    this.#playButton.textContent = playing ? "Pause" : "Play";
  }

  /** @param {number} direction */
  #step(direction) {
    const next = this.#moments.find((moment) => moment > this.time);
    const previous = this.#moments.findLast((moment) => moment < this.time);
    this.pauseAt((direction > 0 ? next : previous) ?? this.time);
  }

  /** @param {number} index */
  #setSpeed(index) {
    this.#speeds.selectedIndex = Math.min(Math.max(index, 0), SPEEDS.length - 1);
    this.speed = SPEEDS[this.#speeds.selectedIndex];
    this.#changed();
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const { key, target, shiftKey } = event;
    const typing = "textarea, select, dialog, input:not([type=range])";
    const ownKeys = key === " " ? `${typing}, button` : typing;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (target instanceof Element && target.closest(ownKeys)) return;
    /** @param {number} direction */
    const move = (direction) =>
      shiftKey ? this.pauseAt(this.time + 100 * direction) : this.#step(direction);
    /** @type {Record<string, () => void>} */
    const keys = {
      " ": () => this.#toggle(),
      ArrowLeft: () => move(-1),
      ArrowRight: () => move(1),
      Home: () => this.pauseAt(this.#start),
      End: () => this.pauseAt(this.#end),
      "+": () => this.#setSpeed(this.#speeds.selectedIndex + 1),
      "-": () => this.#setSpeed(this.#speeds.selectedIndex - 1),
    };
    if (!Object.hasOwn(keys, key)) return;
    event.preventDefault();
    keys[key]();
  }
}

/** A button or a menu that was used with the pointer gives up the focus, or Space would repeat it. */
function freeSpaceKey() {
  let byPointer = false;
  document.addEventListener("pointerdown", () => (byPointer = true), true);
  document.addEventListener("keydown", () => (byPointer = false), true);
  for (const [event, control] of [
    ["click", "button"],
    ["change", "select"],
  ]) {
    document.addEventListener(event, () => {
      const focused = document.activeElement;
      if (byPointer && focused instanceof HTMLElement && focused.matches(control)) focused.blur();
    });
  }
}
