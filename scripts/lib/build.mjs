// The build chain: src → pkg, js/src → js/dist, www → www/dist. Each stage reads the one before.

import { chmodSync, rmSync } from "node:fs";
import path from "node:path";
import { ensurePackages } from "./packages.mjs";
import { announce, capture, fromRoot, run, runPackage } from "./process.mjs";
import { ensureRust, ensureWasmBindgen, WASM_TARGET, wasmEnv } from "./rust.mjs";

const stdout = process.stderr;

/** For the fuzzers: an engine that runs the verifier, and in which an overflow of a size is a fault. */
const isChecked = Boolean(process.env.TILESCOPE_CHECKED);

/** The few of Binaryen's passes that pay for their time. */
const TIDYING = [
  "--duplicate-function-elimination",
  "--code-folding",
  "--merge-blocks",
  "--remove-unused-brs",
  "--remove-unused-names",
  "--vacuum",
  "--coalesce-locals",
  "--reorder-locals",
  "--remove-unused-module-elements",
];

/** Tidies the code, and puts like functions side by side, where gzip finds them. */
async function compact(module) {
  await ensurePackages();
  // Only a profiler needs the functions' names, which are a fourteenth of the download.
  const names = process.env.TILESCOPE_NAMES ? ["--debuginfo"] : [];
  const passes = [...TIDYING, "--reorder-functions-by-name", "--strip-producers", ...names];
  await runPackage("binaryen", "wasm-opt", [module, ...passes, "--output", module], { stdout });
}

async function buildEngine() {
  await ensureRust();
  await ensureWasmBindgen();
  announce("Building the engine");
  // As a cdylib alone, so that what only the Rust API needs is dropped.
  const crate = ["--package", "tilescope", "--lib", "--crate-type", "cdylib"];
  const profile = isChecked ? [] : ["--release"];
  await run("cargo", ["rustc", ...profile, ...crate, "--target", WASM_TARGET], { env: wasmEnv });
  const metadata = JSON.parse(capture("cargo", ["metadata", "--no-deps", "--format-version=1"]));
  const folder = path.join(metadata.target_directory, WASM_TARGET, isChecked ? "debug" : "release");
  const module = path.join(folder, "tilescope.wasm");
  await run("wasm-bindgen", ["--target", "web", "--out-dir", "pkg", module], { stdout });
  if (!isChecked) await compact(fromRoot("pkg", "tilescope_bg.wasm"));
  // `wasm-pack build` leaves this file, and `npm pack` would then omit the whole engine.
  rmSync(fromRoot("pkg", ".gitignore"), { force: true });
}

async function buildLibrary() {
  await ensurePackages();
  announce("Building the library and the CLI");
  // tsc never removes the output of a source file that is gone.
  rmSync(fromRoot("js", "dist"), { recursive: true, force: true });
  await runPackage("typescript", "tsc", ["--project", "js/tsconfig.json"], { stdout });
  chmodSync(fromRoot("js", "dist", "cli", "main.js"), 0o755);
}

async function buildSite() {
  await ensurePackages();
  announce("Building the playground");
  await runPackage("vite", "vite", ["build", "www", "--config", "www/vite.config.ts"], { stdout });
}

export const stages = { engine: buildEngine, library: buildLibrary, site: buildSite };

/** Builds the named stages, in the chain's order. */
export async function build(names = Object.keys(stages)) {
  // First, so that an old Node is named before minutes go into the engine.
  await ensurePackages();
  for (const [name, buildStage] of Object.entries(stages)) {
    if (names.includes(name)) await buildStage();
  }
}
