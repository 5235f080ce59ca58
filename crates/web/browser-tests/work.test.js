// Work is never lost.

import assert from "node:assert/strict";
import { test } from "node:test";
import { deflateSync } from "node:zlib";

import { drawn, move, now, press, quorumlab, save, seek, served, text, visit } from "./harness.js";

/** @import { Page } from "playwright-core" */

/** @type {(page: Page, step: string, state?: "detached") => Promise<void>} */
const line = (page, step, state) =>
  page.locator(".script-lines").getByText(step).waitFor({ state });

/** @param {Page} page */
const editor = (page) => page.getByRole("textbox", { name: "Script" });

/** @param {Page} page */
async function reload(page) {
  await page.reload();
  await drawn(page);
}

test("the script, the seed and the moment outlive a reload, a lesson, Back and a link", async (t) => {
  const page = await visit(t, await served(t));
  await page.getByLabel("Seed").selectText();
  await page.keyboard.type("7");
  await page.keyboard.press("Enter");
  await line(page, "set seed 7");
  await move(page, 2000, "link a-b");
  await move(page, 5000, "a1:", "Freeze");
  await seek(page, 9000);
  await page.waitForURL(/t=9(&|$)/);
  const script = await text(page, ".script-lines");

  await reload(page);
  assert.deepEqual([await text(page, ".script-lines"), await now(page)], [script, 9000]);
  const elsewhere = await visit(t, (await served(t, "5")) + new URL(page.url()).hash);
  assert.equal(await text(elsewhere, ".script-lines"), script);

  await page.getByLabel("Lesson").selectOption("lesson=vpn");
  await page.locator(".choice").first().click();
  await page.getByLabel("Lesson").selectOption({ index: 0 });
  await line(page, "freeze a1");
  await page.goBack();
  await line(page, "try put order 42");
  await page.goBack();
  await line(page, "freeze a1");
  await press(page, "Undo");
  await line(page, "freeze a1", "detached");
  await line(page, "cut a b");
});

test("a saved file carries its seed", async (t) => {
  const page = await visit(t, `${await served(t)}#lesson=vpn&seed=11&t=1`);
  assert.match(await save(page, "vpn.scenario"), /^set seed 11$/m);
  assert.match(quorumlab("run", "vpn.scenario").stdout, /^PASS .*\(seed 11\)/);
});

test("text in the editor is dropped only by Cancel", async (t) => {
  const page = await visit(t, await served(t));
  await move(page, 2000, "link a-b");
  await press(page, "Edit");
  await editor(page).fill("cluster 5 # mine");
  assert.equal(await page.getByRole("button", { name: "Undo" }).count(), 0);
  await move(page, 1000, "link a-b");
  assert.match(await text(page, ".notice"), /Run or cancel/);
  await page.waitForFunction(() => new URLSearchParams(location.hash.slice(1)).get("t") === "1");
  await reload(page);
  assert.equal(await editor(page).inputValue(), "cluster 5 # mine");
  await press(page, "Cancel");
  await reload(page);
  await line(page, "cut a b");
});

test("a prediction outlives a reload and a click, and answers no other question", async (t) => {
  const page = await visit(t, await served(t, "lesson:vpn"));
  await page.locator(".choice").first().click();
  await reload(page);
  assert.match(await text(page, ".prediction"), /It commits, because/);
  await move(page, 3000, "a1:", "Freeze");
  await press(page, "Explain");
  assert.match(await text(page, "dialog"), /✕ You predicted: It commits, because/);

  await page.evaluate(
    () => (location.hash = location.hash.replace("lesson=vpn", "lesson=learners")),
  );
  await line(page, "add learner c1");
  await press(page, "Explain");
  assert.doesNotMatch(await text(page, "body"), /You predicted/);
});

test("a damaged or oversized address gives a message and an empty playground", async (t) => {
  /** @param {string} script */
  const word = (script) => deflateSync(`\n${script}`).toString("base64url");
  const address = await served(t);
  const page = await visit(t, `${address}#script=${word("cluster 5\nwait 9s")}`);
  await line(page, "cluster 5");
  for (const [fields, cause] of [
    [`script=${word("cluster 5\nwait 9s").slice(0, -3)}`, "damaged, or was cut short"],
    ["script=%%%", "damaged"],
    [`script=${word("#".repeat(3e7))}`, "too long"],
    [`script=${"A".repeat(200_000)}`, "too long"],
    ["lesson=<img src=x>", "a lesson that this playground does not have"],
    ["seed=18446744073709551616", "seed"],
    ["t=soon", "time"],
  ]) {
    await page.evaluate((fields) => (location.hash = fields), fields);
    await page.locator(".notice", { hasText: cause }).waitFor();
    await line(page, "cluster 2+1");
    await page.waitForURL(/seed=0&t=0&script=/);
    await page.goBack();
    await line(page, "cluster 5");
  }
  await page.evaluate((word) => (location.hash = `script=${word}`), word("cluster 3\ncutt a1 a2"));
  await page.locator(".problem", { hasText: "Line 2" }).waitFor();
  assert.equal(await editor(page).inputValue(), "cluster 3\ncutt a1 a2");
});
