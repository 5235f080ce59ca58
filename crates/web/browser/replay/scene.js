// What the map shows at a moment of a run.

import { duration } from "#browser/format.js";
import { wiring } from "#browser/map/wiring.js";
import { exists, faultsAt, stateAt, valueAt } from "#browser/replay/history.js";

/** @import { Link, Replay, State } from "#browser/data.js" */
/** @import { Card, Scene } from "#browser/map/map.js" */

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

/**
 * Whoever is not in the membership is drawn faint, and a member that never started is not.
 * @param {State} state
 * @param {"voter" | "learner" | null | undefined} seat
 * @returns {Omit<Card, "isolated">}
 */
function card(state, seat) {
  const { look, status } = describe(state);
  if (!seat) return { look: `${look} absent`, status, detail: "not a member" };
  const { condition, term, stalled, cluster } = state;
  const more = stalled ? "disk hung" : cluster ? `cluster ${cluster + 1}` : `term ${term}`;
  const detail = [seat === "voter" ? seat : "no vote", ...(condition === "absent" ? [] : [more])];
  return { look: look.replace("absent", "down"), status, detail: detail.join(" · ") };
}

/**
 * A link's round trip, and its loss if it has any.
 * @param {Link} link
 * @param {[rtt: number, loss: number][]} [paths] Those that cross only this link, as they are now.
 */
export function figures({ rtt, loss }, paths = []) {
  const all = paths.length ? paths : [[rtt, loss]];
  const times = [Math.min, Math.max].map((pick) => duration(pick(...all.map(([it]) => it))));
  const worst = Math.max(...all.map(([, it]) => it));
  return [[...new Set(times)].join(" to "), ...(worst ? [`${worst}% loss`] : [])];
}

/**
 * @param {Replay} replay
 * @param {number} time
 * @returns {Scene}
 */
export function sceneAt(replay, time) {
  const { layout, members, paths, first_sites, failures } = replay;
  const states = members.map((member) => stateAt(member, time));
  const present = [...members.keys()].filter((member) => exists(members[member], time));
  const { dark_sites, down } = faultsAt(replay, time);
  /** @type {(from: number, to: number) => [number, number] | null} */
  const path = (from, to) => valueAt(paths[from][to], time) ?? null;
  const { links, isolated, cuts } = wiring(layout, present, (from, to) => !path(from, to), down);
  const residents = layout.sites.map((_, site) =>
    present.filter((member) => layout.members[member].site === site),
  );
  const sites = layout.sites.map(({ name }, site) => {
    if (name === null) return "lit";
    if (!first_sites.includes(name) && !residents[site].length) return "absent";
    const isOff = residents[site].every((member) => states[member].condition === "off");
    return dark_sites.includes(name) && isOff ? "dark" : "lit";
  });
  const marked = failures.flatMap((failure) => (failure.at <= time ? failure.members : []));

  return {
    cards: states.map((state, member) => {
      const { look, ...rest } = card(state, valueAt(members[member].seats, time));
      const mark = marked.includes(member) ? " marked" : "";
      return { ...rest, look: look + mark, isolated: isolated[member] };
    }),
    links: layout.links.map((link, index) => {
      const [a, b] = link.between;
      const [ones, others] =
        layout.routes[a][b]?.join() === `${index}`
          ? [a, b].map((site) => residents[site])
          : [[], []];
      const open = ones.flatMap((one) =>
        others.map((other) => path(one, other) ?? path(other, one)),
      );
      const isAbsent = sites[a] === "absent" || sites[b] === "absent";
      return {
        state: isAbsent ? "absent" : links[index],
        figures: figures(
          link,
          open.filter((it) => it !== null),
        ),
      };
    }),
    sites,
    cuts,
    down,
  };
}
