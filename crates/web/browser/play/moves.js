// What can be done to a part of the map at a moment, as steps of the scenario language.

import { stateAt } from "#browser/replay/history.js";
import { sceneAt } from "#browser/replay/scene.js";

/** @import { Replay } from "#browser/data.js" */
/** @import { Part } from "#browser/map/map.js" */
/** @typedef {[label: string, step: string]} Move */

/** @type {(replay: Replay, part: Part, time: number) => { subject: string, moves: Move[] }} */
export function movesFor(replay, { kind, index }, time) {
  const { sites, members } = replay.layout;
  return kind === "site"
    ? { subject: `site ${sites[index].name ?? "unknown"}`, moves: siteMoves(replay, index, time) }
    : { subject: members[index].name, moves: memberMoves(replay, index, time) };
}

/**
 * Cuts a link that is up, and mends one that is not.
 * @type {(replay: Replay, link: number, time: number) => string}
 */
export function toggleLink(replay, link, time) {
  const { name, word, between, domains } = replay.layout.links[link];
  const ends = between.map((site) => replay.layout.sites[site].word).join(" ");
  if (sceneAt(replay, time).links[link] === "up") return word ? `fail ${word}` : `cut ${ends}`;
  const past = replay.steps.filter(({ kind, started }) => kind === "action" && started <= time);
  const failed = [word ?? name, ...domains].find((it) => {
    const last = past.findLast(({ text }) => text === `fail ${it}` || text === `repair ${it}`);
    return last?.text.startsWith("fail");
  });
  return failed ? `repair ${failed}` : `heal ${ends}`;
}

/** @type {(replay: Replay, site: number, time: number) => Move[]} */
function siteMoves(replay, site, time) {
  const { name, word } = replay.layout.sites[site];
  const taken = new Set(replay.layout.members.map((member) => member.name));
  const stem = name && /^[a-z]+$/i.test(name) ? name : "new";
  let number = 1;
  while (taken.has(`${stem}${number}`)) number++;
  /** @type {Move[]} */
  const additions = [
    ["Add a learner", `try add learner ${stem}${number} in ${word}`],
    ["Add a voter", `try add voter ${stem}${number} in ${word}`],
  ];
  return [
    sceneAt(replay, time).dark[site]
      ? ["Power on", `power-on ${word}`]
      : ["Power off", `power-off ${word}`],
    ...(name === null ? [] : additions),
    ["Heal all cuts", "heal"],
  ];
}

/** @type {(replay: Replay, member: number, time: number) => Move[]} */
function memberMoves(replay, member, time) {
  const { word } = replay.members[member];
  const { condition, role } = stateAt(replay.members[member], time);
  const puts = replay.steps.filter(
    ({ text, started }) => text.startsWith("put ") && started <= time,
  );
  /** @type {Move} */
  const remove = ["Remove", `try remove ${word}`];
  if (condition === "off") return [["Power on", `power-on ${word}`], remove];
  if (condition === "frozen") return [["Thaw", `thaw ${word}`], remove];
  if (condition === "absent" || condition === "removed") return [];
  if (condition !== "running") return [["Start", `start ${word}`], remove];
  return [
    ["Write", `try put x ${puts.length + 1} via ${word}`],
    ["Read", `try get x via ${word}`],
    ["Stale read", `try get x via ${word} stale`],
    ["Power off", `power-off ${word}`],
    ["Freeze", `freeze ${word}`],
    sceneAt(replay, time).cards[member].isolated
      ? ["Heal all cuts", "heal"]
      : ["Isolate", `isolate ${word}`],
    role === "learner" ? ["Promote", `try promote ${word}`] : ["Elect", `try elect ${word}`],
    remove,
  ];
}
