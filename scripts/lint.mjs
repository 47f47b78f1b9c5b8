// npm run lint [-- STEP…]

import { build } from "./lib/build.mjs";
import { ensurePackages } from "./lib/packages.mjs";
import { main, run, runPackage } from "./lib/process.mjs";
import { runPythonTool } from "./lib/python.mjs";
import { ensureLinters, ensureRust, WASM_TARGET, wasmEnv } from "./lib/rust.mjs";
import { runSteps } from "./lib/steps.mjs";

async function cargo(args, env) {
  await ensureRust();
  await ensureLinters();
  await run("cargo", args, { env });
}

// Warnings are denied here and not in RUSTFLAGS, which would replace the SIMD flag.
const clippy = (args, env) =>
  cargo(["clippy", "--all-targets", ...args, "--", "--deny", "warnings"], env);

await main(async () => {
  await ensurePackages();
  await runSteps({
    rustfmt: () => cargo(["fmt", "--all", "--check"]),
    // The binding to Python is checked against its stable interface, which needs no interpreter.
    clippy: () =>
      clippy(["--all-features"], { PYO3_NO_PYTHON: "1", PYO3_BUILD_EXTENSION_MODULE: "1" }),
    "clippy-wasm": () => clippy(["--target", WASM_TARGET], wasmEnv),
    biome: () => runPackage("@biomejs/biome", "biome", ["ci", "--error-on-warnings"]),
    ruff: async () => {
      await runPythonTool("ruff", ["check"]);
      await runPythonTool("ruff", ["format", "--check"]);
    },
    mypy: () => runPythonTool("mypy", []),
    tsc: async () => {
      // The library's types rest on pkg/, and the page's on js/dist.
      await build(["engine", "library"]);
      for (const project of ["js/tsconfig.json", "www/tsconfig.json"]) {
        await runPackage("typescript", "tsc", ["--project", project, "--strict", "--noEmit"]);
      }
    },
  });
});
