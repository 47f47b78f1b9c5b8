// tilescope fit, precision, report and diff.

import { readFileSync } from "node:fs";
import path from "node:path";
import { init, writeNpy } from "tilescope";
import { beforeAll, expect, test } from "vitest";
import { tilescope } from "./support/cli.js";
import { folderWith } from "./support/folders.js";
import { crowdedGraph, faultyModel, stackModel } from "./support/unfit.js";

beforeAll(() => init());

function shell() {
  const cwd = folderWith({
    "crowded.json": crowdedGraph,
    "faulty.onnx": faultyModel(),
    "huge.onnx": stackModel(1, 4096),
    "two.onnx": stackModel(2, 64),
    "three.onnx": stackModel(3, 64),
    "x.npy": writeNpy({
      dtype: "float32",
      shape: [1, 32],
      data: Float32Array.from({ length: 32 }, (_, at) => 0.5 + at / 23),
    }),
  });
  const read = (name) => readFileSync(path.join(cwd, name), "utf8");
  return Object.assign((line) => tilescope(line.split(" "), { cwd }), { read });
}

test("fit lists what helps, and saves a graph that fits", async () => {
  const run = shell();
  expect((await run("compile crowded.json")).status).toBe(3);
  const { status, stdout } = await run("fit crowded.json --save fixed.json");
  expect([status, stdout]).toEqual([0, expect.stringMatching(/^1 +Map [ab], [ab] linearly\. /m)]);
  expect((await run("run fixed.json")).status).toBe(0);
  expect((await run("fit fixed.json")).stdout).toMatch(/^Fits/);
  expect((await run("fit crowded.json --save f.json --choose 9")).stderr).toMatch(/--choose is 9/);
});

test("fit ends with status 3 when nothing helps", async () => {
  const { status, stdout } = await shell()("fit huge.onnx --dim batch=1 --tiles 8 --json");
  expect([status, JSON.parse(stdout).needs.bytesPerTile > 638_976]).toEqual([3, true]);
});

test("precision names the ops to keep, and saves a graph that has them", async () => {
  const [run, flags] = [shell(), "faulty.onnx --dim batch=1 --tiles 4 --input x=x.npy"];
  const { status, stdout } = await run(`precision ${flags} --tolerance 0.01 --save mixed.json`);
  expect([status, stdout]).toEqual([
    0,
    expect.stringMatching(/keep in float32:[\s\S]*\n {2}square\n/),
  ]);
  const saved = JSON.parse((await run("run mixed.json --input x=x.npy --json")).stdout);
  expect(saved.overflows).toEqual([]);
  expect((await run(`precision ${flags} --tolerance 1e-9`)).status).toBe(1);
});

test("report prints its table, and writes it as a page", async () => {
  const run = shell();
  const { status, stdout } = await run(
    "report faulty.onnx --dim batch=1 --tiles 4 --input x=x.npy --html r.html",
  );
  expect([status, stdout]).toEqual([
    0,
    expect.stringMatching(/^mixed +fits .* 1 +[\d,]+ .*e-\d$/m),
  ]);
  expect(run.read("r.html")).toContain("<h1>faulty.onnx</h1>");
});

test("diff compares a model with a saved profile, and fails beyond the given growth", async () => {
  const [run, flags] = [shell(), "--dim batch=64 --tiles 4"];
  await run(`compile two.onnx ${flags} --profile base.json`);
  const same = await run(
    `diff base.json two.onnx ${flags} --max-memory-growth 0 --max-cycles-growth 0`,
  );
  expect([same.status, same.stdout]).toEqual([0, expect.stringContaining("No op differs.")]);

  const grown = await run(`diff base.json three.onnx ${flags} --max-cycles-growth 5%`);
  expect([grown.status, grown.stderr]).toEqual([
    1,
    expect.stringMatching(/cycles grew by more than 5%/),
  ]);
  expect(grown.stdout).toContain("(only in B)");
  const json = await run(
    `diff two.onnx three.onnx ${flags} --max-memory-growth 1 --max-cycles-growth 90 --json`,
  );
  expect([json.status, JSON.parse(json.stdout).exceeded]).toEqual([1, ["maxTileBytes"]]);
  expect((await run(`diff three.onnx base.json ${flags} --max-cycles-growth 0`)).status).toBe(0);
  expect((await run("diff base.json x.npy")).stderr).toMatch(/x\.npy/);
});
