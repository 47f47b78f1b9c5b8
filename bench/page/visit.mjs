// A fresh Chromium on the playground, with the probes that the measurements read.

import { chromium } from "playwright-core";
import { findChromium, INSTALL_CHROMIUM } from "../../scripts/lib/chromium.mjs";
import { ScriptError } from "../../scripts/lib/process.mjs";

/** With no paint for this long, the page has drawn all that it is going to. */
const STILL_MS = 250;

/** Runs in the page, before its own scripts. */
function installProbes() {
  const probes = { longTasks: [], lastPaint: 0 };
  window.probes = probes;
  new PerformanceObserver((list) => {
    probes.longTasks.push(...list.getEntries().map(({ duration }) => duration));
  }).observe({ type: "longtask" });

  // A picture is whole when the task that began to paint it has ended.
  const { getContext } = HTMLCanvasElement.prototype;
  HTMLCanvasElement.prototype.getContext = function (...parameters) {
    queueMicrotask(() => {
      probes.lastPaint = performance.now();
    });
    return getContext.apply(this, parameters);
  };

  const whenShown = (isThere) =>
    new Promise((resolve) => {
      const observer = new MutationObserver(() => {
        if (!isThere()) return;
        observer.disconnect();
        requestAnimationFrame(() => resolve(performance.now()));
      });
      observer.observe(document, { childList: true, subtree: true, characterData: true });
    });
  probes.firstVerdict = whenShown(() =>
    document.querySelector("[aria-label=Verdict]")?.textContent.startsWith("Fits"),
  );
  probes.firstViews = whenShown(() => document.querySelector("main canvas"));
}

/** Calls `use` with a page at `url` in a browser that has never seen it. */
export async function visit(url, use, flags = []) {
  const executablePath = findChromium();
  if (!executablePath)
    throw new ScriptError(`The page's benchmark needs Chromium: ${INSTALL_CHROMIUM}`);
  const browser = await chromium.launch({ executablePath, args: ["--disable-quic", ...flags] });
  try {
    const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });
    page.setDefaultTimeout(30_000);
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    await page.addInitScript(installProbes);
    await page.goto(url, { waitUntil: "commit" });
    const result = await use(page);
    if (faults.length > 0) throw new ScriptError(`The page failed: ${faults[0]}`);
    return result;
  } finally {
    await browser.close();
  }
}

/** Waits until the engine is idle and nothing has been painted for a while. */
export const settle = (page, stillMs = STILL_MS) =>
  page.evaluate(async (still) => {
    const began = performance.now();
    const isBusy = () =>
      !document.querySelector("[aria-label=Verdict][aria-busy=false] ~ main[aria-busy=false]");
    while (isBusy() || performance.now() - Math.max(began, window.probes.lastPaint) < still) {
      await new Promise((resume) => setTimeout(resume, 25));
    }
  }, stillMs);

export async function fill(page, label, text) {
  const field = page.getByRole("textbox", { name: label, exact: true });
  await field.fill(text);
  await field.press("Enter");
}

export const median = (figures) => figures.toSorted((a, b) => a - b)[figures.length >> 1];
