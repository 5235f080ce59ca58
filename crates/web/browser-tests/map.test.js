// What the map draws, held against the trace of generated scenarios. `CASES=200` tries more.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { file, folder, seek, visit, written } from "./harness.js";

const CLUSTER = `cluster inline
nodes.a1 = { site = "a", domains = ["esx"] }
nodes.a2 = { site = "a", domains = ["esx"] }
nodes.b1 = { site = "b" }
nodes.b2 = { site = "b", domains = ["nat"] }
nodes.c1 = { site = "c" }
links.a-b = { between = ["a", "b"], domains = ["isp"] }
links.a-c = { between = ["a", "c"], rtt = "60ms" }
links.b-c = { between = ["b", "c"], domains = ["isp"] }
domains = { esx.kind = "host", nat.kind = "nat", isp.kind = "carrier" }
end
set writes 1/s`;
const WHO = ["a", "b", "c", "a1", "b1", "b2", "c1"];
const PAIRS = ["a b", "a c", "b c", "a1 a2", "a1 c"];
const BREAKABLE = ["esx", "nat", "isp", "a-c"];

/** @param {number} seed */
function scenario(seed) {
  /** @type {(all: string[]) => string} */
  const any = (all) => all[(seed = (seed * 48_271 + 11) % 2_147_483_647) % all.length];
  const steps = Array.from({ length: 10 }, (_, at) =>
    any([
      `power-off ${any(WHO)}`,
      `power-on ${any([...WHO, "all"])}`,
      `cut ${any(PAIRS).replace(" ", any([" ", " -> "]))}`,
      `isolate ${any(WHO)}`,
      `heal ${any(["", ...PAIRS])}`,
      `${any(["fail", "repair"])} ${any(BREAKABLE)}`,
      `link ${any(PAIRS)} ${any(["rtt 90ms", "loss 5%"])}`,
      `try add ${any(["voter", "learner"])} new${at} in ${any(["a", "c"])}${any(["", " broken"])}`,
      `try remove ${any(["a2", "b2"])}`,
    ]),
  );
  return {
    steps,
    text: [CLUSTER, ...steps.map((step) => `${step}\nwait 2s`), "expect lost-writes >= 0"].join(
      "\n",
    ),
  };
}

/**
 * A second, plain reading of the events up to a moment.
 * @param {any[]} events
 * @param {number} until
 */
function world(events, until) {
  const sites = new Map(["a1", "a2", "b1", "b2", "c1"].map((name) => [name, name[0]]));
  const [off, paths, views, claims] = [new Set(), new Map(), new Map(), new Map()];
  let roster = { voters: [...sites.keys()], learners: /** @type {string[]} */ ([]) };
  for (const { changed, member } of events.filter(({ at_ms }) => at_ms <= until)) {
    if (changed?.install) sites.set(changed.install.name, changed.install.site);
    if (changed?.["power-off"]) off.add(changed["power-off"]);
    if (changed?.["power-on"]) off.delete(changed["power-on"]);
    if (changed?.route) paths.set(`${changed.route.from} ${changed.route.to}`, changed.route.path);
    if (!member) continue;
    const { node, report } = member;
    if (report.members) views.set(node, report.members);
    if (report.role || report.down)
      claims.set(node, report.role?.role === "leader" ? report.role.term : 0);
    if (claims.get(node) && claims.get(node) === Math.max(...claims.values()))
      roster = views.get(node) ?? roster;
  }
  return { sites, off, paths, roster };
}

test("power, links and membership are drawn as the events have them", async (t) => {
  for (let seed = 1; seed <= Number(process.env.CASES ?? 8); seed++) {
    const { steps, text } = scenario(seed * 7919);
    const address = written(
      0,
      "run",
      file("case.scenario", text),
      "--seeds",
      "1",
      "--trace",
      "case.jsonl",
    );
    const [header, ...events] = readFileSync(join(folder, "case.jsonl"), "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    const page = await visit(t, address);
    for (let done = 1; done <= steps.length; done++) {
      const time = 2000 * done - 500;
      await seek(page, time);
      const drawn = await page
        .locator(".map [data-part]")
        .evaluateAll((parts) => parts.map((it) => it.getAttribute("aria-label") ?? ""));
      const { sites, off, paths, roster } = world(events, header.script_start_ms + time);
      /** @type {(start: string) => string} */
      const of = (start) => drawn.find((label) => label.startsWith(start)) ?? "";
      /** @type {(site: string) => string[]} */
      const within = (site) =>
        [...sites.keys()].filter((name) => sites.get(name) === site && of(`${name}:`));
      const context = `after ${steps.slice(0, done).join("; ")}\n${drawn.join("\n")}`;

      for (const name of sites.keys()) {
        const seat = roster.voters.includes(name)
          ? "voter"
          : roster.learners.includes(name)
            ? "no vote"
            : "not a member";
        if (seat === "not a member" && !of(`${name}:`)) continue;
        assert.ok(of(`${name}:`).includes(`, ${seat}`), `${name} is ${seat} ${context}`);
        assert.equal(of(`${name}:`).includes("no power"), off.has(name), `${name} ${context}`);
      }
      for (const site of "abc") {
        const switched = steps
          .slice(0, done)
          .findLast((it) => new RegExp(`^power-(off|on) (${site}|all)$`).test(it));
        const isDark = switched === `power-off ${site}` && within(site).every((it) => off.has(it));
        assert.equal(of(`site ${site}`).includes("no power"), isDark, `site ${site} ${context}`);
      }
      for (const [one, other] of ["ab", "ac", "bc"]) {
        const ways = [
          [one, other],
          [other, one],
        ].map(([from, to]) =>
          within(from).flatMap((a) => within(to).flatMap((b) => paths.get(`${a} ${b}`) ?? [])),
        );
        const state = ["cut", "one-way", "up"][ways.filter(({ length }) => length).length];
        const link = of(`link ${one}-${other}:`);
        assert.ok(link.includes(`: ${state}`), `${one}-${other} is ${state} ${context}`);
        if (state === "cut") continue;
        for (const { rtt_ms } of ways.flat())
          assert.ok(link.includes(` ${rtt_ms} ms`), `${rtt_ms} ${context}`);
        assert.equal(
          link.includes("5% loss"),
          ways.flat().some(({ loss }) => JSON.stringify(loss).includes("5")),
          context,
        );
      }
    }
    await page.close();
  }
});
