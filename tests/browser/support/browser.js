// One Chromium and one plain file server for a test file, and a fresh profile for each visit.

import { chromium } from "playwright-core";
import { init } from "tilescope";
import { afterAll, afterEach, beforeAll, expect } from "vitest";
import { findChromium, INSTALL_CHROMIUM } from "../../../scripts/lib/chromium.mjs";
import { serveSite } from "../../../scripts/lib/site-server.mjs";
import { Playground } from "./playground.js";

/**
 * Returns `visit({ address, before, ...contextOptions })`. A test fails if its page logs an error
 * or asks another origin for anything.
 */
export function setUpBrowser() {
  const visits = [];
  let site;
  let browser;

  beforeAll(async () => {
    const executablePath = findChromium();
    if (!executablePath) throw new Error(`Chromium is missing. Install it: ${INSTALL_CHROMIUM}`);
    await init();
    site = await serveSite();
    browser = await chromium.launch({ executablePath, args: ["--disable-quic"] });
  });

  afterEach(async () => {
    const ended = visits.splice(0);
    await Promise.all(ended.map(({ page }) => page.context().close()));
    expect(ended.flatMap(({ faults }) => faults)).toEqual([]);
  });

  afterAll(async () => {
    await browser?.close();
    site?.close();
  });

  return async function visit({ address = "", before, ...options } = {}) {
    const url = new URL(address, site.url);
    const context = await browser.newContext({
      viewport: { width: 1280, height: 720 },
      ...options,
    });
    const playground = new Playground(await context.newPage());
    const { page, faults } = playground;
    visits.push(playground);
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    context.on("request", (request) => {
      if (new URL(request.url()).origin !== url.origin) faults.push(`asked for ${request.url()}`);
    });
    await before?.(context);
    await page.goto(url.href);
    if (!before) await playground.settled();
    return playground;
  };
}
