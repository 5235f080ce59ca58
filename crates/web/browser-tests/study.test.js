import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { card, file, folder, label, overlaps, quorumlab, text, visit, written } from "./harness.js";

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

test("a rehearsal's diagram opens on the first members, and keeps what earlier steps broke", async (t) => {
  const steps =
    "cluster 2+1\npower-off a2\nremove a2\nadd voter a3 in a\nwait 2s\ncut a b\nwait 1s\nremove a3\n";
  const page = await visit(t, written(1, "rehearse", file("swap.scenario", steps), "--seeds", "1"));
  assert.deepEqual(
    [await label(page, "a2:"), await label(page, "a3:")],
    ["a2: voter, ", "a3: not a member, "],
  );
  await page.getByRole("row", { name: "power-off a2" }).first().click();
  assert.match(await label(page, "a2:"), /no power/);
  await page.getByRole("row", { name: "wait 1s" }).first().click();
  assert.match(await label(page, "link a-b"), /: cut/);
  assert.match(
    await text(page, ".findings"),
    /On seed 0: a3 had been connected to .* and etcd wants 5 s/,
  );
});

test("a curve stops short of the top by the runs that failed", async (t) => {
  const address = written(0, "tune", "3", "--seeds", "1", "--watch", "3s");
  const series = [
    { label: "simulator", values: [10, 20], missed: null, share: 1 },
    { label: "etcd", values: [10], missed: [3, 4], share: 0.25 },
  ];
  const sections = [{ title: "Times", blocks: [{ kind: "overlay", content: ["a step", series] }] }];
  const data = JSON.stringify({ title: "compare", facts: [], verdict: "", layout: null, sections });
  file(
    "page.html",
    readFileSync(join(folder, "page.html"), "utf8").replace(
      /(id="data">).*?(<\/script>)/s,
      `$1${data}$2`,
    ),
  );
  const page = await visit(t, address);
  const [all, some] = await page
    .locator(".curve")
    .evaluateAll((curves) =>
      curves.map((it) => /** @type {SVGPathElement} */ (it).getBBox().height),
    );
  assert.ok(Math.abs(some / all - 0.25) < 0.01);
  assert.match(await text(page, ".legend"), /etcd: .*did not hold in 3 of 4/);
});

test("layouts draws a bar for each downtime, to scale", async (t) => {
  const page = await visit(t, written(0, "layouts", "1", "3", "--seeds", "1"));
  const widths = await page
    .locator(".bar rect")
    .evaluateAll((bars) => bars.map((bar) => bar.getBoundingClientRect().width));
  assert.equal(widths.length, 2);
  // One voter is down 0.6% of the time with its site, and three only with theirs, about 0.11%.
  assert.ok(Math.abs(widths[0] / widths[1] - 5.58) < 0.1, String(widths));
});

test("a plan shows each step's cluster, and its commands", async (t) => {
  const page = await visit(t, written(0, "plan", "3", "--to", "2", "--seeds", "1"));
  await page.getByRole("row", { name: "remove a3" }).first().click();
  assert.match((await card(page, "a3").textContent()) ?? "", /not a member/);
  assert.equal(await page.locator("pre", { hasText: "member remove" }).count(), 1);
});
