import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import {
  card,
  folder,
  label,
  leaders,
  now,
  overlaps,
  replayOf,
  scrub,
  seek,
  text,
  visit,
  written,
} from "./harness.js";

/** A lesson's handout, past its question. */
const handout = (/** @type {string} */ name) => `${written(0, "run", `lesson:${name}`)}#t=0.001`;

test("in the VPN lesson the old leader steps down and its entry is discarded", async (t) => {
  const page = await visit(t, handout("vpn"));
  const log = page.locator('.log[data-member="b1"]');

  await scrub(page, 3000);
  assert.deepEqual(await leaders(page), ["b1"]);
  assert.equal(await log.locator(".doomed, .discarded").count(), 0);

  await scrub(page, 10_000);
  assert.match((await leaders(page)).join(), /^a[12]$/);
  assert.match(await log.innerText(), /knows no leader/);
  assert.equal(await page.locator(".link.cut").count(), 1);
  assert.match(await page.locator(".narration").innerText(), /stepped down/);
  const doomed = await log.locator(".doomed").first().getAttribute("title");

  await page.keyboard.press("End");
  assert.match((await card(page, "b1").textContent()) ?? "", /follower/);
  assert.equal(await log.locator(".doomed").count(), 0);
  const discarded = await log.locator(".discarded").first().getAttribute("title");
  assert.equal(discarded, doomed?.replace("later ", ""));
});

test("keys step and play, and the address brings the moment back", async (t) => {
  const page = await visit(t, handout("vpn"));
  for (let press = 0; press < 50 && !(await page.locator(".link.cut").count()); press++) {
    await page.keyboard.press("ArrowRight");
  }
  const cut = await now(page);
  assert.match(await text(page, "[aria-current]"), /^expect/);
  await page.waitForURL(new RegExp(`#t=${Math.floor(cut / 1000)}\\.`));
  const shared = await visit(t, page.url());
  assert.equal(await now(shared), cut);
  assert.equal(await shared.locator(".link.cut").count(), 1);

  await page.keyboard.press("ArrowLeft");
  assert.equal(await page.locator(".link.cut").count(), 0);
  await page.keyboard.press("Space");
  await page.locator(".link.cut").waitFor();
  await page.locator(".traffic path").first().waitFor({ state: "attached" });
  await page.keyboard.press("Space");
  assert.ok((await now(page)) >= cut);
  assert.equal(await page.locator(".play").innerText(), "Play");
});

test("of many seeds it replays the first that fails, and plots them all", async (t) => {
  const script = "cluster 2+1\nelect b1\ncut a b\nexpect steps-down b1 within 1.7s\n";
  const page = await visit(t, replayOf(script, 1, 12));
  const [, failed] = (await page.locator(".verdict").innerText()).match(/on (\d+) of 12/) ?? [];
  await page.locator(".dot").first().waitFor();
  assert.equal(await page.locator(".dot").count(), 12 - Number(failed));
  assert.equal(await page.locator(".timeline .result.bad").count(), 1);
});

test("names and narration are text", async (t) => {
  const markup = "</script><img src=x onerror=alert(1)><!--";
  const script = `cluster 1\nsay "${markup}"\nput "<b>" "<i>" via a1\nget "<b>" via a1\nexpect value "<i>"`;
  const page = await visit(t, replayOf(script));
  assert.equal(await page.locator(".narration").innerText(), markup);
  assert.equal(await page.locator("img, .script i, .script b").count(), 0);
});

test("no text overlaps, for 3 and 9 members on a laptop and a phone", async (t) => {
  for (const cluster of ["2+1", "3+3+3", "9"]) {
    const steps = "wait 2s\nisolate leader\nwait 6s\nheal\nexpect converged within 10s";
    const address = replayOf(`cluster ${cluster}\n${steps}`);
    for (const width of [1366, 375]) {
      const page = await visit(t, `${address}#t=7`, { viewport: { width, height: 768 } });
      assert.deepEqual(await overlaps(page), [], `${cluster} at ${width}`);
    }
  }
});

test("ten minutes of five members make a page under 5 MB, with every message", async (t) => {
  const page = await visit(t, replayOf("cluster 2+2+1\nwait 10m\nexpect lost-writes = 0"));
  assert.ok(statSync(join(folder, "page.html")).size < 5e6);
  assert.doesNotMatch(await page.locator(".facts").innerText(), /messages drawn/);
  await scrub(page, 590_000);
  assert.equal((await leaders(page)).length, 1);
});

test("a lesson's handout asks first, and nothing on it gives the answer away", async (t) => {
  const page = await visit(t, written(0, "run", "lesson:vpn"));
  assert.doesNotMatch(await text(page, "body"), /\[x\]|only a proposal/);
  await page.locator(".choice").last().click();
  await page.keyboard.press("End");
  assert.match(await text(page, "dialog"), /✓ You predicted it.*only a proposal/s);
});

test("a member, an entry and a write each say why, as of the moment shown", async (t) => {
  const page = await visit(t, handout("vpn"));
  await seek(page, 6500);
  assert.match(await text(page, ".answers"), /b1 leads term 1, but can commit nothing new/);
  await page.locator('.log[data-member="b1"] .doomed').first().click();
  assert.match(await text(page, ".answers"), /b1 holds this entry, but only 1 of 3 voters has it/);
  await seek(page, 12_000);
  assert.match(await text(page, ".answers"), /it can never commit/);

  await seek(page, 6500);
  await card(page, "b1").click();
  assert.match(await text(page, ".answers"), /b1 won term 1.*a1 and a2 are cut off from b1/s);
  await page.getByRole("button", { name: "Follow it" }).click();
  await page.keyboard.press("End");
  assert.match(await text(page, ".answers"), /\(unknown\).*b1 dropped the last copy/);
});

test("probes that commit after their line has held are explained", async (t) => {
  const script = "cluster 2+1\nelect a1\ncut a b\nexpect writes fail via b for 2s\nheal\nwait 6s";
  const page = await visit(t, replayOf(script));
  assert.doesNotMatch(await text(page, "main"), /probes/);
  await page.keyboard.press("End");
  for (const place of [".answers", ".script-lines"])
    assert.match(await text(page, place), /probes of line 4 had no answer.*once the path/);
});

test("the map shows who is a member and who counts", async (t) => {
  const page = await visit(t, handout("remove-before-add"));
  await seek(page, 5000);
  assert.deepEqual(
    [await label(page, "a3:"), await label(page, "a4:")],
    ["a3: no power, voter · term 2", "a4: not started, not a member"],
  );
  await seek(page, 9000);
  assert.deepEqual(
    [await label(page, "a3:"), await label(page, "a4:")],
    ["a3: no power, not a member", "a4: not started, voter"],
  );
  assert.match(await text(page, "p.membership"), /2 of 3 \(a1, a2 and a4\)/);
});
