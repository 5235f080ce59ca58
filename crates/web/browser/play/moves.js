// What can be done to a part of the map at a moment, as steps of the scenario language.

import { exists, faultsAt, stateAt, valueAt } from "#browser/replay/history.js";
import { sceneAt } from "#browser/replay/scene.js";

/** @import { Replay } from "#browser/data.js" */
/** @import { Part } from "#browser/map/map.js" */
/** @typedef {[label: string, ...steps: string[]]} Move */

const NETWORK = ["switch", "nat", "vpn", "carrier"];

/** @type {(replay: Replay, part: Part, time: number) => Move[]} */
export function movesFor(replay, { kind, index }, time) {
  return { site: siteMoves, member: memberMoves, link: linkMoves, domain: domainMoves }[kind](
    replay,
    index,
    time,
  );
}

/**
 * The steps that mend whichever of these domains have failed.
 * @type {(replay: Replay, domains: string[], time: number) => string[]}
 */
function repairs(replay, domains, time) {
  const { failed } = faultsAt(replay, time);
  const mended = replay.layout.domains.filter(
    ({ name }) => domains.includes(name) && failed.includes(name),
  );
  return mended.map(({ word }) => `repair ${word}`);
}

/** @type {(replay: Replay, time: number) => Move} */
function healAll(replay, time) {
  const { links, domains } = replay.layout;
  const { failed } = faultsAt(replay, time);
  const network = [...links, ...domains.filter(({ kind }) => NETWORK.includes(kind))];
  const broken = network.filter(({ name }) => failed.includes(name));
  return ["Heal all cuts", "heal", ...broken.map(({ word }) => `repair ${word}`)];
}

/** @type {(replay: Replay, link: number, time: number) => Move[]} */
function linkMoves(replay, link, time) {
  const { sites, members, links, domains: all } = replay.layout;
  const { name, word, declared, between, domains } = links[link];
  const ends = between.map((site) => sites[site].word).join(" ");
  const { state } = sceneAt(replay, time).links[link];
  if (state === "absent") return [];
  if (state === "up") return [["Cut", declared ? `fail ${word}` : `cut ${ends}`]];
  const own = faultsAt(replay, time).failed.includes(name) ? [`repair ${word}`] : [];
  const mends = [...own, ...repairs(replay, domains, time)];
  if (mends.length) return [["Mend", ...mends]];
  // The members at its ends may have lost their own way out.
  const atEnds = members.filter(({ site }) => between.includes(site)).flatMap((it) => it.domains);
  const uplinks = all.filter(({ name, kind }) => NETWORK.includes(kind) && atEnds.includes(name));
  return [
    [
      "Mend",
      `heal ${ends}`,
      ...repairs(
        replay,
        uplinks.map(({ name }) => name),
        time,
      ),
    ],
  ];
}

/** @type {(replay: Replay, domain: number, time: number) => Move[]} */
function domainMoves(replay, domain, time) {
  const { members, links, domains } = replay.layout;
  const { name, word } = domains[domain];
  const { failed, down } = faultsAt(replay, time);
  if (failed.includes(name)) return [["Repair", `repair ${word}`]];
  if (!down.includes(name)) return [["Fail", `fail ${word}`]];
  // All that depend on it also depend on what it is within.
  const users = [...members, ...links].filter((it) => it.domains.includes(name));
  const outer = users[0].domains.filter((it) => users.every((user) => user.domains.includes(it)));
  return repairs(replay, outer, time).map(labelled);
}

/** @type {(replay: Replay, site: number, time: number) => Move[]} */
function siteMoves(replay, site, time) {
  const { layout, members } = replay;
  const { name, word } = layout.sites[site];
  const placed = layout.members.filter((_, member) => exists(members[member], time));
  const stem = name && /^[a-z]+$/i.test(name) ? name : "new";
  let number = 1;
  while (placed.some((member) => member.name === `${stem}${number}`)) number++;
  /** @type {Move[]} */
  const additions = [
    ["Add a learner", `try add learner ${stem}${number} in ${word}`],
    ["Add a voter", `try add voter ${stem}${number} in ${word}`],
  ];
  if (sceneAt(replay, time).sites[site] === "absent") return additions;
  const { switched_off, dark_sites } = faultsAt(replay, time);
  const here = placed.filter((member) => member.site === site);
  const isOn = here.map((member) => !switched_off.includes(member.name));
  const isDark = dark_sites.some((it) => it === name);
  /** @type {(Move | false)[]} */
  const power = [
    (!isDark || isOn.includes(true)) && ["Power off", `power-off ${word}`],
    (isDark || isOn.includes(false)) && ["Power on", `power-on ${word}`],
  ];
  const mends = repairs(
    replay,
    here.flatMap(({ domains }) => domains),
    time,
  );
  return [
    ...power.filter((move) => move !== false),
    ...mends.map(labelled),
    ...(name === null ? [] : additions),
    healAll(replay, time),
  ];
}

/** @type {(step: string) => Move} */
const labelled = (step) => [step.replace("repair", "Repair"), step];

/** @type {(replay: Replay, member: number, time: number) => Move[]} */
function memberMoves(replay, member, time) {
  const [{ name, word, domains }, track] = [replay.layout.members[member], replay.members[member]];
  if (!exists(track, time)) return [];
  const [{ condition }, seat] = [stateAt(track, time), valueAt(track.seats, time)];
  const puts = replay.steps.filter(
    ({ text, started }) => text.startsWith("put ") && started <= time,
  );
  const hasRun = track.states.some((it) => it.at <= time && it.condition === "running");
  /** @type {(Move | false)[]} */
  const always = [
    ...repairs(replay, domains, time).map(labelled),
    Boolean(seat) && ["Remove", `try remove ${word}`],
    hasRun && condition !== "wiped" && ["Wipe its disk", `wipe ${word}`],
    hasRun && ["Force a new cluster", `try force-new-cluster ${word}`],
  ];
  /** @type {Move[]} */
  const running = [
    ["Write", `try put x ${puts.length + 1} via ${word}`],
    ["Read", `try get x via ${word}`],
    ["Stale read", `try get x via ${word} stale`],
    ["Power off", `power-off ${word}`],
    ["Freeze", `freeze ${word}`],
    sceneAt(replay, time).cards[member].isolated
      ? healAll(replay, time)
      : ["Isolate", `isolate ${word}`],
    seat === "learner" ? ["Promote", `try promote ${word}`] : ["Elect", `try elect ${word}`],
  ];
  /** @type {Partial<Record<typeof condition, Move[]>>} */
  const own = {
    running,
    frozen: [["Thaw", `thaw ${word}`]],
    off: faultsAt(replay, time).switched_off.includes(name)
      ? [["Power on", `power-on ${word}`]]
      : [],
  };
  const start = /** @type {Move[]} */ (seat ? [["Start", `start ${word}`]] : []);
  return [...(own[condition] ?? start), ...always.filter((move) => move !== false)];
}
