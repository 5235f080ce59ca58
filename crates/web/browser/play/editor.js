// The script as text to edit, with a mistake shown where it is.

import { html } from "#browser/dom.js";

/** @import { Problem } from "#browser/data.js" */

/** Browsers refuse a page that rewrites its history at every key. */
const KEEP_DELAY_MS = 400;

export class Editor {
  #text = html("textarea", { "aria-label": "Script", spellcheck: "false", wrap: "off" });
  #problem = html("div", { class: "problem", role: "alert", hidden: true });
  element = html("div", { class: "editor", hidden: true }, this.#text, this.#problem);

  /**
   * @param {() => void} run Called on Ctrl+Enter.
   * @param {(script: string) => void} keep Called soon after each change, and on leaving the text.
   */
  constructor(run, keep) {
    let timer = 0;
    const flush = () => {
      clearTimeout(timer);
      if (this.isOpen) keep(this.script);
    };
    this.#text.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
      if (key === "Enter" && (ctrlKey || metaKey)) run();
    });
    this.#text.addEventListener("input", () => {
      clearTimeout(timer);
      timer = window.setTimeout(flush, KEEP_DELAY_MS);
    });
    this.#text.addEventListener("change", flush);
    addEventListener("beforeunload", flush);
  }

  get isOpen() {
    return !this.element.hidden;
  }

  close() {
    this.element.hidden = true;
  }

  get script() {
    return this.#text.value;
  }

  /**
   * @param {string} script
   * @param {Problem} [problem]
   */
  open(script, problem) {
    this.element.hidden = false;
    this.#text.value = script;
    this.#problem.hidden = !problem;
    if (problem) this.#report(problem);
    this.#text.focus();
  }

  /** @param {Problem} problem */
  #report({ message, help, line, span }) {
    this.#problem.replaceChildren(html("b", {}, line ? `Line ${line}: ${message}` : message));
    if (span) {
      const [from, to] = span;
      const script = this.script;
      const before = script.slice(script.lastIndexOf("\n", from - 1) + 1, from);
      const marked = html("mark", {}, script.slice(from, to) || " ");
      this.#problem.append(html("pre", {}, before, marked, script.slice(to).split("\n", 1)[0]));
      this.#text.setSelectionRange(from, to);
    }
    if (help) this.#problem.append(html("p", {}, help));
  }
}
