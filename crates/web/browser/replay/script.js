// The script, following the run: the step under way, and each result once it is known.

import { html } from "#browser/dom.js";
import { told } from "#browser/replay/history.js";

/** @import { Replay, Step } from "#browser/data.js" */

export class Script {
  element = html("ol", { class: "script-lines" });
  /** @type {Replay | null} */
  #replay = null;
  /** @type {{ step: Step, row: HTMLElement, why: HTMLElement }[]} */
  #rows = [];
  /** @type {HTMLElement | undefined} */
  #current;
  #seek;

  /** @param {(time: number) => void} seek */
  constructor(seek) {
    this.#seek = seek;
  }

  /** @param {Replay} replay */
  load(replay) {
    const byLine = new Map(replay.steps.map((step) => [step.line, step]));
    [this.#replay, this.#rows] = [replay, []];
    this.element.replaceChildren();
    for (const { line, text } of paragraphs(replay.script)) {
      const step = byLine.get(line);
      const hasFailed = replay.failures.some((failure) => failure.line === line);
      const look = `${step?.kind ?? "inert"}${hasFailed ? " failed" : ""}`;
      const row = html("li", { class: look, "data-line": line }, html("code", {}, text));
      this.element.append(row);
      if (!step) continue;
      const why = html("span", { class: "because" });
      row.append(outcome(step) || "", why);
      row.tabIndex = 0;
      row.addEventListener("click", () => this.#seek(step.started));
      row.addEventListener("keydown", ({ key }) => key === "Enter" && this.#seek(step.started));
      this.#rows.push({ step, row, why });
    }
  }

  /** @param {number} time */
  show(time) {
    const replay = this.#replay;
    if (!replay) return;
    for (const { step, row, why } of this.#rows) {
      row.classList.toggle("ahead", step.started > time && step.decided > time);
      row.classList.toggle("decided", step.decided <= time);
      const because = told(replay, step.story, time);
      if (why.textContent !== because) why.textContent = because;
    }
    // Later steps may begin in the very instant in which one fails.
    const failing = replay.failures.find(({ at }) => at === time)?.line;
    const { row: current } =
      this.#rows.find(({ step }) => step.line === failing) ??
      this.#rows.findLast(({ step }) => step.started <= time) ??
      {};
    if (current === this.#current) return;
    this.#current?.removeAttribute("aria-current");
    this.#current = current;
    if (!current) return;
    current.ariaCurrent = "step";
    // Not `scrollIntoView`, which would drag the whole page along on a phone.
    requestAnimationFrame(() => {
      this.element.scrollTop = current.offsetTop - this.element.clientHeight / 2;
    });
  }
}

/**
 * The lines, with each comment's joined so that it wraps to the panel. An inline topology is left
 * out, since the map shows it.
 * @param {string} script
 */
function paragraphs(script) {
  /** @type {{ line: number, text: string }[]} */
  const all = [];
  for (const [index, text] of script.trimEnd().split(/\r?\n/).entries()) {
    const last = all.at(-1);
    if (last && /^\s*cluster\s+inline\s*(#[^…]*)?$/i.test(last.text)) {
      if (/^\s*end\s*(#|$)/i.test(text)) last.text += " … end";
    } else if (last?.text.startsWith("# ") && /^# \w/.test(text)) last.text += text.slice(1);
    else if (last || text.trim()) all.push({ line: index + 1, text });
  }
  return all;
}

/** @param {Step} step */
function outcome({ kind, ok, result }) {
  if (!ok) return html("span", { class: "outcome bad" }, `✕ ${result}`);
  if (kind === "expect") return html("span", { class: "outcome good" }, `✓ ${result ?? "held"}`);
  return result && html("span", { class: "outcome" }, `→ ${result}`);
}
