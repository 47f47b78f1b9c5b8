// Runs other programs from the project's root, with the project's own tools first on PATH.

import { spawn, spawnSync } from "node:child_process";
import { accessSync, constants, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const toolsFolder = path.join(root, ".tools");

// Cargo's folder comes last, for a shell that was opened before rustup was installed.
export const searchPath = [
  path.join(toolsFolder, "bin"),
  process.env.PATH,
  path.join(process.env.CARGO_HOME ?? path.join(homedir(), ".cargo"), "bin"),
].join(path.delimiter);

/** A failure whose message says all that the user needs; it is shown without a stack. */
export class ScriptError extends Error {}

export const fromRoot = (...parts) => path.join(root, ...parts);

export const readJson = (file) => JSON.parse(readFileSync(path.resolve(root, file), "utf8"));

export const isOlder = (version, other) =>
  version.localeCompare(other, "en", { numeric: true }) < 0;

/** Progress goes to standard error, which leaves `npm pack --json` readable. */
export function announce(text) {
  console.error(`\n==> ${text}`);
}

function spawnOptions(env) {
  return { cwd: root, env: { ...process.env, PATH: searchPath, ...env } };
}

/**
 * Runs a program to its end, or throws. Its standard output goes to `stdout`; with `keepOutput`
 * it is returned as well.
 */
export function run(command, args, { env, stdout = process.stdout, keepOutput = false } = {}) {
  return new Promise((resolve, reject) => {
    const stdio = ["inherit", keepOutput ? "pipe" : stdout, "inherit"];
    const child = spawn(command, args, { ...spawnOptions(env), stdio });
    let output = "";
    child.stdout?.setEncoding("utf8").on("data", (text) => {
      output += text;
      stdout.write(text);
    });
    const line = [path.basename(command), ...args].join(" ");
    child.on("error", (error) => reject(new ScriptError(`Cannot run ${line}: ${error.message}`)));
    child.on("close", (status, signal) => {
      if (status === 0) resolve(output);
      else reject(new ScriptError(`${line} ended with ${signal ?? `status ${status}`}.`));
    });
  });
}

/** What a program prints, or undefined when it is missing or fails. */
export function capture(command, args) {
  const result = spawnSync(command, args, { ...spawnOptions(), encoding: "utf8" });
  return result.status === 0 ? result.stdout.trim() : undefined;
}

export const runNode = (args, options) => run(process.execPath, args, options);

/** Runs a package's command through Node, which needs no shell on any platform. */
export function runPackage(name, command, args, options) {
  const folder = path.join("node_modules", name);
  const { bin } = readJson(path.join(folder, "package.json"));
  return runNode([path.join(folder, bin[command]), ...args], options);
}

export function runNpm(args, options) {
  const npm = process.env.npm_execpath;
  return npm?.endsWith("npm-cli.js") ? runNode([npm, ...args], options) : run("npm", args, options);
}

function isProgram(file) {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

/** The full path of the first program found; each name is a path, or is looked up on PATH. */
export function findProgram(...names) {
  const suffix = process.platform === "win32" ? ".exe" : "";
  const folders = searchPath.split(path.delimiter).filter(Boolean);
  return names
    .flatMap((name) =>
      path.basename(name) === name
        ? folders.map((folder) => path.resolve(folder, name + suffix))
        : [path.resolve(name)],
    )
    .find(isProgram);
}

/** Runs a script's body, and turns an expected failure into its message and status 1. */
export async function main(body) {
  try {
    await body();
  } catch (error) {
    if (!(error instanceof ScriptError || error.code?.startsWith?.("ERR_PARSE_ARGS"))) throw error;
    console.error(`\n${error.message}`);
    process.exitCode = 1;
  }
}
