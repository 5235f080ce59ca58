import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { card, folder, overlaps, quorumlab, visit, written } from "./harness.js";

const SHARED_HOST = `
nodes.cp1 = { site = "office", domains = ["esx1"] }
nodes.cp2 = { site = "office", domains = ["esx1"] }
nodes.cp3 = { site = "colo" }
domains.esx1.kind = "host"
`;

test("picking a failure of check shows what it takes down", async (t) => {
  writeFileSync(join(folder, "sites.toml"), SHARED_HOST);
  const page = await visit(t, written(0, "check", "sites.toml", "--seeds", "2"));
  assert.match((await card(page, "cp1").textContent()) ?? "", /esx1/);

  await page.getByRole("row", { name: "host esx1" }).first().click();
  assert.deepEqual(await page.locator(".member.down .name").allTextContents(), ["cp1", "cp2"]);
  assert.match((await card(page, "cp3").textContent()) ?? "", /no writes/);

  await page.getByRole("row", { name: "link colo-office" }).first().click();
  assert.equal(await page.locator(".link.cut").count(), 1);
  assert.deepEqual(await page.locator(".member.writable .name").allTextContents(), ["cp1", "cp2"]);
  assert.deepEqual(await overlaps(page), []);
});

test("picking a fatal failure of a rehearsal shows it on that step's membership", async (t) => {
  writeFileSync(join(folder, "shrink.scenario"), "cluster 3\nremove a3\n");
  const page = await visit(t, written(0, "rehearse", "shrink.scenario", "--seeds", "1"));
  await page.getByRole("row", { name: "member a1" }).click();
  assert.match((await card(page, "a3").textContent()) ?? "", /not a member/);
  assert.deepEqual(await page.locator(".member.down .name").allTextContents(), ["a1"]);
});

test("tune plots each seed's failover for every candidate", async (t) => {
  const page = await visit(t, written(0, "tune", "3", "--seeds", "2", "--watch", "3s"));
  await page.locator(".dot").first().waitFor();
  assert.equal(await page.locator(".dot").count(), 2 * (await page.locator("tbody tr").count()));
  assert.equal(await page.getByRole("row", { name: "recommended" }).count(), 1);
});

test("a page says every word that the terminal does, and a name stays text", async (t) => {
  const name = "<img src=x>";
  writeFileSync(join(folder, "odd.toml"), SHARED_HOST.replaceAll("colo", name));
  writeFileSync(
    join(folder, "odd.scenario"),
    `cluster odd.toml\npower-off office\nexpect writes commit via "${name}" within 3s\n`,
  );
  for (const args of [
    ["check", "odd.toml", "--require", "site", "--seeds", "1"],
    ["rehearse", "odd.scenario", "--seeds", "1"],
  ]) {
    const page = await visit(t, written(1, ...args));
    const shown = await page.locator("body").innerText();
    const words = quorumlab(...args).stdout.match(/[a-z][\w-]*/gi) ?? [];
    assert.ok(words.length > 100 && shown.includes(name));
    assert.deepEqual(
      words.filter((word) => !shown.includes(word)),
      [],
    );
    assert.equal(await page.locator("img").count(), 0);
  }
});
