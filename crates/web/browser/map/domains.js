// Failure domains: a frame round members that share one, a link's by name, and a list of them all.

import { html, refresh, svg } from "#browser/dom.js";
import { clip } from "#browser/format.js";
import { CHIP } from "#browser/map/geometry.js";

/** @import { Layout } from "#browser/data.js" */
/** @import { Box, Geometry } from "#browser/map/geometry.js" */
/** @import { Part } from "#browser/map/map.js" */

const INSET = 4;

/** A domain may span sites and links, which no frame can show, so each has a button too. */
export class DomainList {
  element = html("div", { class: "toolbar domains" });
  #pick;

  /** @param {(index: number) => void} pick */
  constructor(pick) {
    this.#pick = pick;
  }

  /**
   * @param {Layout} layout
   * @param {string[] | null} down
   * @param {Part | null} selected
   */
  show({ domains }, down, selected) {
    this.element.hidden = !down || !domains.length;
    refresh(this.element, [domains, down], () => [
      html("span", { class: "hint" }, "Shared:"),
      ...domains.map(({ name, kind }, index) => {
        const hasFailed = down?.includes(name);
        const look = { class: hasFailed && "bad", click: () => this.#pick(index) };
        return html("button", look, `${kind} ${name}${hasFailed ? " ✕ failed" : ""}`);
      }),
    ]);
    this.element.querySelectorAll("button").forEach((button, index) => {
      button.ariaPressed = String(selected?.kind === "domain" && selected.index === index);
    });
  }
}

/**
 * @param {Layout} layout
 * @param {Geometry} geometry
 * @param {(domain: number, label: string, shape: SVGElement) => SVGElement} asPart
 */
export function domainMarks({ members, links, domains }, geometry, asPart) {
  const placed = members.flatMap(({ site, domains: [domain] }, member) =>
    domain ? [{ key: `${site} ${domain}`, domain, box: geometry.members[member].box }] : [],
  );
  const frames = [...Map.groupBy(placed, ({ key }) => key).values()].flatMap((group) => {
    const frame = around(group.map(({ box }) => box));
    // A group that wraps to a second row would take strangers in with it.
    const enclosed = geometry.members.filter(({ box }) => holds(frame, box));
    if (group.length < 2 || enclosed.length > group.length) return [];
    const index = domains.findIndex(({ name }) => name === group[0].domain);
    return asPart(index, `frame of ${group[0].domain}`, svg("rect", { ...frame, rx: 13 }));
  });
  // Among several links, a name would run into the others.
  const labels = (links.length > 1 ? [] : links).map((link, index) => {
    const { chip, curve } = geometry.links[index];
    const upright = Math.abs(curve[0].x - curve[3].x) < 1;
    const place = upright
      ? { class: "domain-name", x: chip.x + CHIP.width / 2 + 5, y: chip.y + 4 }
      : { class: "domain-name below", x: chip.x, y: chip.y + CHIP.height / 2 + 20 };
    return svg("text", place, clip(link.domains.join(", "), 14));
  });
  return [...frames, ...labels];
}

/** @param {Box[]} boxes */
function around(boxes) {
  const x = Math.min(...boxes.map((box) => box.x)) - INSET;
  const y = Math.min(...boxes.map((box) => box.y)) - INSET;
  const width = Math.max(...boxes.map((box) => box.x + box.width)) + INSET - x;
  const height = Math.max(...boxes.map((box) => box.y + box.height)) + INSET - y;
  return { x, y, width, height };
}

/** @type {(frame: Box, box: Box) => boolean} */
const holds = ({ x, y, width, height }, box) =>
  box.x > x && box.x < x + width && box.y > y && box.y < y + height;
