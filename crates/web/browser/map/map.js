// The diagram of sites, members and links. It draws whatever scene it is given.

import { html, onWidth, svg } from "#browser/dom.js";
import { clip, duration, hostName } from "#browser/format.js";
import { domains } from "#browser/map/domains.js";
import { CHIP, along, arrange, pathOf } from "#browser/map/geometry.js";

/** @import { Layout } from "#browser/data.js" */
/** @import { Geometry, Point } from "#browser/map/geometry.js" */
/**
 * @typedef {{ look: string, status: string, detail: string, isolated: boolean }} Card
 * @typedef {object} Scene
 * @property {Card[]} cards
 * @property {("up" | "cut" | "one-way")[]} links
 * @property {boolean[]} dark Whether each site is without power.
 * @property {[from: number, to: number, both: boolean][]} cuts Those that no link accounts for.
 * @typedef {{ kind: "member" | "site" | "link", index: number }} Part
 */

const TALLEST = 370;
const MARGIN = 4;

export class ClusterMap {
  element = html("div", { class: "map" });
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
  #pick;

  /**
   * @param {((part: Part) => void) | null} pick Makes the parts buttons.
   * @param {() => void} [arranged]
   */
  constructor(pick, arranged) {
    this.#pick = pick;
    onWidth(this.element, (width) => {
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
      ...domains(layout, geometry),
      ...geometry.members.map(({ spoke }, index) => wire(spoke, scene.cards[index])),
      ...geometry.links.map(({ curve }, index) =>
        svg("path", { class: `cable ${scene.links[index]}`, d: pathOf(curve) }),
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
    this.element.replaceChildren(picture);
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
    const pick = this.#pick;
    const selected = this.selected?.kind === part.kind && this.selected.index === part.index;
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

  /** @typedef {(layout: Layout, geometry: Geometry, scene: Scene, index: number) => SVGElement} Draw */

  /** @type {Draw} */
  #site = (layout, geometry, scene, index) => {
    const { name, other_machines } = layout.sites[index];
    const { box, label } = geometry.sites[index];
    const note = scene.dark[index] ? "no power" : other_machines ? `+${other_machines} more` : "";
    const title = name === null ? "site unknown" : `site ${name}`;
    const room = Math.floor((box.width - 24) / 7.5) - note.length;
    return this.#part(
      { kind: "site", index },
      scene.dark[index] ? "dark" : "",
      note ? `${title}, ${note}` : title,
      svg("rect", { ...box, rx: 14 }),
      svg("text", label, clip(title, room), svg("tspan", { dx: 6 }, note)),
    );
  };

  /** @type {Draw} */
  #chip = (layout, geometry, scene, index) => {
    const { name, rtt, domains } = layout.links[index];
    const { x, y } = geometry.links[index].chip;
    const state = scene.links[index];
    const through = domains.length ? `, through ${domains.join(", ")}` : "";
    return this.#part(
      { kind: "link", index },
      state,
      `link ${name}: ${state}${through}`,
      svg("rect", { x: x - CHIP.width / 2, y: y - CHIP.height / 2, ...CHIP, rx: 12 }),
      svg(
        "text",
        { x, y: y + 4 },
        { up: duration(rtt), cut: "✕ cut", "one-way": "one way" }[state],
      ),
    );
  };

  /** @type {Draw} */
  #card = (layout, geometry, scene, index) => {
    const { name } = layout.members[index];
    const { look, status, detail, isolated } = scene.cards[index];
    const { box } = geometry.members[index];
    const x = box.x + 10;
    const shown = hostName(name, layout.members);
    return this.#part(
      { kind: "member", index },
      look,
      `${name}: ${status}, ${detail}${isolated ? ", isolated" : ""}`,
      svg("rect", { ...box, rx: 10 }),
      svg("text", { class: "name", x, y: box.y + 22 }, clip(shown, 11)),
      svg("text", { class: "status", x, y: box.y + 41 }, status),
      svg("text", { class: "detail", x, y: box.y + 57 }, clip(detail, 20)),
      look === "leader" && shown.length < 9 && crown(box.x + box.width - 30, box.y + 9),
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
    { class: look === "absent" ? "absent" : null },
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
