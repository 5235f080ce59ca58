// The layout of a study, showing what the chosen failure takes down.

import { html, panel } from "#browser/dom.js";
import { ClusterMap } from "#browser/map/map.js";

/** @import { Damage, Layout, Study } from "#browser/data.js" */

export class Diagram {
  #map = new ClusterMap(null);
  #caption = html("p", { class: "caption", "aria-live": "polite" });
  #layout;
  #learners;

  /**
   * @param {Layout} layout
   * @param {Study} study
   */
  constructor(layout, { learners, layout_notes }) {
    this.#layout = layout;
    this.#learners = learners;
    const notes = html(
      "ul",
      { class: "notes hint" },
      ...layout_notes.map((it) => html("li", {}, it)),
    );
    this.element = panel("diagram", "Layout", this.#map.element, this.#caption, notes);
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
