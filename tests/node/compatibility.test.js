// What users stored with a release, and what they wrote against it, keeps working.
//
// A sample is never edited: a new version of a format gets one of its own. The links and the saved
// work of the playground are in tests/browser/samples.

import { readFileSync } from "node:fs";
import path from "node:path";
import { compareProfiles, init, load, Session } from "tilescope";
import { expect, onTestFinished, test } from "vitest";
import { fromRoot, readJson } from "../../scripts/lib/process.mjs";
import { open, tensor, valuesOf } from "./support/api.js";
import { tilescope } from "./support/cli.js";
import { scaledAddGraph } from "./support/graphs.js";

await init();

const sample = (name) => readFileSync(fromRoot("tests", "node", "samples", name));

test("a graph file of version 1 runs, and is saved whole", () => {
  const file = JSON.parse(sample("graph-1.json"));
  const saved = load(sample("graph-1.json")).toJSON();
  expect(saved).toMatchObject({
    session: file.session,
    ui: file.ui,
    mappings: file.mappings,
    streams: file.streams,
  });
  expect(saved.ops.find(({ name }) => name === "dense")).toMatchObject({
    scope: "layer",
    source: "model.py:7",
  });
  for (const source of [file, saved]) {
    const session = new Session(load(source));
    onTestFinished(() => session.dispose());
    const outputs = session.run({
      x: tensor("float32", [2, 2], [1, 0, 1, 1]),
      xs: tensor("float32", [3, 2], [1, 2, 3, 4, 5, 6]),
    });
    expect(Object.entries(outputs).map(([name, output]) => [name, valuesOf(output)])).toEqual([
      ["y", [2, 4, 2, 4, 8, 12, 8, 12]],
      ["odd", [NaN, -Infinity, -0, 0.5]],
      ["wide", [2n ** 53n + 1n]],
      ["sums", [1, 2, 4, 6, 9, 12]],
    ]);
    expect(session.mapping("вес").slice(0, 2)).toEqual([[[0, 1]], [[1, 4]]]);
    expect(session.profile().target).toMatchObject({
      name: "bow",
      vectorBytes: 16,
      tiles: 4,
      ipus: 2,
    });
  }
});

test("a target of version 1 gives its machine", () => {
  const target = JSON.parse(sample("target-1.json"));
  const { $schema, format, version, ...fields } = target;
  expect(open(load(scaledAddGraph()), { target, tiles: undefined }).profile().target).toMatchObject(
    fields,
  );
});

/** Every field, with its type in the place of its value. */
function formOf(value) {
  if (Array.isArray(value)) return value.slice(0, 1).map(formOf);
  if (typeof value !== "object" || value === null) return typeof value;
  return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, formOf(part)]));
}

test("a profile of version 1 is compared, and each of its fields is still written", () => {
  const stored = JSON.parse(sample("profile-1.json"));
  const session = new Session(load(sample("graph-1.json")));
  onTestFinished(() => session.dispose());
  const { totals, ops } = compareProfiles(sample("profile-1.json"), session.profile());
  expect([totals.cycles.a, totals.maxTileBytes.a]).toEqual([
    stored.cycles.total,
    stored.memory.maxTileBytes,
  ]);
  expect(ops.find(({ name }) => name === "dense").in).toBe("both");
  expect(formOf(session.profile())).toMatchObject(formOf(stored));
});

/** The statements of a module's types and of those that they import, without comments. */
function statementsOf(file, seen) {
  if (seen.has(file)) return [];
  seen.add(file);
  const text = readFileSync(fromRoot(file), "utf8").replace(
    / *\/\*\*[\s\S]*?\*\/\n?|^\/\/.*\n/gm,
    "",
  );
  const imported = [...text.matchAll(/(?:from |import\()"(\..+?)\.js"/g)].map(([, name]) =>
    path.posix.join(file, "..", `${name}.d.ts`),
  );
  const own = text
    .split(/^(?=export|import|declare|interface|type)/m)
    .map((code) => ({ file, code: code.trim() }));
  return [...own, ...imported.flatMap((next) => statementsOf(next, seen))];
}

/** What the entry points export, `ops` among it, and each declaration that those name. */
function exportedTypes() {
  const entries = Object.values(readJson("package.json").exports).flatMap(
    ({ types }) => types?.slice(2) ?? [],
  );
  const seen = new Set();
  const all = entries
    .flatMap((file) => statementsOf(file, seen))
    .filter(({ code }) => /^(?!import)./.test(code));
  const reached = new Set(
    all.filter(({ file }) => entries.includes(file) || file.endsWith("/ops.d.ts")),
  );
  const nameOf = ({ code }) =>
    /^(?:export )?(?:declare )?(?:const|function|class|interface|type) (\w+)/.exec(code)?.[1];
  for (const { code } of reached) {
    const isList = /^export (type )?\{/.test(code);
    const words = new Set(code.match(isList ? /\w+/g : /\b[A-Z]\w+|(?<=typeof )\w+/g));
    for (const statement of all) if (words.has(nameOf(statement))) reached.add(statement);
  }
  return `${[...reached]
    .map(({ code }) => code)
    .sort()
    .join("\n")}\n`;
}

// After a deliberate addition, `npx vitest run compatibility --update` rewrites these two.
test("the exported types are those of the snapshot", async () => {
  await expect(exportedTypes()).toMatchFileSnapshot("samples/exported-types.txt");
});

test("the commands and their flags are those of the snapshot", async () => {
  const commands = (await tilescope(["--help"])).stdout.match(/(?<=^ {2})\w+(?= \[options\])/gm);
  const lines = [];
  for (const command of commands) {
    const flags = (await tilescope([command, "--help"])).stdout.match(/(?<=^ {2})--[\w-]+/gm);
    lines.push(`${command} ${flags.join(" ")}\n`);
  }
  await expect(lines.join("")).toMatchFileSnapshot("samples/flags.txt");
});
