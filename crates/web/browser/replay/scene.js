// What the map shows at a moment of a run.

import { during, stateAt } from "#browser/replay/history.js";

/** @import { Replay, State } from "#browser/data.js" */
/** @import { Scene } from "#browser/map/map.js" */

const CONDITIONS = {
  absent: "not started",
  frozen: "frozen",
  off: "no power",
  stopped: "stopped",
  removed: "removed",
  wiped: "disk erased",
  crashed: "crashed",
};

/**
 * A class for a member's state, and the words for it.
 * @param {State} state
 */
export function describe({ condition, role }) {
  if (condition === "running") return { look: role.replace("pre-", ""), status: role };
  return { look: condition === "absent" ? "absent" : "down", status: CONDITIONS[condition] };
}

/** @param {State} state */
export function belief(state) {
  const { condition, role, leader } = state;
  if (condition !== "running" && condition !== "frozen") return describe(state).status;
  return role === "leader" ? "claims to lead" : leader ? `follows ${leader}` : "knows no leader";
}

/** @param {State} state */
function detail({ condition, term, voters, stalled, cluster }) {
  if (condition === "absent") return "";
  if (stalled) return `term ${term} · disk hung`;
  if (cluster) return `term ${term} · cluster ${cluster + 1}`;
  const quorum = Math.floor(voters / 2) + 1;
  return voters ? `term ${term} · quorum ${quorum}` : `term ${term}`;
}

/**
 * @param {Replay} replay
 * @param {number} time
 * @returns {Scene}
 */
export function sceneAt({ layout, members, cuts, failed_links }, time) {
  const states = members.map((member) => stateAt(member, time));
  const present = [...states.keys()].filter((member) => states[member].condition !== "absent");
  const dropping = cuts.filter(([, , period]) => during(period, time));
  const dropped = new Set(dropping.map(([from, to]) => `${from} ${to}`));
  /** @type {(from: number, to: number) => boolean} */
  const isCut = (from, to) => dropped.has(`${from} ${to}`);
  /** @type {(froms: number[], tos: number[]) => boolean} */
  const allCut = (froms, tos) =>
    froms.length * tos.length > 0 && froms.every((from) => tos.every((to) => isCut(from, to)));
  /** @param {number} member */
  const siteOf = (member) => layout.members[member].site;
  const residents = layout.sites.map((_, site) => present.filter((it) => siteOf(it) === site));

  const links = layout.links.map(({ between }, link) => {
    if (failed_links.some(([it, period]) => it === link && during(period, time))) return "cut";
    const [a, b] = between.map((site) => residents[site]);
    const [there, back] = [allCut(a, b), allCut(b, a)];
    return there && back ? "cut" : there || back ? "one-way" : "up";
  });
  /** @type {(from: number, to: number) => boolean} */
  const onCutLink = (from, to) =>
    layout.routes[siteOf(from)][siteOf(to)]?.some((link) => links[link] === "cut") ?? true;
  const isolated = states.map((_, member) => {
    const others = present.filter((other) => other !== member);
    const alone = allCut([member], others) && allCut(others, [member]);
    return alone && others.some((other) => !onCutLink(member, other));
  });

  return {
    cards: states.map((state, member) => ({
      ...describe(state),
      detail: detail(state),
      isolated: isolated[member],
    })),
    links,
    dark: residents.map(
      (here) => here.length > 0 && here.every((it) => states[it].condition === "off"),
    ),
    cuts: dropping
      .filter(([from, to]) => present.includes(from) && present.includes(to))
      .filter(([from, to]) => !isolated[from] && !isolated[to] && !onCutLink(from, to))
      .filter(([from, to]) => from < to || !isCut(to, from))
      .map(([from, to]) => [from, to, isCut(to, from)]),
  };
}
