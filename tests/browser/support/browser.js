// One Chromium and one plain file server for a test file, and empty storage for each visit.

import { chromium } from "playwright-core";
import { init } from "tilescope";
import { afterAll, afterEach, beforeAll, expect } from "vitest";
import { findChromium, INSTALL_CHROMIUM } from "../../../scripts/lib/chromium.mjs";
import { serveSite } from "../../../scripts/lib/site-server.mjs";
import { Playground } from "./playground.js";

const VIEWPORT = { width: 1280, height: 720 };

/** Leaves a tab as a new profile would have it, but for its cache. */
async function wipe(page, origin) {
  for (const event of ["pageerror", "console"]) page.removeAllListeners(event);
  page.context().removeAllListeners("request");
  await page.mouse.move(0, 0);
  await page.goto("about:blank");
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Storage.clearDataForOrigin", { origin, storageTypes: "indexeddb" });
  await devtools.detach();
}

/**
 * Returns `visit({ address, beside, before, viewport, colorScheme })`. A visit has a profile with
 * empty storage, or with `beside` another tab of that visit's. `before` is given the profile's
 * context ahead of the page's load. A test fails if its page logs an error or asks another origin
 * for anything.
 */
export function setUpBrowser() {
  const visits = [];
  /** Making a profile costs more than most tests do, so their tabs are used again. */
  const spareTabs = [];
  let site;
  let browser;

  beforeAll(async () => {
    const executablePath = findChromium();
    if (!executablePath) throw new Error(`Chromium is missing. Install it: ${INSTALL_CHROMIUM}`);
    site = await serveSite({ headers: { "cache-control": "max-age=3600" } });
    // Without a GPU, Chromium would draw through a slow imitation of one.
    const args = ["--disable-quic", "--disable-gpu"];
    [browser] = await Promise.all([chromium.launch({ executablePath, args }), init()]);
  });

  afterEach(async ({ task }) => {
    const ended = visits.splice(0).reverse();
    const faults = ended.flatMap(({ playground }) => playground.faults);
    for (const { playground, origin, before, beside } of ended) {
      const { page } = playground;
      if (beside) await page.close();
      else if (before || task.result?.state === "fail") await page.context().close();
      else await wipe(page, origin).then(() => spareTabs.push(page));
    }
    expect(faults).toEqual([]);
  });

  afterAll(async () => {
    await browser?.close();
    site?.close();
  });

  async function tabFor({ beside, before }) {
    if (beside) return beside.page.context().newPage();
    return (!before && spareTabs.pop()) || (await browser.newContext()).newPage();
  }

  return async function visit(options = {}) {
    const { address = "", before, viewport = VIEWPORT, colorScheme = "light" } = options;
    const { href, origin } = new URL(address, site.url);
    const page = await tabFor(options);
    const playground = new Playground(page);
    const report = (fault) => playground.faults.push(fault);
    visits.push({ ...options, playground, origin });
    page.on("pageerror", (error) => report(error.stack));
    page.on("console", (message) => message.type() === "error" && report(message.text()));
    page.context().on("request", (request) => {
      if (new URL(request.url()).origin !== origin) report(`asked for ${request.url()}`);
    });
    await Promise.all([page.setViewportSize(viewport), page.emulateMedia({ colorScheme })]);
    await before?.(page.context());
    await page.goto(href);
    if (!before) await playground.settled();
    return playground;
  };
}
