// Starts the binary and a browser, and fails any test whose page logs an error or leaves loopback.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { setTimeout } from "node:timers/promises";
import { pathToFileURL } from "node:url";

import { chromium, firefox } from "playwright-core";

/** @import { TestContext } from "node:test" */
/** @import { BrowserContextOptions, Page } from "playwright-core" */

const binary = resolve(process.env.QUORUMLAB ?? "../../target/debug/quorumlab");
export const folder = mkdtempSync(join(tmpdir(), "quorumlab-"));
export const inFirefox = process.env.BROWSER === "firefox";
const browser = await (inFirefox
  ? firefox.launch({
      channel: "moz-firefox",
      executablePath: process.env.FIREFOX ?? "/usr/bin/firefox-esr",
      downloadsPath: folder,
    })
  : chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" }));
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

/** @param {string[]} args */
export function quorumlab(...args) {
  return spawnSync(binary, args, { cwd: folder, encoding: "utf8" });
}

/**
 * Runs a command with `--html`, and gives the page's address.
 * @param {number} exit
 * @param {string[]} args
 */
export function written(exit, ...args) {
  const { status, stderr, stdout } = quorumlab(...args, "--html", "page.html");
  assert.equal(status, exit, stdout + stderr);
  return pathToFileURL(join(folder, "page.html")).href;
}

/** @type {(name: string, text: string) => string} */
export function file(name, text) {
  writeFileSync(join(folder, name), text);
  return name;
}

/** @type {(script: string, exit?: number, seeds?: number) => string} */
export const replayOf = (script, exit = 0, seeds = 1) =>
  written(exit, "run", file("test.scenario", script), "--seeds", String(seeds));

/**
 * Starts `quorumlab play` for the length of a test, and gives its address.
 * @param {TestContext} test
 * @param {string[]} args
 */
export async function served(test, ...args) {
  const server = spawn(binary, ["play", ...args], { cwd: folder });
  test.after(() => server.kill());
  const lines = createInterface(server.stdout);
  const [line] = await Promise.race([once(lines, "line"), once(lines, "close")]);
  assert.match(line, /^Open http:\/\/127\.0\.0\.1:\d+\//);
  return line.slice("Open ".length);
}

/**
 * @param {TestContext} test
 * @param {string} address
 * @param {BrowserContextOptions} [options]
 */
export async function visit(test, address, options) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, ...options });
  /** @type {string[]} */
  const faults = [];
  page.on("pageerror", (error) => faults.push(String(error)));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  const own = address.split("#")[0];
  page.on("request", (request) => {
    const url = request.url();
    if (!url.startsWith(own) && !/^(data|blob):/.test(url)) faults.push(`requested ${url}`);
  });
  test.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  page.setDefaultTimeout(20_000);
  await page.goto(address);
  await drawn(page);
  return page;
}

/**
 * Waits until the simulator has answered, and the page has drawn what it said.
 * @param {Page} page
 */
export async function drawn(page) {
  await page.locator("body:not([aria-busy=true]) .panel svg").first().waitFor();
}

/** @type {(page: Page, name: string) => Promise<void>} */
export async function press(page, name) {
  await page.getByRole("button", { name, exact: true }).click();
  await drawn(page);
}

/**
 * Presses Save, and gives the text of the file, which is left in the folder.
 * @type {(page: Page, name: string) => Promise<string>}
 */
export async function save(page, name) {
  const path = join(folder, name);
  // Firefox tells of no download, and puts the file there by itself.
  page.on("download", (download) => download.saveAs(join(folder, download.suggestedFilename())));
  await press(page, "Save");
  for (let tries = 0; tries < 200 && !(existsSync(path) && readFileSync(path).length); tries++)
    await setTimeout(100);
  return readFileSync(path, "utf8");
}

/**
 * Pauses at that moment, and clicks a part of the map and then a button under it.
 * @param {Page} page
 * @param {number} ms
 * @param {string} part The start of its label, such as `site a` or `b1:`.
 * @param {string} [button]
 */
export async function move(page, ms, part, button) {
  await seek(page, ms);
  await page.locator(`.map [aria-label^="${part}"]`).press("Enter");
  await (button ? press(page, button) : drawn(page));
}

/** @type {(page: Page, ms: number) => Promise<void>} */
export function seek(page, ms) {
  return page.locator("input[type=range]").evaluate((element, ms) => {
    /** @type {HTMLInputElement} */ (element).valueAsNumber = ms;
    element.dispatchEvent(new Event("input"));
  }, ms);
}

/** @type {(page: Page, selector: string) => Promise<string>} */
export const text = async (page, selector) =>
  (await page.locator(selector).allInnerTexts()).join("\n");

/** @type {(page: Page, part: string) => Promise<string>} */
export const label = async (page, part) =>
  (await page.locator(`.map [aria-label^="${part}"]`).getAttribute("aria-label")) ?? "";

/**
 * Drags the playhead with the mouse.
 * @param {Page} page
 * @param {number} ms
 */
export async function scrub(page, ms) {
  const slider = page.getByRole("slider");
  await slider.scrollIntoViewIfNeeded();
  const [box, end] = [await slider.boundingBox(), Number(await slider.getAttribute("max"))];
  assert.ok(box);
  await page.mouse.move(box.x + box.width / 2, box.y + box.height / 2);
  await page.mouse.down();
  await page.mouse.move(box.x + (box.width * ms) / end, box.y + box.height / 2, { steps: 3 });
  await page.mouse.up();
}

/**
 * What the map says of a member.
 * @param {Page} page
 * @param {string} name
 */
export function card(page, name) {
  return page.locator(`.map .member[aria-label^="${name}:"]`);
}

/** @param {Page} page */
export function leaders(page) {
  return page.locator(".map .member.leader .name").allTextContents();
}

/** @param {Page} page */
export async function now(page) {
  return Number(await page.getByRole("slider").inputValue());
}

/**
 * Texts of the map or the timeline that run into each other, and whether the page is too wide.
 * @param {Page} page
 */
export function overlaps(page) {
  return page.evaluate(() => {
    const texts = [...document.querySelectorAll("svg text, .caption, .notes li")].filter(
      (text) => text.textContent,
    );
    const boxes = texts.map((text) => text.getBoundingClientRect());
    const found = boxes.flatMap((a, first) =>
      boxes.flatMap((b, second) => {
        const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
        const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
        const pair = `${texts[first].textContent} | ${texts[second].textContent}`;
        return first < second && across > 1 && down > 1 ? [pair] : [];
      }),
    );
    const { scrollWidth, clientWidth } = document.documentElement;
    return scrollWidth > clientWidth ? [...found, "the page scrolls sideways"] : found;
  });
}
