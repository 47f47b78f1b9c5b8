// The two ways to install the package, each into an empty folder.

import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { fromRoot, root, searchPath } from "../../scripts/lib/process.mjs";
import { UNOPTIMISED } from "../../scripts/lib/rust.mjs";
import { execute, serve } from "./support/cli.js";
import { folderWith } from "./support/folders.js";

/** An install from git builds everything in its clone. */
const COLD_BUILD_MS = 40 * 60_000;

// The clone finds the tools that this checkout installed. Git's variables, which a hook sets,
// would point it back at this repository.
const inherited = Object.entries(process.env).filter(
  ([name]) => !/^(GIT_(DIR|WORK_TREE|INDEX_FILE)|NODE_ENV)$/.test(name),
);
// Its engine is unoptimised and shares the wasm tests' dependencies, which saves minutes.
const quick = {
  ...UNOPTIMISED,
  TILESCOPE_CHECKED: "1",
  CARGO_TARGET_DIR: process.env.CARGO_TARGET_DIR ?? fromRoot("target"),
};
const env = { ...Object.fromEntries(inherited), ...quick, PATH: searchPath };

async function succeed(cwd, command, ...args) {
  const { status, stdout, stderr } = await execute(command, args, { cwd, env });
  expect(status, `${command} ${args.join(" ")}\n${stdout}${stderr}`).toBe(0);
  return stdout;
}

async function expectWorkingInstall(source) {
  const cwd = folderWith();
  const quietly = ["--no-audit", "--no-fund", "--prefer-offline"];
  await succeed(cwd, "npm", "install", "--prefix", cwd, ...quietly, source);
  const installed = path.join(cwd, "node_modules", "tilescope");
  const bin = path.join(cwd, "node_modules", ".bin", "tilescope");
  const example = path.join(installed, "examples", "onnx", "norm_block");
  expect(readdirSync(installed).sort().join(" ")).toBe(
    "LICENSE README.md docs examples js package.json pkg www",
  );

  expect(await succeed(cwd, bin, "check", example)).toContain("1 passed, 0 failed");

  const script = `import { init, targets } from "tilescope"; await init(); console.log(targets()[0].name)`;
  expect(await succeed(cwd, process.execPath, "--input-type=module", "-e", script)).toBe("mk1\n");

  const model = path.join(example, "model.onnx");
  const { url, stop } = await serve([model], { cwd, bin });
  onTestFinished(stop);
  expect(await (await fetch(url)).text()).toContain("Tilescope");
  const served = await fetch(new URL("model", url));
  expect(Buffer.from(await served.arrayBuffer())).toEqual(readFileSync(model));
  const assets = readdirSync(path.join(installed, "www", "dist"), { recursive: true });
  const engine = await fetch(
    new URL(
      assets.find((name) => name.endsWith(".wasm")),
      url,
    ),
  );
  expect(engine.headers.get("content-type")).toBe("application/wasm");
  expect(WebAssembly.validate(await engine.arrayBuffer())).toBe(true);
}

test("the tarball from npm pack runs check and serve", async () => {
  const folder = folderWith();
  // Packs the build under test: `prepare` would replace it while other tests use it.
  await succeed(root, "npm", "pack", "--ignore-scripts", "--pack-destination", folder);
  await expectWorkingInstall(path.join(folder, readdirSync(folder)[0]));
});

test("an install from a git URL runs check and serve", { timeout: COLD_BUILD_MS }, async () => {
  // A repository of the working tree as it is now, committed or not.
  const repository = folderWith();
  const settings = ["user.name=test", "user.email=test@localhost", "commit.gpgsign=false"];
  const git = (...args) =>
    succeed(repository, "git", ...settings.flatMap((setting) => ["-c", setting]), ...args);
  await git("init", "--quiet");
  await git("--work-tree", root, "add", "--all");
  await git("commit", "--quiet", "--no-verify", "--message", "Snapshot");
  await expectWorkingInstall(`git+${pathToFileURL(repository)}`);
});
