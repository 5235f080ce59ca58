// Which links, and which members' wires, to draw as cut, given the paths that drop packets.

/** @import { Layout } from "#browser/data.js" */
/** @import { LinkState, Scene } from "#browser/map/map.js" */

/**
 * @param {Layout} layout
 * @param {number[]} present The members whose machines exist.
 * @param {(from: number, to: number) => boolean} isCut
 * @param {string[]} down The names of the links that have failed.
 * @returns {{ links: LinkState[], isolated: boolean[], cuts: Scene["cuts"] }}
 */
export function wiring(layout, present, isCut, down) {
  /** @type {(froms: number[], tos: number[]) => boolean} */
  const allCut = (froms, tos) =>
    froms.length * tos.length > 0 && froms.every((from) => tos.every((to) => isCut(from, to)));
  /** @param {number} member */
  const siteOf = (member) => layout.members[member].site;

  const links = layout.links.map(({ name, between }) => {
    if (down.includes(name)) return "cut";
    const [a, b] = between.map((site) => present.filter((it) => siteOf(it) === site));
    const [there, back] = [allCut(a, b), allCut(b, a)];
    return there && back ? "cut" : there || back ? "one-way" : "up";
  });
  /** @type {(from: number, to: number) => boolean} */
  const onCutLink = (from, to) =>
    layout.routes[siteOf(from)][siteOf(to)]?.some((link) => links[link] === "cut") ?? true;
  const isolated = layout.members.map((_, member) => {
    const others = present.filter((other) => other !== member);
    const alone = present.includes(member) && allCut([member], others) && allCut(others, [member]);
    return alone && others.some((other) => !onCutLink(member, other));
  });
  const reachable = present.filter((member) => !isolated[member]);
  const cuts = reachable.flatMap((from) =>
    reachable
      .filter((to) => to !== from && isCut(from, to) && !onCutLink(from, to))
      .filter((to) => from < to || !isCut(to, from))
      .map((to) => /** @type {Scene["cuts"][number]} */ ([from, to, isCut(to, from)])),
  );
  return { links, isolated, cuts };
}
