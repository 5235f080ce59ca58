// A challenge's task, its hint, and the simulator's ruling on the present attempt.

import { html, refresh } from "#browser/dom.js";

/** @import { Challenge, Ruling } from "#browser/data.js" */

export class ChallengePanel {
  #task = html("div");
  #ruling = html("p", { role: "status" });
  element = html("section", { class: "challenge", hidden: true }, this.#task, this.#ruling);
  #solve;

  /** @param {(script: string) => void} solve Runs a solution. */
  constructor(solve) {
    this.#solve = solve;
  }

  /**
   * @param {Challenge | undefined} challenge
   * @param {Ruling | null} ruling
   */
  show(challenge, ruling) {
    this.element.hidden = !challenge;
    if (!challenge || !ruling) return;
    const { name, task, hint, solution } = challenge;
    refresh(this.#task, name, () => [
      html("p", { class: "task" }, task),
      html(
        "details",
        {},
        html("summary", {}, "Hint"),
        html(
          "p",
          {},
          hint,
          " ",
          html("button", { click: () => this.#solve(solution) }, "Show a solution"),
        ),
      ),
    ]);
    this.#ruling.className = `ruling ${ruling.solved ? "good" : ""}`;
    this.#ruling.textContent = `${ruling.solved ? "✓ Solved." : "Not yet."} ${ruling.text}`;
  }
}
