// The layout of a study, showing what the chosen failure takes down.

import { html } from "#browser/dom.js";
import { ClusterMap } from "#browser/map/map.js";
import { wiring } from "#browser/map/wiring.js";
import { figures } from "#browser/replay/scene.js";

/** @import { Damage, Layout } from "#browser/data.js" */

export class Diagram {
  #map = new ClusterMap([], () => {});
  #caption = html("p", { class: "caption", "aria-live": "polite" });
  #close = html("button", { class: "close", click: () => this.pick(null, null) }, "Close");
  element = html("div", { class: "figure" }, this.#close, this.#map.element, this.#caption);
  /** @type {HTMLElement | null} */
  #row = null;
  /** @type {Damage | null} */
  #opening = null;
  #layout;
  #learners;

  /**
   * @param {Layout} layout
   * @param {string[]} learners
   */
  constructor(layout, learners) {
    this.#layout = layout;
    this.#learners = learners;
  }

  /** @param {Damage | null} opening What it shows while no row is picked. */
  open(opening) {
    this.#opening = opening;
    this.#show(opening);
    return this.element;
  }

  /**
   * @param {HTMLElement | null} row
   * @param {Damage | null} damage
   */
  pick(row, damage) {
    this.#row?.removeAttribute("aria-current");
    this.#row = row;
    row?.setAttribute("aria-current", "true");
    // On a narrow screen it now floats, and its place is kept so that the row does not move.
    const { parentElement: place } = this.element;
    if (place) place.style.minHeight = row ? `${place.offsetHeight}px` : "";
    this.element.classList.toggle("picked", row !== null);
    this.#show(damage ?? this.#opening);
  }

  /** @param {Damage | null} damage */
  #show(damage) {
    const { members, links, sites } = this.#layout;
    const standings = members.map(({ name }) => {
      const role = this.#learners.includes(name) ? "learner" : "voter";
      return damage?.members.find(([it]) => it === name) ?? [name, role, role];
    });
    const present = [...members.keys()].filter((member) => standings[member][1] !== "absent");
    /** @type {(from: number, to: number) => boolean} */
    const isCut = (from, to) =>
      damage?.severed.some(([a, b]) => a === members[from].name && b === members[to].name) ?? false;
    const wires = wiring(this.#layout, present, isCut, damage?.links ?? []);
    this.#map.show(this.#layout, {
      cards: standings.map(([, look, status], member) => ({
        look,
        status,
        detail: members[member].domains.join(", "),
        isolated: status === "isolated" || wires.isolated[member],
      })),
      links: links.map((link, index) => ({ state: wires.links[index], figures: figures(link) })),
      sites: sites.map(({ name }) => (damage?.sites.some((it) => it === name) ? "dark" : "lit")),
      cuts: wires.cuts,
      down: null,
    });
    this.#caption.textContent = damage?.caption ?? "";
  }
}
