// Names from users' files stay text, wherever the library or the CLI writes them.

import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { init, load } from "tilescope";
import { expect, test } from "vitest";
import { open, tensor, valuesOf } from "./support/api.js";
import { tilescope } from "./support/cli.js";
import { folderWith } from "./support/folders.js";
import { graphFile, input } from "./support/graphs.js";

await init();

const NAME = '=<script>"\u001b]0;x\u0007\u009b2J\r\nerror: forged\u202e';

const named = (name, op = "relu") =>
  graphFile({
    tensors: [input(name, "float32", [2, 2])],
    ops: [
      {
        op,
        name,
        scope: name,
        source: name,
        inputs: { lhs: name, rhs: name },
        outputs: [`${name}!`],
      },
    ],
    outputs: [`${name}!`],
    session: { tiles: 2 },
  });

test.each([
  ["run", "g.json", "--precision", "--float16"],
  ["run", "bad.json"],
  ["compile", "g.json"],
  ["compile", "g.json", "--print"],
  ["compile", "g.json", `--show-plans=${NAME}`],
  ["compile", "g.json", "--json"],
  ["compile", "g.json", "--target=small.json"],
  ["fit", "g.json", "--target=small.json"],
  ["precision", "g.json", "--tolerance=0"],
  ["report", "g.json"],
  ["diff", "g.json", "other.json"],
  ["compile", "g.json", `--tiles=${NAME}`],
])("in the terminal: %s, case %#", async (...args) => {
  const files = {
    "g.json": named(NAME, "matmul"),
    "other.json": named("x", "add"),
    "bad.json": named(NAME),
  };
  const cwd = folderWith({ ...files, "small.json": { name: NAME, bytesPerTile: 64 } });
  const { stdout, stderr } = await tilescope(args, { cwd });
  expect(stdout + stderr).toContain("forged");
  expect(stdout + stderr).not.toMatch(/[^\P{Cc}\n]|\u202e|^error: forged/mu);
});

test("in a trace, a report's page and a sweep's CSV", async () => {
  const cwd = folderWith({ "g.json": named(NAME, "matmul"), "=t.json": { name: NAME } });
  const read = (file) => readFileSync(path.join(cwd, file), "utf8");
  await tilescope(["compile", "g.json", "--trace=trace.json"], { cwd });
  expect(JSON.parse(read("trace.json")).traceEvents.map(({ name }) => name)).toContain(NAME);
  await tilescope(["report", "g.json", "--target", "=t.json", "--html=r.html"], { cwd });
  expect([read("r.html").includes("forged"), read("r.html").includes("<script")]).toEqual([
    true,
    false,
  ]);
  await tilescope(["sweep", "g.json", "--vary=target==t.json", "--out=s.csv"], { cwd });
  expect(read("s.csv").split("\n")[1]).toMatch(/^'=t\.json,/);
});

test.each(["__proto__", "constructor", "toString", "नमस्ते"])(
  "%s is a name like any other",
  async (name) => {
    const file = graphFile({ tensors: [input(name, "int8", [1])], outputs: [name] });
    const session = open(
      load(file, { mappings: { [name]: { kind: "tile", tile: 1 } }, shapes: { [name]: [2] } }),
    );
    const outputs = session.run({ [name]: tensor("int8", [2], [7, 8]) });
    expect([Object.keys(outputs), valuesOf(outputs[name]), session.mapping(name)[1]]).toEqual([
      [name],
      [7, 8],
      [[0, 2]],
    ]);
    expect(() => session.run({})).toThrow(`input "${name}" is missing`);
    const cwd = folderWith({ "g.json": file });
    await tilescope(["run", "g.json", "--out=out"], { cwd });
    expect(readdirSync(path.join(cwd, "out"))).toEqual([`${name}.npy`]);
  },
);
