// The diagram of sites, members and links. It draws whatever scene it is given.

import { html, onWidth, svg } from "#browser/dom.js";
import { clip } from "#browser/format.js";
import { DomainList, domainMarks } from "#browser/map/domains.js";
import { CHIP, along, arrange, pathOf } from "#browser/map/geometry.js";

/** @import { Layout } from "#browser/data.js" */
/** @import { Geometry, Point } from "#browser/map/geometry.js" */
/**
 * @typedef {object} Card
 * @property {string} look Its classes.
 * @property {string} status
 * @property {string} detail
 * @property {boolean} isolated
 * @typedef {"up" | "cut" | "one-way" | "absent"} LinkState
 * @typedef {object} Scene
 * @property {Card[]} cards
 * @property {{ state: LinkState, figures: string[] }[]} links
 * @property {("lit" | "dark" | "absent")[]} sites
 * @property {[from: number, to: number, both: boolean][]} cuts Those that no link accounts for.
 * @property {string[] | null} down The domains that have failed. With `null`, none is listed.
 * @typedef {{ kind: "member" | "site" | "link" | "domain", index: number }} Part
 */

const TALLEST = 370;
const MARGIN = 4;

export class ClusterMap {
  #picture = html("div", { class: "map" });
  #domains = new DomainList((index) => this.#pick({ kind: "domain", index }));
  element = html("div", { class: "map-and-domains" }, this.#picture, this.#domains.element);
  /** For what moves, between the wires and the cards. */
  overlay = svg("g", { class: "traffic" });
  /** @type {Geometry | null} */
  geometry = null;
  /** @type {Part | null} */
  selected = null;
  /** @type {Layout | null} */
  #layout = null;
  /** @type {Scene | null} */
  #scene = null;
  #width = 0;
  #drawn = "";
  #pickable;
  #pick;

  /**
   * @param {Part["kind"][]} pickable The kinds of part that are buttons.
   * @param {(part: Part) => void} pick
   * @param {() => void} [arranged]
   */
  constructor(pickable, pick, arranged) {
    this.#pickable = pickable;
    this.#pick = pick;
    onWidth(this.#picture, (width) => {
      this.#width = width;
      this.geometry = null;
      if (this.#layout && this.#scene) this.show(this.#layout, this.#scene);
      arranged?.();
    });
  }

  /**
   * @param {Layout} layout
   * @param {Scene} scene
   */
  show(layout, scene) {
    const key = JSON.stringify([scene, this.selected]);
    if (this.geometry && layout === this.#layout && key === this.#drawn) return;
    [this.#layout, this.#scene, this.#drawn] = [layout, scene, key];
    if (!this.#width) return;
    const phone = this.#width < 420;
    const geometry = (this.geometry = arrange(layout, this.#width, phone ? Infinity : TALLEST));
    const [width, height] = [geometry.width + 2 * MARGIN, geometry.height + 2 * MARGIN];
    const focused = document.activeElement?.getAttribute("data-part");
    const picture = svg(
      "svg",
      { viewBox: `${-MARGIN} ${-MARGIN} ${width} ${height}`, "aria-label": "The cluster" },
      ...layout.sites.map((_, index) => this.#site(layout, geometry, scene, index)),
      ...domainMarks(layout, geometry, (index, label, ...shapes) =>
        this.#part({ kind: "domain", index }, "", label, ...shapes),
      ),
      ...geometry.members.map(({ spoke }, index) => wire(spoke, scene.cards[index])),
      ...geometry.links.map(({ curve }, index) =>
        svg("path", { class: `cable ${scene.links[index].state}`, d: pathOf(curve) }),
      ),
      ...geometry.sites.map(({ hub }) =>
        svg("circle", { class: "hub", cx: hub.x, cy: hub.y, r: 5 }),
      ),
      ...scene.cuts.map((cut) => severed(layout, geometry, cut)),
      this.overlay,
      ...layout.links.map((_, index) => this.#chip(layout, geometry, scene, index)),
      ...layout.members.map((_, index) => this.#card(layout, geometry, scene, index)),
    );
    const scale = Math.min(1.3, Math.max(TALLEST / height, 0.85));
    picture.style.maxWidth = phone ? "" : `${(width * scale) / 16}rem`;
    this.#picture.replaceChildren(picture);
    this.#domains.show(layout, scene.down, this.selected);
    const successor = focused && picture.querySelector(`[data-part="${focused}"]`);
    if (successor instanceof SVGElement) successor.focus({ preventScroll: true });
  }

  /**
   * @param {Part} part
   * @param {string} look
   * @param {string} label
   * @param {(SVGElement | false)[]} children
   */
  #part(part, look, label, ...children) {
    const pick = this.#pickable.includes(part.kind) ? this.#pick : null;
    const selected = this.#isSelected(part);
    const group = svg(
      "g",
      {
        class: `${part.kind} ${look}${selected ? " selected" : ""}`,
        "data-part": `${part.kind}-${part.index}`,
        "aria-label": label,
        role: pick ? "button" : "img",
        tabindex: pick ? 0 : null,
      },
      svg("title", {}, label),
      ...children,
    );
    // Not `click`: a running scene may be redrawn between the press and the release.
    group.addEventListener("pointerup", (event) => event.button === 0 && pick?.(part));
    group.addEventListener("keydown", (event) => event.key === "Enter" && pick?.(part));
    return group;
  }

  /**
   * A domain is picked with all that depends on it.
   * @param {Part} part
   */
  #isSelected({ kind, index }) {
    const [selected, layout] = [this.selected, this.#layout];
    if (selected?.kind === "domain" && layout && (kind === "member" || kind === "link"))
      return layout[`${kind}s`][index].domains.includes(layout.domains[selected.index].name);
    return selected?.kind === kind && selected.index === index;
  }

  /** @typedef {(layout: Layout, geometry: Geometry, scene: Scene, index: number) => SVGElement} Draw */

  /** @type {Draw} */
  #site = (layout, geometry, scene, index) => {
    const { name, other_machines } = layout.sites[index];
    const { box, label } = geometry.sites[index];
    const state = scene.sites[index];
    const more = other_machines ? `+${other_machines} more` : "";
    const note = { lit: more, dark: "no power", absent: "not there yet" }[state];
    const title = `site ${name ?? "unknown"}`;
    const room = Math.floor((box.width - 20) / 7.2);
    return this.#part(
      { kind: "site", index },
      state,
      note ? `${title}, ${note}` : title,
      svg("rect", { ...box, rx: 14 }),
      svg("text", label, title.length > room && name ? clip(name, room) : title),
      svg("text", { class: "note", x: label.x, y: label.y + 16 }, note),
    );
  };

  /** @type {Draw} */
  #chip = (layout, geometry, scene, index) => {
    const { name, domains } = layout.links[index];
    const { x, y } = geometry.links[index].chip;
    const { state, figures } = scene.links[index];
    const lines = state === "cut" ? ["✕ cut"] : state === "one-way" ? ["one way"] : figures;
    const facts = [state, ...figures, ...domains.map((it) => `through ${it}`)];
    const height = CHIP.height + 14 * (lines.length - 1);
    const width = Math.max(CHIP.width, ...lines.map(({ length }) => 8 + 6.2 * length));
    return this.#part(
      { kind: "link", index },
      state,
      `link ${name}: ${facts.join(", ")}`,
      svg("rect", { x: x - width / 2, y: y - height / 2, width, height, rx: 12 }),
      ...lines.map((line, at) => svg("text", { x, y: y - height / 2 + 16 + 14 * at }, line)),
    );
  };

  /** @type {Draw} */
  #card = (layout, geometry, scene, index) => {
    const { name, label } = layout.members[index];
    const { look, status, detail, isolated } = scene.cards[index];
    const { box } = geometry.members[index];
    const x = box.x + 10;
    return this.#part(
      { kind: "member", index },
      look,
      `${name}: ${status}, ${detail}${isolated ? ", isolated" : ""}`,
      svg("rect", { ...box, rx: 10 }),
      svg("text", { class: "name", x, y: box.y + 22 }, label),
      svg("text", { class: "status", x, y: box.y + 41 }, status),
      svg("text", { class: "detail", x, y: box.y + 57 }, clip(detail, Math.floor(box.width / 6))),
      status === "leader" && crown(box.x + box.width - 30, box.y + 29),
    );
  };
}

/** @type {(x: number, y: number) => SVGElement} */
const crown = (x, y) =>
  svg("path", { class: "crown", d: `M${x} ${y + 2}l6 5 4-8 4 8 6-5-2 12h-16z` });

/** @param {Point} point */
const cross = ({ x, y }) =>
  svg("path", { class: "cross", d: `M${x - 5} ${y - 5}l10 10m0-10l-10 10` });

/** @type {(spoke: Geometry["members"][number]["spoke"], card: Card) => SVGElement} */
const wire = (spoke, { isolated, look }) =>
  svg(
    "g",
    { class: look.includes("absent") ? "absent" : null },
    svg("path", { class: `spoke ${isolated ? "cut" : ""}`, d: pathOf(spoke) }),
    isolated && cross(along(spoke, 0.35)),
  );

/** @type {(layout: Layout, geometry: Geometry, cut: Scene["cuts"][number]) => SVGElement} */
function severed(layout, geometry, [from, to, both]) {
  const [a, b] = [geometry.members[from].spoke, geometry.members[to].spoke];
  /** @type {typeof a} */
  const curve = [a[0], a[1], b[1], b[0]];
  const names = [from, to].map((member) => layout.members[member].name);
  return svg(
    "g",
    {},
    svg("title", {}, `cut ${names.join(both ? " " : " -> ")}`),
    svg("path", { class: "spoke cut", d: pathOf(curve) }),
    cross(along(curve, both ? 0.5 : 0.85)),
  );
}
