// Runs the built `tilescope` command as a user would, in a process of its own.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { fromRoot } from "../../../scripts/lib/process.mjs";

export const BUILT = fromRoot("js", "dist", "cli", "main.js");

/** Resolves with `status`, `stdout` and `stderr`, whatever the status. */
export function execute(command, args, options) {
  return new Promise((resolve, reject) => {
    execFile(command, args, { maxBuffer: 2 ** 28, ...options }, (error, stdout, stderr) => {
      if (error && typeof error.code !== "number") reject(error);
      else resolve({ status: error?.code ?? 0, stdout, stderr });
    });
  });
}

export function tilescope(args, { cwd } = {}) {
  return execute(process.execPath, [BUILT, ...args], { cwd });
}

/** As `tilescope`, with --json and its document parsed. */
export async function tilescopeJson(args, options) {
  const result = await tilescope([...args, "--json"], options);
  return { ...result, json: JSON.parse(result.stdout) };
}

/** Starts `tilescope serve` on a free port, and resolves with the address that it prints. */
export function serve(args = [], { cwd, bin = BUILT } = {}) {
  const child = spawn(process.execPath, [bin, "serve", "--port", "0", ...args], { cwd });
  const closed = once(child, "close");
  const stop = async () => {
    child.kill();
    await closed;
  };
  return new Promise((resolve, reject) => {
    let output = "";
    const read = (text) => {
      output += text;
      const url = output.match(/(http:[^\s"]+)[\s"]/)?.[1];
      if (url) resolve({ url, output, stop });
    };
    child.stdout.setEncoding("utf8").on("data", read);
    child.stderr.setEncoding("utf8").on("data", read);
    closed.then(([status]) => reject(new Error(`serve ended with ${status}: ${output}`)), reject);
  });
}
