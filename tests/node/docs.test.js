// The manual's samples and commands run, and its links lead somewhere.

import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import path from "node:path";
import { init, load, Session, validate } from "tilescope";
import { describe, expect, onTestFinished, test } from "vitest";
import { encodeModel, float32, node } from "../../scripts/lib/onnx.mjs";
import { fromRoot, readJson } from "../../scripts/lib/process.mjs";
import { uniformSource } from "../../scripts/lib/random.mjs";
import { BUILT, execute, serve } from "./support/cli.js";
import { folderWith } from "./support/folders.js";
import { npy, npz } from "./support/numpy.js";

await init();

const PAGES = ["README.md", "CONTRIBUTING.md"].concat(
  readdirSync(fromRoot("docs")).flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : [])),
);

const textOf = (page) => readFileSync(fromRoot(page), "utf8").replaceAll("\r\n", "\n");

const samples = (page, language) =>
  [...textOf(page).matchAll(new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\``, "gm"))].map(
    ([, code]) => code,
  );

const pagesWith = (language) => PAGES.filter((page) => samples(page, language).length > 0);

test.each(pagesWith("js"))("the JavaScript of %s gives what its → comments say", async (page) => {
  const code = samples(page, "js").join("\n");
  const script = `
    import assert from "node:assert/strict";
    let checks = 0;
    ${code.replaceAll(/^(.+); \/\/ → (.+)$/gm, "assert.deepEqual($1, $2); checks++;")}
    console.log(checks);`;
  const args = ["--input-type=module", "--eval", script];
  const { stdout, stderr } = await execute(process.execPath, args, { cwd: fromRoot() });
  expect([stderr, stdout.trim().split("\n").at(-1)]).toEqual([
    "",
    String(code.split("→").length - 1),
  ]);
});

/** The files that the commands name. The model has a symbolic batch where a command sets one. */
function folderFor(commands) {
  const x = float32([commands.includes("batch") ? "batch" : 4, 8]);
  const given = [Number(/batch=(\d+) --input/.exec(commands)?.[1] ?? 4), 8];
  const model = encodeModel({
    inputs: { x },
    weights: { w: float32([8, 8], uniformSource(1)([8, 8])) },
    nodes: [
      node("MatMul", ["x", "w"], "h", { name: "/fc/MatMul" }),
      node("Mul", ["h", "h"], "y", { name: "/Mul" }),
    ],
    outputs: { y: x },
  });
  const values = npy("<f8", given, [...uniformSource(2)(given)]);
  const files = {
    "model.onnx": model,
    "minilm.onnx": model,
    "x.npy": values,
    "inputs.npz": npz({ x: values }),
  };
  const folder = folderWith({ ...files, "mesh.json": samples("docs/targets.md", "json")[0] });
  symlinkSync(fromRoot("examples"), path.join(folder, "examples"), "junction");
  return folder;
}

/** Commands that build or test the project cannot run inside its tests. `npm test` does what they do. */
function expectKnownToTheProject(line) {
  const [, script] = /^(?:\w+=\S+ )?npm (?:run )?(\w+)/.exec(line) ?? [];
  if (script) expect(readJson("package.json").scripts).toHaveProperty(script);
  else
    expect(line).toMatch(
      /^(\w+=\S+ )*(cargo (test|run --example)|npx vitest run|pip (install|wheel)|node scripts\/)/,
    );
  for (const file of line.match(/(scripts|tests)\/\S+|\.\/python/g) ?? [])
    expect(existsSync(fromRoot(file)), file).toBe(true);
}

function inShell(command, cwd) {
  const script = `tilescope() { "$NODE" "$CLI" "$@"; }; ${command}`;
  const env = { ...process.env, NODE: process.execPath, CLI: BUILT };
  return execute("sh", ["-c", script], { cwd, env });
}

describe.each(pagesWith("sh"))("the commands of %s", (page) => {
  test.each(samples(page, "sh"))("%s", async (commands) => {
    const cwd = folderFor(commands);
    for (const line of commands.trim().split("\n")) {
      const command = line.replace(/^npx (?=tilescope)|\s+# .*/g, "");
      if (command.startsWith("tilescope serve")) {
        const { url, stop } = await serve(command.split(" ").slice(2), { cwd });
        onTestFinished(stop);
        expect((await fetch(new URL("model", url))).status).toBe(200);
      } else if (/^(tilescope|echo) /.test(command)) {
        const { status, stderr } = await inShell(command, cwd);
        expect(status, `${line}\n${stderr}`).toBe(0);
      } else expectKnownToTheProject(command);
    }
  });
});

// PyTorch takes gigabytes to install, so this runs only with a Python that has it.
if (process.env.TILESCOPE_PYTORCH)
  test("the export of pytorch.md gives the tables that it and the README show", async () => {
    const [page, cwd] = ["docs/pytorch.md", folderWith({})];
    const [script] = samples(page, "python");
    const exported = await execute(process.env.TILESCOPE_PYTORCH, ["-c", script], { cwd });
    expect(exported.status, exported.stderr).toBe(0);
    const shown = [...textOf(page).matchAll(/^```sh\n(.+)\n```\n\n```\n([^`]+)```/gm)];
    expect(shown).toHaveLength(2);
    for (const [, command, table] of shown)
      expect.soft((await inShell(command, cwd)).stdout).toContain(table);
    expect(textOf("README.md")).toContain(shown[0][2]);
  }, 600_000);

test.each(PAGES)("the links of %s lead to files and headings", (page) => {
  const anchorsOf = (file) =>
    [...textOf(file).matchAll(/^#+ (.+)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = [...textOf(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].filter(
    ([, name, anchor]) => {
      const file = name === "" ? page : path.join(page, "..", name);
      return !existsSync(fromRoot(file)) || (anchor !== "" && !anchorsOf(file).includes(anchor));
    },
  );
  expect(broken.map(([link]) => link)).toEqual([]);
});

test("the graph files of graph-file.md are sound", () => {
  expect(samples("docs/graph-file.md", "json").map((text) => validate(text).problems)).toEqual([
    [],
    [],
  ]);
});

test("the target of targets.md gives its machine", () => {
  const target = JSON.parse(samples("docs/targets.md", "json")[0]);
  const session = new Session(load(readFileSync(fromRoot("examples", "matmul.json"))), {
    target,
    tiles: target.tiles,
  });
  const { $schema, format, version, ...fields } = target;
  expect(session.profile().target).toMatchObject(fields);
  session.dispose();
});

test("the op of CONTRIBUTING.md is its file and its line of the registry, and nothing else", () => {
  const [file, line] = samples("CONTRIBUTING.md", "rust");
  expect(textOf("src/ops/mish.rs")).toBe(file);
  expect(textOf("src/ops/mod.rs")).toContain(line);
  const sources = ["src", "machine/src", "js/src", "www/src", "scripts"]
    .flatMap((folder) =>
      readdirSync(fromRoot(folder), { recursive: true }).map((name) => `${folder}/${name}`),
    )
    .filter((name) => /\.(rs|tsx?|mjs)$/.test(name) && !name.includes("generated"));
  expect(sources.filter((name) => /\bMISH\b|"mish"/.test(textOf(name))).sort()).toEqual([
    "src/ops/mish.rs",
    "src/ops/mod.rs",
  ]);
});
