// Opens reports in headless Chromium and uses them. The `report` tests of the `mpirage` crate write
// the two pages and run this: node browser.js STRAGGLER.html LARGE.html

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { LAYOUT } from "../view.js";

/** @import {Page} from "playwright-core" */

const browser = await chromium.launch({
  executablePath: execSync("command -v chromium", { encoding: "utf8" }).trim(),
  args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"],
});

/** Fails on any console message, script error or request.
 * @param {string} file @param {(page: Page) => Promise<void>} use */
async function visit(file, use) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 1100 } });
  const address = pathToFileURL(file).href;
  /** @type {string[]} */
  const faults = [];
  page.on("console", (message) => faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => request.url() === address || faults.push(request.url()));
  await page.goto(address);
  await use(page).finally(() => assert.deepEqual(faults, []));
  await page.close();
}

/** @param {Page} page @param {string} selector @param {RegExp | string} hasText */
const shows = (page, selector, hasText) => page.locator(selector, { hasText }).first().waitFor();

/** Points at the timeline's rows, by shares of their width and height.
 * @param {Page} page @param {number} across @param {number} down */
async function point(page, across, down) {
  const box = await page.locator("#timeline").boundingBox();
  assert(box);
  await page.mouse.move(
    box.x + LAYOUT.left + across * (box.width - LAYOUT.left),
    box.y + LAYOUT.top + down * (box.height - LAYOUT.top),
  );
}

/** Ranks 0, 1 and 3 compute for 1 s and rank 2 for 3 s; then rank 2 sends 0 a second's worth.
 * @param {Page} page */
async function useSmallReport(page) {
  await shows(page, "h1", "<b>&amp;: simulated time 4 s");
  await shows(page, "#ranks td", "</script><img src=x>2");
  await shows(page, "#view", "Showing 4 s from 0, ranks 0 to 3.");
  await point(page, 0.5, 0.1);
  await shows(page, "#tip", /Rank 0: waiting for a late sender.*2 s, from 1.*until rank 2/s);
  await point(page, 0.875, 0.375);
  await shows(page, "#tip", /Message from rank 2 to rank 0.*1 GB, tag 7/s);
  await point(page, 0.3, 0.625);
  await shows(page, "#tip", /Critical path, on rank 2.*compute 3 s/s);

  await page.click("#zoom-in");
  await shows(page, "#view", "Showing 2 s from 1.00 s");
  await page.click("#zoom-reset");
  await point(page, 0.5, 0.01);
  await page.mouse.down();
  await point(page, 0.75, 0.49);
  await page.mouse.up();
  await shows(page, "#view", /Showing 1 s from 2.00 s, ranks 0 to 1\./);
  await page.mouse.wheel(0, -250);
  await shows(page, "#view", "Showing 500 ms");
  await page.keyboard.press("Escape");
  await shows(page, "#view", "Showing 4 s from 0");

  const ranks = () => page.locator("#ranks td:first-child").allTextContents();
  await page.click("#ranks button:text-is('Compute')");
  assert.deepEqual(await ranks(), ["2", "0", "1", "3"]);
  await page.click("#ranks button:text-is('Compute')");
  assert.deepEqual(await ranks(), ["0", "1", "3", "2"]);
  await page.locator("#matrix").hover({ position: { x: 100, y: 320 } });
  await shows(page, "#tip", /From rank 2 to rank 0.*1 GB in 1 message/s);
}

/** Of 4,096 ranks, rank 1000 computes three times as long as the others. @param {Page} page */
async function useLargeReport(page) {
  await shows(page, "#aggregation", /This run is aggregated.*mean of 8 ranks/);
  await shows(page, "#view", "Showing");
  await point(page, 0.01, 0.9);
  await shows(page, "#tip", /Mean of ranks 36\d\d to.*100% compute/s);
  await page.click("#causes button.link >> nth=0");
  await shows(page, "#view", /Showing 6 ms from .*, ranks 992 to 1007\./);
  await point(page, 0.45, 5.2 / 16);
  await shows(page, "#tip", /Rank 997: waiting in a collective.*until rank 1000/s);
}

try {
  await visit(process.argv[2], useSmallReport);
  await visit(process.argv[3], useLargeReport);
} finally {
  await browser.close();
}
