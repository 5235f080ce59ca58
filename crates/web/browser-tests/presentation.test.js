// Long names, paper, projectors, phones and the keyboard.

import assert from "node:assert/strict";
import { test } from "node:test";

import {
  file,
  inFirefox,
  move,
  now,
  overlaps,
  press,
  quorumlab,
  replayOf,
  served,
  text,
  visit,
  written,
} from "./harness.js";

/** @type {(names: string[]) => string} */
const topology = (names) =>
  names
    .map((name, at) => `nodes."${name}".site = "${["primary", "standby", "witness"][at]}"`)
    .join("\n");
const AWS = ["12-134", "47-134", "83-134"].map((it) => `ip-10-0-${it}.eu-west-1.compute.internal`);
const CUT = "cluster 2+1\nwait 2s\ncut a b\nexpect writes commit via a within 5s\nwait 3s";

test("long names lose what they share, and stay apart", async (t) => {
  const unshared = ["one", "two", "six"].map((it) => `averylongprefix${it}andaverylongsuffix`);
  for (const names of [AWS, unshared]) {
    const script = `cluster inline\n${topology(names)}\nend\npower-off standby\nexpect leader in all within 9s`;
    const page = await visit(t, replayOf(script));
    for (const labels of [".member .name", ".owner b", ".timeline .name"]) {
      const shown = await page.locator(labels).allTextContents();
      assert.equal(new Set(shown).size, 3, labels);
      if (names === AWS) assert.deepEqual(shown, ["10-0-12-134", "10-0-47-134", "10-0-83-134"]);
    }
    assert.deepEqual(await page.locator(".site.dark text").allTextContents(), [
      "site standby",
      "no power",
    ]);
    assert.deepEqual(await overlaps(page), []);
  }
});

test("check's rows stay short with long names, and its page names --require", async (t) => {
  const args = ["check", file("aws.toml", topology(AWS)), "--seeds", "1", "--require", "site"];
  const page = await visit(t, written(0, ...args), { viewport: { width: 1366, height: 768 } });
  const row = page.getByRole("row", { name: "member 10-0-12-134" }).first();
  await row.click();
  assert.ok(((await row.boundingBox())?.height ?? Infinity) < 60);
  assert.deepEqual(await overlaps(page), []);
  assert.equal(await text(page, ".verdict"), "✓ --require site: met");
  assert.match(await text(page, "tbody"), /\teverywhere/);
  assert.match(quorumlab(...args).stdout, /voter 10-0-12-134;.*\n.*Names are shortened/s);
});

test("on a phone, a picked row and the diagram are both in view", async (t) => {
  const page = await visit(t, written(0, "check", "2+2+1", "--seeds", "1"), {
    viewport: { width: 390, height: 760 },
  });
  const row = page.getByRole("row", { name: "link b-c" }).last();
  await row.getByRole("cell").nth(1).click();
  const [above, below] = [await row.boundingBox(), await page.locator(".figure").boundingBox()];
  assert.ok(
    above &&
      below &&
      above.y >= 0 &&
      above.y + above.height <= below.y &&
      below.y + below.height <= 761,
  );
  assert.equal(await page.locator(".link.cut").count(), 1);
  await press(page, "Close");
  assert.equal(await page.locator(".link.cut").count(), 0);
});

test("on a projector, the timeline's text grows with the page", async (t) => {
  const page = await visit(t, replayOf(CUT), { viewport: { width: 2300, height: 1300 } });
  const tick = await page.locator(".timeline .tick").first().boundingBox();
  assert.ok(tick && tick.height >= 16, `${tick?.height} px`);
});

test(
  "in print nothing is cut off, and committed entries keep a mark",
  { skip: inFirefox && "Firefox cannot be shown a page as on paper" },
  async (t) => {
    const page = await visit(t, `${replayOf(CUT, 0, 3)}#t=4`, {
      viewport: { width: 1900, height: 900 },
    });
    await page.locator(".dot").first().waitFor();
    await page.evaluate(() => dispatchEvent(new Event("beforeprint")));
    await page.emulateMedia({ media: "print" });
    await page.setViewportSize({ width: 700, height: 900 });
    const rights = await page
      .locator(".tick, .dot, .result, .slot, .script-lines li")
      .evaluateAll((all) => all.map((it) => it.getBoundingClientRect().right));
    assert.ok(rights.length > 20 && Math.max(...rights) <= 700);
    assert.ok(((await page.locator(".timeline .tick").first().boundingBox())?.height ?? 0) >= 11);
    const border = await page
      .locator(".slot .committed")
      .first()
      .evaluate((it) => getComputedStyle(it).borderTopStyle);
    assert.equal(border, "solid");
  },
);

test("Space plays after a click on a button, and the keyboard reaches the script", async (t) => {
  const page = await visit(t, await served(t));
  await move(page, 2000, "a1:", "Write");
  await press(page, "Next event");
  await page.keyboard.press("Space");
  assert.equal(await text(page, ".play"), "Pause");

  await page.getByRole("button", { name: "Save" }).focus();
  for (const key of ["Tab", "Tab", "Enter"]) await page.keyboard.press(key);
  assert.deepEqual([await now(page), await text(page, ".play")], [2000, "Play"]);
});
