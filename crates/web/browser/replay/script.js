// The script, following the run: the step under way, and each result once it is known.

import { html } from "#browser/dom.js";

/** @import { Replay, Step } from "#browser/data.js" */

export class Script {
  element = html("ol", { class: "script-lines" });
  /** @type {{ step: Step, row: HTMLElement }[]} */
  #rows = [];
  /** @type {HTMLElement | undefined} */
  #current;
  #seek;

  /** @param {(time: number) => void} seek */
  constructor(seek) {
    this.#seek = seek;
  }

  /** @param {Replay} replay */
  load({ script, steps }) {
    const byLine = new Map(steps.map((step) => [step.line, step]));
    this.#rows = [];
    this.element.replaceChildren();
    for (const { line, text } of paragraphs(script)) {
      const step = byLine.get(line);
      const row = html(
        "li",
        { class: step?.kind ?? "inert", "data-line": line },
        html("code", {}, text),
        step && outcome(step),
      );
      this.element.append(row);
      if (!step) continue;
      row.addEventListener("click", () => this.#seek(step.started));
      this.#rows.push({ step, row });
    }
  }

  /** @param {number} time */
  show(time) {
    for (const { step, row } of this.#rows) {
      row.classList.toggle("ahead", step.started > time && step.decided > time);
      row.classList.toggle("decided", step.decided <= time);
    }
    const current = this.#rows.findLast(({ step }) => step.started <= time)?.row;
    if (current === this.#current) return;
    this.#current?.removeAttribute("aria-current");
    this.#current = current;
    if (!current) return;
    current.ariaCurrent = "step";
    // Not `scrollIntoView`, which would drag the whole page along on a phone.
    this.element.scrollTop = current.offsetTop - this.element.clientHeight / 2;
  }
}

/**
 * The lines, with each comment's joined so that it wraps to the panel.
 * @param {string} script
 */
function paragraphs(script) {
  /** @type {{ line: number, text: string }[]} */
  const all = [];
  for (const [index, text] of script.trimEnd().split(/\r?\n/).entries()) {
    const last = all.at(-1);
    if (last?.text.startsWith("# ") && /^# \w/.test(text)) last.text += text.slice(1);
    else all.push({ line: index + 1, text });
  }
  return all;
}

/** @param {Step} step */
function outcome({ kind, ok, result }) {
  if (!ok) return html("span", { class: "outcome bad" }, `✕ ${result}`);
  if (kind === "expect") return html("span", { class: "outcome good" }, `✓ ${result ?? "held"}`);
  return result && html("span", { class: "outcome" }, `→ ${result}`);
}
