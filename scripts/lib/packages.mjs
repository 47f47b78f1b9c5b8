// Sets up the JavaScript side: the version of Node, and node_modules.

import { existsSync } from "node:fs";
import { announce, fromRoot, isOlder, readJson, runNpm, ScriptError } from "./process.mjs";

function checkNodeVersion({ engines }) {
  const oldest = engines.node.replace(">=", "");
  if (isOlder(process.versions.node, oldest)) {
    throw new ScriptError(
      `Tilescope needs Node ${oldest} or later, and this is ${process.versions.node}.\n` +
        "Get it from https://nodejs.org, or run: nvm install 20",
    );
  }
}

function isInstalled(name, lock) {
  const manifest = fromRoot("node_modules", name, "package.json");
  const wanted = lock.packages[`node_modules/${name}`]?.version;
  return existsSync(manifest) && readJson(manifest).version === wanted;
}

/** Installs the locked npm packages, unless they are there already. */
export async function ensurePackages() {
  const manifest = readJson("package.json");
  checkNodeVersion(manifest);
  const lock = readJson("package-lock.json");
  const names = Object.keys({ ...manifest.dependencies, ...manifest.devDependencies });
  if (names.every((name) => isInstalled(name, lock))) return;

  announce("Installing npm packages");
  // Without --ignore-scripts, npm would call `prepare`, and so this function, again.
  const flags = ["--ignore-scripts", "--include=dev", "--no-save", "--no-audit", "--no-fund"];
  // An outer `npm pack --dry-run` or `npm install --global` hands its flags down.
  const local = ["--no-dry-run", "--no-global"];
  await runNpm(["install", ...flags, ...local], { stdout: process.stderr });
}
