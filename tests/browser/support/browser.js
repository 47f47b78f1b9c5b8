// One Chromium and one plain file server for a test file, and a fresh profile for each visit.

import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import path from "node:path";
import { chromium } from "playwright-core";
import { init } from "tilescope";
import { afterAll, afterEach, beforeAll, expect } from "vitest";
import { findChromium, INSTALL_CHROMIUM } from "../../../scripts/lib/chromium.mjs";
import { fromRoot } from "../../../scripts/lib/process.mjs";
import { Playground } from "./playground.js";

/** The site must work from any sub-path, with no special headers. */
const FOLDER = "/some/folder/";
const TYPES = {
  ".css": "text/css",
  ".html": "text/html",
  ".js": "text/javascript",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

async function serveFile(request, response) {
  const { pathname } = new URL(request.url, "http://127.0.0.1");
  const file = pathname.slice(FOLDER.length) || "index.html";
  const bytes =
    pathname.startsWith(FOLDER) &&
    (await readFile(fromRoot("www", "dist", file)).catch(() => false));
  response.writeHead(bytes ? 200 : 404, {
    "content-type": TYPES[path.extname(file)] ?? "application/octet-stream",
  });
  response.end(bytes || "");
}

/**
 * Returns `visit({ address, before, ...contextOptions })`. A test fails if its page logs an error
 * or asks another origin for anything.
 */
export function setUpBrowser() {
  const server = createServer(serveFile);
  const visits = [];
  let browser;

  beforeAll(async () => {
    const executablePath = findChromium();
    if (!executablePath) throw new Error(`Chromium is missing. Install it: ${INSTALL_CHROMIUM}`);
    await init();
    await once(server.listen(0, "127.0.0.1"), "listening");
    browser = await chromium.launch({ executablePath, args: ["--disable-quic"] });
  });

  afterEach(async () => {
    const ended = visits.splice(0);
    await Promise.all(ended.map(({ page }) => page.context().close()));
    expect(ended.flatMap(({ faults }) => faults)).toEqual([]);
  });

  afterAll(async () => {
    await browser?.close();
    server.close();
  });

  return async function visit({ address = "", before, ...options } = {}) {
    const url = new URL(address, `http://127.0.0.1:${server.address().port}${FOLDER}`);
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
