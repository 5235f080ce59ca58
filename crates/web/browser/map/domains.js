// Marks failure domains on the map: a frame round members that share one, and a link's by name.

import { svg } from "#browser/dom.js";
import { clip } from "#browser/format.js";
import { CHIP } from "#browser/map/geometry.js";

/** @import { Layout } from "#browser/data.js" */
/** @import { Box, Geometry } from "#browser/map/geometry.js" */

const INSET = 4;

/** @type {(layout: Layout, geometry: Geometry) => SVGElement[]} */
export function domains({ members, links }, geometry) {
  const placed = members.flatMap(({ site, domains: [domain] }, member) =>
    domain ? [{ key: `${site} ${domain}`, domain, box: geometry.members[member].box }] : [],
  );
  const frames = [...Map.groupBy(placed, ({ key }) => key).values()].flatMap((group) => {
    const frame = around(group.map(({ box }) => box));
    // A group that wraps to a second row would take strangers in with it.
    const enclosed = geometry.members.filter(({ box }) => holds(frame, box));
    if (group.length < 2 || enclosed.length > group.length) return [];
    return svg("rect", { class: "domain", ...frame, rx: 13 }, svg("title", {}, group[0].domain));
  });
  // Among several links, a name would run into the others.
  const labels = (links.length > 1 ? [] : links).map((link, index) => {
    const { chip, curve } = geometry.links[index];
    const upright = Math.abs(curve[0].x - curve[3].x) < 1;
    const place = upright
      ? { class: "domain-name", x: chip.x + CHIP.width / 2 + 5, y: chip.y + 4 }
      : { class: "domain-name below", x: chip.x, y: chip.y + CHIP.height / 2 + 13 };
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
