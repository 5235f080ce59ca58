import assert from "node:assert/strict";
import { test } from "node:test";

import { card, leaders, press, quorumlab, save, scrub, served, visit } from "./harness.js";

/** @import { Page } from "playwright-core" */

/** @type {(page: Page, step: string) => Promise<void>} */
const written = (page, step) => page.locator(".script-lines").getByText(step).waitFor();

test("cutting a link makes the majority elect, and the saved script runs", async (t) => {
  const page = await visit(t, await served(t));
  await card(page, "b1").click();
  await press(page, "Elect");
  await written(page, "try elect b1");
  await scrub(page, 5000);
  assert.deepEqual(await leaders(page), ["b1"]);

  await page.locator(".map .link").click();
  await written(page, "cut a b");
  await scrub(page, 12_000);
  assert.match((await leaders(page)).join(), /^a[12]$/);

  await save(page, "playground.scenario");
  const { status, stdout, stderr } = quorumlab("run", "playground.scenario", "--seeds", "1");
  assert.equal(status, 0, stdout + stderr);
  assert.match(stdout, /cut a b/);
});

test("a click after rewinding replaces the future, and Undo brings it back", async (t) => {
  const page = await visit(t, await served(t, "1+1+1"));
  await scrub(page, 8000);
  await page.getByRole("button", { name: "site c" }).press("Enter");
  await press(page, "Power off");
  await written(page, "power-off c");
  await page.locator(".site.dark").waitFor();

  await scrub(page, 3000);
  await press(page, "Add a learner");
  await written(page, "try add learner c2 in c");
  assert.doesNotMatch(await page.locator(".script-lines").innerText(), /power-off/);
  await scrub(page, 9000);
  assert.match((await card(page, "c2").textContent()) ?? "", /learner/);
  await card(page, "a1").click();
  await press(page, "Write");
  await page.locator(".outcome", { hasText: "committed" }).waitFor();

  await press(page, "Undo");
  await page.locator(".script-lines").getByText("try put").waitFor({ state: "detached" });
  await press(page, "Undo");
  await written(page, "power-off c");
});

test("a mistake in the script is shown in place, and can be mended", async (t) => {
  const page = await visit(t, await served(t));
  await press(page, "Edit");
  await page.getByRole("textbox", { name: "Script" }).fill("cluster 5\npower-of a1");
  await press(page, "Run");
  assert.match(await page.getByRole("alert").innerText(), /Line 2: .*did you mean `power-off`/s);
  assert.equal(await page.locator(".problem mark").innerText(), "power-of");
  await page.keyboard.type("power-off");
  await page.keyboard.press("Control+Enter");
  await card(page, "a5").waitFor();
  assert.match((await card(page, "a1").textContent()) ?? "", /no power/);
});

test("a lesson asks, shows the run, explains, and leads to the next", async (t) => {
  const page = await visit(t, await served(t, "lesson:vpn"));
  assert.equal(await page.locator("optgroup[label=Lessons] option").count(), 12);
  assert.doesNotMatch(await page.locator("body").innerText(), /only a proposal/);
  await page.locator(".choice").first().click();
  assert.equal(await page.locator(".play").innerText(), "Pause");
  await page.keyboard.press("End");
  assert.match(await page.getByRole("dialog").innerText(), /✕ You predicted.*only a proposal/s);
  await press(page, "Next lesson");
  await page.getByRole("dialog").getByText("Two members claim to lead").waitFor();
});
