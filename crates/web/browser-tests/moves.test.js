// Every click runs, and gets an answer.

import assert from "node:assert/strict";
import { test } from "node:test";

import { branch } from "#browser/play/branch.js";
import { movesFor } from "#browser/play/moves.js";
import { card, file, inFirefox, label, move, press, seek, served, text, visit } from "./harness.js";

/** @import { Played, Playground } from "#browser/data.js" */
/** @import { Part } from "#browser/map/map.js" */

const SHARED = `
nodes.a1 = { site = "a", domains = ["hypervisor"] }
nodes.a2 = { site = "a", domains = ["hypervisor"] }
nodes.b1 = { site = "b" }
domains.hypervisor.kind = "host"
links.vpn.between = ["a", "b"]
`;

test(
  "whatever is offered in the midst of a lesson runs then, and fails nothing",
  { skip: inFirefox && "it needs no browser" },
  async (t) => {
    const address = await served(t);
    /** @type {(script: string, edit?: string) => Promise<Played>} */
    const run = async (script, edit) => {
      const reply = await fetch(`${address}run`, {
        method: "POST",
        body: JSON.stringify({ script, edit }),
      });
      const { played, problem } = await reply.json();
      return played ?? assert.fail(`${problem.message}\n${script}`);
    };
    const [, data] =
      (await (await fetch(address)).text()).match(/id="data">(.*?)<\/script>/s) ?? [];
    let turn = 0;
    for (const lesson of /** @type {Playground} */ (JSON.parse(data)).lessons) {
      const played = await run(lesson.script);
      const { replay } = played;
      const kinds = /** @type {const} */ (["site", "link", "member"]);
      const parts = kinds.flatMap((kind) =>
        replay.layout[`${kind}s`].map((_, index) => ({ kind, index })),
      );
      for (let time = 300; time < replay.end; time += 2100) {
        const offered = parts.flatMap((/** @type {Part} */ part) => movesFor(replay, part, time));
        const [, ...steps] = offered[(turn += 7) % offered.length];
        const { script, line } = branch(played, time, steps);
        const after = (await run(script, "close")).replay;
        const started = after.steps.find((step) => step.line === line)?.started ?? NaN;
        assert.ok(
          after.passed && Math.abs(started - time) < 2,
          `${after.verdict} at ${started}\n${script}`,
        );
      }
    }
  },
);

test("a click during a request that is yet to fail runs at once", async (t) => {
  const page = await visit(t, `${await served(t)}#lesson=stale-reads&t=15`);
  await page.locator(".map .link").click();
  await page.locator(".link.up").waitFor();
  assert.match(await text(page, ".script-lines"), /try get colour via b1.*heal a b/s);
  assert.equal(await text(page, ".verdict"), "✓ passed");
});

test("a site that is not there yet can only be joined", async (t) => {
  const page = await visit(t, `${await served(t)}#lesson=learners&t=1`);
  await move(page, 2500, "site c");
  assert.deepEqual(await page.locator(".moves button").allInnerTexts(), [
    "Add a learner",
    "Add a voter",
  ]);
  await press(page, "Add a voter");
  await seek(page, 9000);
  assert.match(await label(page, "c1:"), /follower, voter/);
});

test("a refused step says why, and leaves no card", async (t) => {
  const page = await visit(t, await served(t));
  await move(page, 1000, "site a", "Power off");
  await move(page, 9000, "b1:", "Elect");
  await move(page, 10_000, "site b", "Add a voter");
  await seek(page, 30_000);
  const script = await text(page, ".script-lines");
  assert.match(script, /try elect b1\s+→ refused: there is no leader to hand over/);
  assert.match(script, /try add voter b2 in b\s+→ .*a1 and a2/s);
  assert.equal(await card(page, "b2").count(), 0);
});

test("a write that waited for the link says so", async (t) => {
  const page = await visit(t, await served(t));
  await move(page, 0, "a1:", "Elect");
  await move(page, 2000, "link a-b");
  await move(page, 2100, "a1:", "Write");
  await move(page, 2200, "b1:", "Write");
  await move(page, 5000, "link a-b");
  await seek(page, 20_000);
  const [near, far] = await page.locator("li", { hasText: "try put" }).allInnerTexts();
  assert.match(near, /committed\s+The answer came [\d.]+ ms later\./);
  assert.match(
    far,
    /committed\s+The answer came [\d.]+ s later, once the path between a1 and b1 had reopened/,
  );
});

test("a domain is clicked, and whatever it took down offers its repair", async (t) => {
  const page = await visit(t, await served(t, file("shared.toml", SHARED)));
  await seek(page, 1000);
  await press(page, "host hypervisor");
  assert.equal(await page.locator(".member.selected").count(), 2);
  await press(page, "Fail");
  await move(page, 3000, "a1:");
  assert.deepEqual(
    [await label(page, "site a"), await label(page, "a1:")],
    ["site a", "a1: no power, voter · term 1"],
  );
  assert.doesNotMatch(await text(page, ".moves"), /Power on/);
  await press(page, "Repair hypervisor");
  await seek(page, 8000);
  assert.doesNotMatch(await label(page, "a1:"), /no power/);

  await move(page, 8000, "link vpn");
  await move(page, 9000, "site b", "Heal all cuts");
  await seek(page, 9500);
  assert.match(await label(page, "link vpn"), /: up/);
});
