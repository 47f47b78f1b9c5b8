// npm test [-- SUITE…]

import { spawn } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { findChromedriver, findChromium, INSTALL_CHROMIUM } from "./lib/chromium.mjs";
import { ensurePackages } from "./lib/packages.mjs";
import { main, readJson, root, run, runNode, runPackage, ScriptError } from "./lib/process.mjs";
import { hasPython, INSTALL_PYTHON, installPopxl, pythonWith } from "./lib/python.mjs";
import {
  ensureRust,
  ensureWasmBindgen,
  ensureWasmPack,
  UNOPTIMISED,
  wasmEnv,
} from "./lib/rust.mjs";
import { hasSharedData, SHARED_DATA } from "./lib/shared-data.mjs";
import { once, runSteps, Skip } from "./lib/steps.mjs";

const scratch = mkdtempSync(path.join(tmpdir(), "tilescope-test-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

/** Builds as `npm start` does, which must end with the playground at the address that it prints. */
const built = once(async () => {
  const args = ["scripts/start.mjs", "--port", "0"];
  const server = spawn(process.execPath, args, { cwd: root, stdio: ["ignore", "pipe", "inherit"] });
  try {
    for await (const line of createInterface(server.stdout)) {
      const [url] = line.match(/http:\S+/) ?? [];
      if (url && (await (await fetch(url)).text()).includes("Tilescope")) return;
      if (url) break;
    }
    throw new ScriptError("npm start did not serve the playground.");
  } finally {
    server.kill();
  }
});
const wasmTools = once(async () => {
  await ensureWasmBindgen();
  await ensureWasmPack();
});

/** A runner that finds no test for its host still exits with 0, so the count is checked. */
function describeCount(passed) {
  if (passed === 0) throw new ScriptError("No test ran.");
  return `${passed} tests`;
}

async function rustTests(command, args, env) {
  const output = await run(command, args, { env, keepOutput: true });
  const results = [...output.matchAll(/^test result: \S+ (\d+) passed/gm)];
  return describeCount(results.reduce((sum, [, passed]) => sum + Number(passed), 0));
}

async function wasmPackTests(args, env) {
  await wasmTools();
  return rustTests("wasm-pack", ["test", "--mode", "no-install", ...args], {
    ...wasmEnv,
    ...UNOPTIMISED,
    ...env,
  });
}

function need(what, program) {
  if (program) return program;
  throw new Skip(`${what} is missing. Install it with: ${INSTALL_CHROMIUM}`);
}

function wasmPackTestsInChrome() {
  const binary = need("Chromium", findChromium());
  const driver = need("ChromeDriver", findChromedriver());
  const capabilities = readJson("webdriver.json");
  capabilities["goog:chromeOptions"].binary = binary;
  const capabilitiesFile = path.join(scratch, "webdriver.json");
  writeFileSync(capabilitiesFile, JSON.stringify(capabilities));
  return wasmPackTests(["--headless", "--chrome", "--chromedriver", driver, "--test", "wasm"], {
    WASM_BINDGEN_USE_BROWSER: "1",
    WASM_BINDGEN_TEST_WEBDRIVER_JSON: capabilitiesFile,
    WASM_BINDGEN_TEST_TIMEOUT: "300",
  });
}

function listSkipped({ testResults }) {
  return testResults.flatMap(({ name, assertionResults }) => {
    const skipped = assertionResults.filter(({ status }) => status !== "passed");
    return skipped.map(({ fullName }) => `${path.relative(root, name)}: ${fullName}`);
  });
}

async function vitest(project) {
  await built();
  const reportFile = path.join(scratch, `${project}.json`);
  const reporters = ["--reporter=default", "--reporter=json", `--outputFile.json=${reportFile}`];
  await runPackage("vitest", "vitest", ["run", "--project", project, ...reporters]);
  const report = readJson(reportFile);
  const count = describeCount(report.numPassedTests);
  const skipped = listSkipped(report);
  if (skipped.length === 0) return count;
  if (hasSharedData) throw new Skip([`${count} passed, but not these:`, ...skipped].join("\n"));
  return [`${count}; skipped for want of ${SHARED_DATA}:`, ...skipped].join("\n");
}

const withPopxl = once(() => {
  if (hasPython()) return installPopxl("pytest");
  throw new Skip(`Python 3.10 or later is missing. Install it with: ${INSTALL_PYTHON}`);
});

async function pytest(python, tests) {
  const output = await run(python, ["-m", "pytest", "--quiet", tests], { keepOutput: true });
  return describeCount(Number(output.match(/(\d+) passed/)?.[1] ?? 0));
}

/** The manual's samples, from a wheel in an environment that never saw the source. */
async function wheelTests() {
  const folder = path.join(scratch, "wheel");
  await run(await withPopxl(), [
    "-m",
    "pip",
    "wheel",
    "--quiet",
    "--no-deps",
    "-w",
    folder,
    "./python",
  ]);
  const wheel = path.join(folder, readdirSync(folder)[0]);
  const python = await pythonWith([wheel, "pytest"], { environment: "wheel", fresh: true });
  return pytest(python, "python/tests/test_manual.py");
}

await main(async () => {
  await ensurePackages();
  await ensureRust();
  await runSteps({
    native: () => rustTests("cargo", ["test", "--no-fail-fast"]),
    "wasm-node": () => wasmPackTests(["--node"]),
    "wasm-chrome": wasmPackTestsInChrome,
    generated: () => runNode(["scripts/generate.mjs", "--check"]),
    start: built,
    node: () => vitest("node"),
    browser: () => {
      need("Chromium", findChromium());
      return vitest("browser");
    },
    python: async () => pytest(await withPopxl(), "python/tests"),
    "python-wheel": wheelTests,
    "python-graphs": async () => {
      await withPopxl();
      need("Chromium", findChromium());
      return vitest("python-graphs");
    },
  });
});
