// A lesson's two ends: the prediction before the run, and the explanation after it.

import { html } from "#browser/dom.js";

/** @import { Lesson } from "#browser/data.js" */

export class Tutor {
  dialog = html("dialog", { class: "lesson", "aria-labelledby": "lesson-title" });
  /** @type {number | null} */
  #guess = null;

  /**
   * @param {Lesson} lesson
   * @param {() => void} watch
   */
  ask({ title, question, choices }, watch) {
    this.#guess = null;
    this.dialog.classList.add("asking");
    const buttons = choices.map((choice, index) => {
      const click = () => {
        this.#guess = index;
        this.dialog.close();
        watch();
      };
      return html("button", { class: "choice", click }, choice);
    });
    this.#show(title, html("h3", {}, "Predict"), html("p", {}, question), ...buttons);
  }

  /**
   * @param {Lesson} lesson
   * @param {(() => void) | null} next Opens the next lesson.
   */
  explain({ title, choices, answer, explanation }, next) {
    this.dialog.classList.remove("asking");
    const right = this.#guess === answer;
    const reaction = right
      ? "✓ You predicted it."
      : `✕ You predicted: ${choices[this.#guess ?? 0]}`;
    const stay = html("button", { click: () => this.dialog.close() }, "Explore this run");
    this.#show(
      title,
      html("h3", {}, choices[answer]),
      ...(this.#guess === null ? [] : [html("p", { class: right ? "good" : "bad" }, reaction)]),
      html("p", {}, explanation),
      html(
        "div",
        { class: "toolbar" },
        stay,
        next && html("button", { class: "primary", click: next }, "Next lesson"),
      ),
    );
  }

  /**
   * @param {string} title
   * @param {HTMLElement[]} body
   */
  #show(title, ...body) {
    // Focus starts on the title, so that no choice looks preferred.
    const heading = html("h2", { id: "lesson-title", tabindex: -1 }, title);
    this.dialog.replaceChildren(heading, ...body);
    if (!this.dialog.open) this.dialog.showModal();
    heading.focus();
  }
}
