// Places sites in two banks that face each other, with the links in the gap between them.

/** @import { Layout } from "#browser/data.js" */
/** @typedef {{ x: number, y: number }} Point */
/** @typedef {Point & { width: number, height: number }} Box */
/** @typedef {[Point, Point, Point, Point]} Curve */
/**
 * @typedef {object} Geometry
 * @property {number} width
 * @property {number} height
 * @property {{ box: Box, hub: Point, label: Point }[]} sites
 * @property {{ box: Box, spoke: Curve }[]} members Each spoke runs to its site's hub.
 * @property {{ curve: Curve, chip: Point }[]} links
 */

export const CHIP = { width: 66, height: 24 };
const CARD = { width: 124, height: 68 };
/** The width of a letter of a member's name. */
const LETTER = 9.4;
const PAD = 10;
const HEADER = 34;
const SPOKE = 30;

/**
 * @param {Curve} curve
 * @param {number} t
 * @returns {Point}
 */
export function along([a, b, c, d], t) {
  const s = 1 - t;
  /** @param {"x" | "y"} axis */
  const mix = (axis) =>
    s ** 3 * a[axis] + 3 * s * s * t * b[axis] + 3 * s * t * t * c[axis] + t ** 3 * d[axis];
  return { x: mix("x"), y: mix("y") };
}

/** @param {Curve} curve */
export function pathOf([a, ...rest]) {
  return `M${a.x} ${a.y}C${rest.map(({ x, y }) => `${x} ${y}`).join(" ")}`;
}

/** @param {Layout} layout */
export function longestLabel({ members }) {
  return Math.max(...members.map(({ label }) => [...label].length));
}

/**
 * Banks side by side or one above the other, if that can be drawn much larger.
 * @param {Layout} layout
 * @param {number} width
 * @param {number} height
 */
export function arrange(layout, width, height) {
  const [columns, rows] = [inBanks(layout, true), inBanks(layout, false)];
  /** @param {Geometry} geometry */
  const scale = (geometry) => Math.min(width / geometry.width, height / geometry.height, 1);
  return scale(columns) >= 0.9 * scale(rows) ? columns : rows;
}

/**
 * Works in `u`, along a bank, and `v`, across the gap, whose middle is `v = 0`.
 * @param {Layout} layout
 * @param {boolean} upright Whether the banks are columns.
 * @returns {Geometry}
 */
function inBanks(layout, upright) {
  const wide = Math.max(CARD.width, 2 * PAD + LETTER * longestLabel(layout));
  const [long, deep] = upright ? [CARD.height, wide] : [wide, CARD.height];
  const [lead, back] = upright ? [HEADER, 0] : [0, HEADER];
  const alone = layout.sites.length === 1;
  const shore = alone ? 0 : (upright ? 56 : 36) + (layout.sites.length > 2 ? 22 : 0);
  const reach = shore + SPOKE + deep + PAD + back;
  /** @type {(u: number, v: number) => Point} */
  const point = (u, v) => (upright ? { x: v + reach, y: u } : { x: u, y: v + reach });
  /** @type {(u: number, length: number, v1: number, v2: number) => Box} */
  const box = (u, length, v1, v2) => {
    const depth = Math.abs(v2 - v1);
    const size = upright ? { width: depth, height: length } : { width: length, height: depth };
    return { ...point(u, Math.min(v1, v2)), ...size };
  };

  /** @param {number} member Those that share a domain stand together. */
  const domainOf = (member) => layout.members[member].domains[0] ?? "";
  const residents = layout.sites.map((_, site) =>
    [...layout.members.keys()]
      .filter((member) => layout.members[member].site === site)
      .sort((a, b) => domainOf(a).localeCompare(domainOf(b))),
  );
  const slots = residents.map(({ length }) => Math.max(alone ? Math.ceil(length / 2) : length, 1));
  const lengths = slots.map((count) => lead + PAD + count * (long + PAD));
  /** @type {(from: number, to: number) => number} */
  const span = (from, to) => lengths.slice(from, to).reduce((sum, it) => sum + it + PAD, -PAD);
  /** @param {number} split */
  const longest = (split) => Math.max(span(0, split), span(split, lengths.length));
  const split = lengths.reduce(
    (best, _, at) => (at && longest(at) <= longest(best) ? at : best),
    1,
  );
  const total = longest(split);

  /** @type {Geometry["members"]} */
  const members = [];
  const places = lengths.map((length, site) => {
    const [first, last, side] = site < split ? [0, split, -1] : [split, lengths.length, 1];
    const start = (total - span(first, last)) / 2 + span(first, site) + PAD;
    const middle = start + (lead + length) / 2;
    residents[site].forEach((member, seat) => {
      const across = alone && seat >= slots[site];
      const bank = across ? 1 : side;
      const slot = across ? seat - residents[site].length / 2 : seat;
      const u = start + lead + PAD + slot * (long + PAD);
      const [centre, edge, bend] = [u + long / 2, shore + SPOKE, shore + SPOKE / 3];
      members[member] = {
        box: box(u, long, bank * edge, bank * (edge + deep)),
        spoke: [
          point(centre, bank * edge),
          point(centre, bank * bend),
          point(middle, bank * (edge - SPOKE / 3)),
          point(middle, bank * shore),
        ],
      };
    });
    const area = box(start, length, side * reach, alone ? reach - back : side * shore);
    const below = !upright && side > 0;
    const label = { x: area.x + PAD + 2, y: area.y + (below ? area.height - 24 : 19) };
    return { box: area, hub: point(middle, side * shore), label, middle, side };
  });

  /** @type {Point[]} */
  const chips = [];
  const links = layout.links.map(({ between }) => {
    const [from, to] = between.map((site) => places[site]);
    const bend = from.side === to.side ? (from.side * shore) / 4 : 0;
    /** @type {Curve} */
    const curve = [from.hub, point(from.middle, bend), point(to.middle, bend), to.hub];
    const spots = [0.5, 0.6, 0.4, 0.7, 0.3, 0.8, 0.2].map((t) => along(curve, t));
    const chip = spots.find((spot) => chips.every((taken) => apart(spot, taken))) ?? spots[0];
    chips.push(chip);
    return { curve, chip };
  });
  const { width, height } = box(0, total, -reach, alone ? reach - back : reach);
  return { width, height, sites: places, members, links };
}

/** @type {(a: Point, b: Point) => boolean} */
const apart = (a, b) =>
  Math.abs(a.x - b.x) > CHIP.width + 2 || Math.abs(a.y - b.y) > CHIP.height + 14;
