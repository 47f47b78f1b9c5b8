// The build chain: src → pkg, js/src → js/dist, www → www/dist. Each stage reads the one before.

import { chmodSync, rmSync } from "node:fs";
import path from "node:path";
import { ensurePackages } from "./packages.mjs";
import { announce, capture, fromRoot, run, runPackage } from "./process.mjs";
import { ensureRust, ensureWasmBindgen, WASM_TARGET, wasmEnv } from "./rust.mjs";

const stdout = process.stderr;

export async function buildEngine() {
  await ensureRust();
  await ensureWasmBindgen();
  announce("Building the engine");
  await run("cargo", ["build", "--release", "--lib", "--target", WASM_TARGET], { env: wasmEnv });
  const metadata = JSON.parse(capture("cargo", ["metadata", "--no-deps", "--format-version=1"]));
  const module = path.join(metadata.target_directory, WASM_TARGET, "release", "tilescope.wasm");
  // Only a profiler needs the functions' names, which are a fourteenth of the download.
  const names = process.env.TILESCOPE_NAMES ? [] : ["--remove-name-section"];
  await run("wasm-bindgen", ["--target", "web", "--out-dir", "pkg", ...names, module], { stdout });
  // `wasm-pack build` leaves this file, and `npm pack` would then omit the whole engine.
  rmSync(fromRoot("pkg", ".gitignore"), { force: true });
}

export async function buildLibrary() {
  await ensurePackages();
  announce("Building the library and the CLI");
  // tsc never removes the output of a source file that is gone.
  rmSync(fromRoot("js", "dist"), { recursive: true, force: true });
  await runPackage("typescript", "tsc", ["--project", "js/tsconfig.json"], { stdout });
  chmodSync(fromRoot("js", "dist", "cli", "main.js"), 0o755);
}

export async function buildSite() {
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
