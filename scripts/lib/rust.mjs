// Sets up the Rust side. Tools go into .tools; what cannot be installed is named with its command.

import { existsSync, readFileSync } from "node:fs";
import {
  announce,
  capture,
  findProgram,
  fromRoot,
  isOlder,
  run,
  ScriptError,
  toolsFolder,
} from "./process.mjs";

export const WASM_TARGET = "wasm32-unknown-unknown";
const [OLDEST_WASM_PACK, WASM_PACK_VERSION] = ["0.14.0", "0.15.1"];

/** A user's RUSTFLAGS replaces .cargo/config.toml's flags, which would turn SIMD off unseen. */
const [, wasmFlags] = readFileSync(fromRoot(".cargo", "config.toml"), "utf8").match(
  /^rustflags = "(.+)"/m,
);
export const wasmEnv =
  process.env.RUSTFLAGS === undefined ? {} : { RUSTFLAGS: `${process.env.RUSTFLAGS} ${wasmFlags}` };

/** For builds that only do a little work, where optimising takes longer than it saves. */
export const UNOPTIMISED = { CARGO_PROFILE_DEV_OPT_LEVEL: "0", CARGO_PROFILE_DEV_DEBUG: "false" };

async function install(what, command, args, env) {
  announce(`Installing ${what}`);
  try {
    await run(command, args, { env, stdout: process.stderr });
  } catch (cause) {
    const line = [command, ...args.map((arg) => (arg.includes(" ") ? `"${arg}"` : arg))].join(" ");
    throw new ScriptError(`Could not install ${what}. The command is:\n  ${line}`, { cause });
  }
}

function installCrate(name, version, flags) {
  // Unoptimised tools build in a fraction of the time, and are quick enough for one module.
  const args = ["install", "--debug", "--force", "--root", toolsFolder, ...flags];
  return install(`${name} ${version}`, "cargo", [...args, name, "--version", version], {
    CARGO_PROFILE_DEV_DEBUG: "false",
  });
}

function checkCompiler() {
  const version = capture("rustc", ["--version"])?.split(" ")[1];
  if (!version || !findProgram("cargo")) {
    throw new ScriptError(
      findProgram("rustup")
        ? "rustup has no default toolchain. Install one with:\n  rustup default stable"
        : "Rust is missing. Install it from https://rustup.rs, or with:\n" +
            "  curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh",
    );
  }
  const manifest = readFileSync(fromRoot("Cargo.toml"), "utf8");
  const oldest = manifest.match(/^rust-version = "(.+)"/m)?.[1];
  if (oldest && isOlder(version, oldest)) {
    throw new ScriptError(
      `Tilescope needs Rust ${oldest} or later, and this is ${version}. Update it with:\n` +
        "  rustup update stable",
    );
  }
}

function checkLinker() {
  if (process.platform === "win32" || findProgram("cc")) return;
  const command =
    process.platform === "darwin"
      ? "xcode-select --install"
      : "sudo apt-get install build-essential    (Debian and Ubuntu)";
  throw new ScriptError(`Rust needs a linker, and cc is missing. Install it with:\n  ${command}`);
}

/** A compiler that can build for the host and for WebAssembly. */
export async function ensureRust() {
  checkCompiler();
  checkLinker();
  const libraries = capture("rustc", ["--print", "target-libdir", "--target", WASM_TARGET]);
  if (libraries && existsSync(libraries)) return;
  await install("Rust's WebAssembly target", "rustup", ["target", "add", WASM_TARGET]);
}

/** The command and its test runner must have exactly the version of the locked crate. */
export async function ensureWasmBindgen() {
  const lock = readFileSync(fromRoot("Cargo.lock"), "utf8");
  const [, version] = lock.match(/name = "wasm-bindgen"\r?\nversion = "(.+)"/);
  const found = capture("wasm-bindgen", ["--version"])?.split(" ")[1];
  if (found === version && findProgram("wasm-bindgen-test-runner")) return;
  // Not --locked: this crate's lock file names a release that no longer resolves.
  await installCrate("wasm-bindgen-cli", version, ["--no-default-features"]);
}

export async function ensureWasmPack() {
  const found = capture("wasm-pack", ["--version"])?.split(" ")[1];
  if (found && !isOlder(found, OLDEST_WASM_PACK)) return;
  await installCrate("wasm-pack", WASM_PACK_VERSION, ["--locked"]);
}

export async function ensureLinters() {
  if (capture("cargo", ["fmt", "--version"]) && capture("cargo", ["clippy", "--version"])) return;
  await install("rustfmt and clippy", "rustup", ["component", "add", "rustfmt", "clippy"]);
}
