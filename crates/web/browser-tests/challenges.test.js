import assert from "node:assert/strict";
import { test } from "node:test";

import { drawn, file, label, move, press, seek, served, text, visit } from "./harness.js";

/** @import { Page } from "playwright-core" */

/** @type {Record<string, (page: Page) => Promise<void>>} */
const BY_CLICKS = {
  async "stop-writes"(page) {
    await move(page, 1000, "site a", "Power off");
    await move(page, 2000, "site b", "Power off");
    assert.match(await text(page, ".ruling"), /Not yet.*took 2 moves/);
    await press(page, "Start over");
    await press(page, "carrier duct");
    await press(page, "Fail");
  },
  async "two-claims"(page) {
    await move(page, 3000, "b1:", "Freeze");
    await move(page, 8000, "link a-b");
    await move(page, 9000, "b1:", "Thaw");
  },
  async "lose-a-write"(page) {
    await move(page, 3000, "a3:", "Isolate");
    await move(page, 6000, "a1:", "Wipe its disk");
    await move(page, 6100, "a2:", "Wipe its disk");
  },
  async "place-five"(page) {
    await move(page, 0, "a3:", "Delete");
    assert.match(await text(page, ".ruling"), /4 voters, and must have 5/);
    await press(page, "Add a site");
  },
  async "replace-a-voter"(page) {
    await move(page, 0, "site a", "Add a voter");
    await move(page, 15_000, "a3:", "Remove");
    assert.match(await text(page, ".ruling"), /Not yet.*write-gap/);
    await move(page, 0, "a3:", "Remove");
    await move(page, 6000, "site a", "Add a voter");
  },
  async "two-histories"(page) {
    await move(page, 3000, "link a-b");
    await move(page, 5000, "b1:", "Force a new cluster");
  },
};

test("each challenge is solved by clicks, and not before", async (t) => {
  const page = await visit(t, await served(t));
  assert.equal(
    await page.locator("optgroup[label=Challenges] option").count(),
    Object.keys(BY_CLICKS).length,
  );
  for (const [name, solve] of Object.entries(BY_CLICKS)) {
    await page.getByLabel("Lesson").selectOption(`challenge=${name}`);
    await drawn(page);
    assert.match(await text(page, ".ruling"), /^Not yet/, name);
    await solve(page);
    assert.match(await text(page, ".ruling"), /^✓ Solved/, name);
  }
});

test("a teacher's challenge has its hint and its solution, and its words stay text", async (t) => {
  const markup = "<img src=x>";
  const head = `# ${markup}\n# Challenge: ${markup}\n# Hint: ${markup} a\n`;
  const body = "cluster 2+1\n# Solution:\npower-off a\n# Goal:\nexpect writes fail via b for 2s\n";
  const page = await visit(t, await served(t, file("My task.scenario", head + body)));
  assert.equal(await text(page, "h1, .task"), `${markup}\n${markup}`);
  await page.getByText("Hint").click();
  await press(page, "Show a solution");
  assert.match(await text(page, ".challenge"), /<img src=x> a.*✓ Solved/s);
  assert.equal(await page.locator("img").count(), 0);
});

test("a layout is built by clicks, and then played", async (t) => {
  const page = await visit(t, await served(t, "1+1"));
  await press(page, "Build the layout");
  await press(page, "Add a site");
  await move(page, 0, "site a", "Add a voter");
  assert.match(await text(page, ".script-lines"), /cluster 2\+1\+1/);
  await move(page, 0, "link a-c", "Delete");
  await move(page, 0, "link a-b", "80 ms");
  await press(page, "New vpn");
  await move(page, 0, "a1:", "New host");
  await move(page, 0, "a2:", "Share host-1");
  assert.equal(await label(page, "link a-b"), "link a-b: up, 80 ms, through vpn-1");
  await move(page, 0, "site c", "Link to a");
  assert.equal(await page.locator(".link").count(), 3);

  await press(page, "Build the layout");
  await move(page, 1000, "frame of host-1", "Fail");
  await seek(page, 9000);
  assert.match(await text(page, ".answers"), /only 2 of 4 voters.*a1 and a2 have no power/);
});
