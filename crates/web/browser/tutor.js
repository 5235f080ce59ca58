// A lesson's two ends: the prediction before the run, and the explanation after it.

import { recall, remember } from "#browser/address.js";
import { html } from "#browser/dom.js";

/** @import { Lesson } from "#browser/data.js" */

export class Tutor {
  dialog = html("dialog", { class: "lesson", "aria-labelledby": "lesson-title" });
  #prediction = html("span", { class: "hint prediction" });
  element = html(
    "div",
    { class: "toolbar", hidden: true },
    this.#prediction,
    html("button", { click: () => this.#explain() }, "Explain"),
  );
  /** @type {Lesson | null} */
  #lesson = null;
  /** @type {(() => void) | null} */
  #next = null;
  /** Whether to explain when the run reaches its end. It is `null` until it has been before it. */
  #waiting = /** @type {boolean | null} */ (false);

  /** The address holds it with its lesson's name, so that it answers no other question. */
  get #guess() {
    const [, name, index] = recall("guess")?.match(/^(.*)\.(\d+)$/) ?? [];
    return name === this.#lesson?.name ? (this.#lesson.choices[Number(index)] ?? null) : null;
  }

  /**
   * @param {Lesson | null} lesson
   * @param {(() => void) | null} next Opens the next lesson.
   */
  teach(lesson, next) {
    [this.#lesson, this.#next] = [lesson, next];
    this.dialog.close();
    this.element.hidden = !lesson;
    const guess = lesson && this.#guess;
    this.#waiting = guess ? null : false;
    this.#prediction.textContent = guess && `You predicted: ${guess}`;
  }

  /** A run that the reader has changed no longer ends in the lesson's answer. */
  stopWaiting() {
    this.#waiting = false;
  }

  /**
   * Does nothing if there is no lesson, or a prediction has been made.
   * @param {() => void} watch
   */
  ask(watch) {
    const lesson = this.#lesson;
    if (!lesson || this.#guess) return;
    this.dialog.classList.add("asking");
    const buttons = lesson.choices.map((choice, index) => {
      const click = () => {
        remember({ guess: `${lesson.name}.${index}` });
        this.teach(lesson, this.#next);
        this.#waiting = true;
        watch();
      };
      return html("button", { class: "choice", click }, choice);
    });
    this.#show(lesson, html("h3", {}, "Predict"), html("p", {}, lesson.question), ...buttons);
  }

  /**
   * @param {number} time
   * @param {number} end
   */
  follow(time, end) {
    if (time < end) this.#waiting ??= true;
    else if (this.#waiting) this.#explain();
  }

  #explain() {
    const [lesson, next] = [this.#lesson, this.#next];
    if (!lesson) return;
    this.#waiting = false;
    this.dialog.classList.remove("asking");
    const [answer, guess] = [lesson.choices[lesson.answer], this.#guess];
    const reaction =
      guess === answer
        ? html("p", { class: "good" }, "✓ You predicted it.")
        : html("p", { class: "bad" }, `✕ You predicted: ${guess}`);
    this.#show(
      lesson,
      html("h3", {}, answer),
      ...(guess === null ? [] : [reaction]),
      html("p", {}, lesson.explanation),
      html(
        "div",
        { class: "toolbar" },
        html("button", { click: () => this.dialog.close() }, "Explore this run"),
        next && html("button", { class: "primary", click: next }, "Next lesson"),
      ),
    );
  }

  /**
   * @param {Lesson} lesson
   * @param {HTMLElement[]} body
   */
  #show({ title }, ...body) {
    // Focus starts on the title, so that no choice looks preferred.
    const heading = html("h2", { id: "lesson-title", tabindex: -1 }, title);
    this.dialog.replaceChildren(heading, ...body);
    if (!this.dialog.open) this.dialog.showModal();
    heading.focus();
  }
}
