// Measures a click in the playground, and the size and scrubbing of a long replay.

import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { drawn, folder, press, scrub, served, visit, written } from "./harness.js";

/** @param {number[]} times */
function spread(times) {
  const sorted = times.toSorted((a, b) => a - b).map((ms) => ms.toFixed(1));
  return `median ${sorted[sorted.length >> 1]} ms, ${sorted[0]} to ${sorted.at(-1)} ms`;
}

for (const [cluster, writes] of [
  ["2+1", "2/s"],
  ["2+1", "10/s"],
  ["2+2+1", "2/s"],
  ["2+2+1", "10/s"],
]) {
  test(`from a click to the next frame, in a minute of ${cluster} at ${writes}`, async (t) => {
    const page = await visit(t, await served(t, cluster, "--set", `writes=${writes}`));
    const times = [];
    for (let round = 0; round < 9; round++) {
      await scrub(page, 29_950);
      const time = await page.evaluate(async () => {
        const start = performance.now();
        const shown = new Promise((resolve) => {
          const script = /** @type {Element} */ (document.querySelector(".script-lines"));
          new MutationObserver(resolve).observe(script, { childList: true });
        });
        document.querySelector(".map .link")?.dispatchEvent(new PointerEvent("pointerup"));
        await shown;
        await new Promise(requestAnimationFrame);
        return performance.now() - start;
      });
      times.push(time);
      await press(page, "Undo");
      await page.locator(".script-lines", { hasText: /cut|fail/ }).waitFor({ state: "detached" });
      await drawn(page);
    }
    t.diagnostic(spread(times));
  });
}

test("ten minutes of 2+2+1", async (t) => {
  const script =
    "cluster 2+2+1\nwait 5m\ncut a b,c\nwait 1m\nheal\nwait 4m\nexpect lost-writes = 0";
  writeFileSync(join(folder, "long.scenario"), script);
  const page = await visit(t, written(0, "run", "long.scenario", "--seeds", "1"));
  const times = await page.getByRole("slider").evaluate(async (element) => {
    const slider = /** @type {HTMLInputElement} */ (element);
    const times = [];
    for (let ms = 0; ms < 600_000; ms += 6000) {
      await new Promise(requestAnimationFrame);
      const start = performance.now();
      slider.valueAsNumber = ms;
      slider.dispatchEvent(new Event("input"));
      document.body.getBoundingClientRect();
      times.push(performance.now() - start);
    }
    return times;
  });
  t.diagnostic(`${(statSync(join(folder, "page.html")).size / 1e6).toFixed(2)} MB`);
  t.diagnostic(`script and layout for one scrub: ${spread(times)}`);
});
