import assert from "node:assert/strict";
import { test } from "node:test";

import { now, quorumlab, replayOf, text, visit, written } from "./harness.js";

/** @type {(defect: string) => string} */
function findingOf(defect) {
  assert.equal(
    quorumlab("explore", "--set", `defect=${defect}`, "--out", "found.scenario").status,
    3,
  );
  return written(3, "run", "found.scenario");
}

test("a failing page opens with the line, the reason and the cluster on one screen", async (t) => {
  const script = "cluster 2+1\nwait 9s\npower-off a\nexpect writes commit via b within 3s\nwait 9s";
  const page = await visit(t, replayOf(script, 1), { viewport: { width: 1366, height: 768 } });
  assert.equal(await now(page), 12_000);
  assert.match(await text(page, ".failures"), /Line 4 failed.*expect writes commit.*b1/s);
  assert.match(await text(page, "[aria-current]"), /^expect writes commit/);
  assert.match(await text(page, ".answers"), /only 1 of 3 voters.*a1 and a2 have no power/);
  for (const part of [".failures", ".answers", ".map svg", ".log-table"]) {
    const box = await page.locator(part).boundingBox();
    assert.ok(box && box.y >= 0 && box.y + box.height <= 768, part);
  }
});

test("the step that was running is the one marked, with the entry that was lost", async (t) => {
  const page = await visit(t, findingOf("early-flush"));
  assert.match(await text(page, ".script-lines .failed"), /an invariant broke during this step/);
  assert.equal(await page.locator(".failed[aria-current]").count(), 1);
  assert.equal(await page.locator(".slot.marked").count(), 1);
});

test("a failure in the first instant has a timeline, and marks its member", async (t) => {
  const script =
    "cluster 3\nset defect vote-not-persisted\nset start-up 0s\npower-off all\npower-on all\nexpect lost-writes = 0";
  const page = await visit(t, replayOf(script, 3));
  await page.locator(".timeline .lane.leader").waitFor();
  assert.equal(await page.locator(".member.marked").count(), 1);
  await page.keyboard.press("Home");
  assert.deepEqual([await now(page), await page.locator(".member.marked").count()], [-1000, 0]);
});

test("a stale read is marked with the writes that it contradicts, under each invariant", async (t) => {
  const steps =
    "elect a1\nput k old via b1\ncut a b\nput k new via a1\nwait 1s\nget k via b1\nwait 2s";
  const script = `cluster 2+1\nset defect read-without-quorum\n${steps}\nexpect lost-writes = 0`;
  const page = await visit(t, replayOf(script, 3));
  const [first, second] = await page.locator(".failures li").allInnerTexts();
  assert.match(first, /linearizability broke on line 8.*"old" to k.*"new" to k.*read of k via b1/s);
  assert.match(second, /current-reads broke on line 8/);
  assert.ok((await now(page)) > 1000);
  await page.locator(".timeline .exhibit").nth(2).waitFor();
});
