// The layout of a study, showing what the chosen failure takes down.

import { html } from "#browser/dom.js";
import { ClusterMap } from "#browser/map/map.js";

/** @import { Damage, Layout } from "#browser/data.js" */

export class Diagram {
  #map = new ClusterMap(null);
  #caption = html("p", { class: "caption", "aria-live": "polite" });
  #layout;
  #learners;

  /**
   * @param {Layout} layout
   * @param {string[]} learners
   */
  constructor(layout, learners) {
    this.#layout = layout;
    this.#learners = learners;
    this.element = html("div", {}, this.#map.element, this.#caption);
    this.show(null);
  }

  /** @param {Damage | null} damage */
  show(damage) {
    const { members, links, sites } = this.#layout;
    const cards = members.map(({ name, domains }) => {
      const role = this.#learners.includes(name) ? "learner" : "voter";
      const [, look, status] = damage?.members.find(([it]) => it === name) ?? [name, role, role];
      return { look, status, detail: domains.join(", "), isolated: status === "isolated" };
    });
    this.#map.show(this.#layout, {
      cards,
      links: links.map(({ name }) => (damage?.links.includes(name) ? "cut" : "up")),
      dark: sites.map(({ name }) => damage?.sites.some((site) => site === name) ?? false),
      cuts: [],
    });
    this.#caption.textContent = damage?.caption ?? "";
  }
}
