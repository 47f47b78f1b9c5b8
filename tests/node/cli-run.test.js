// tilescope run.

import * as fs from "node:fs";
import path from "node:path";
import { init, readTensor, writeNpy } from "tilescope";
import { beforeAll, describe, expect, test } from "vitest";
import { encodeModel, encodeTensor, float32, int64 } from "../../scripts/lib/onnx.mjs";
import { readJson } from "../../scripts/lib/process.mjs";
import { tilescope, tilescopeJson } from "./support/cli.js";
import { folderWith } from "./support/folders.js";
import {
  batchModel,
  externalWeight,
  graphFile,
  input,
  reshapeModel,
  scaledAddGraph,
} from "./support/graphs.js";

const x = float32([2, 3], [1, 2, 3, 4, 5, 6]);
const y = float32([2, 3], [10, 20, 30, 40, 50, 60]);

beforeAll(() => init());

/** Runs in a new folder that holds `files`, and can read back what went to out/. */
async function run(files, line) {
  const cwd = folderWith(files);
  const result = await tilescopeJson(["run", ...line.split(" "), "--out=out"], { cwd });
  const output = (name) => {
    const tensor = readTensor(fs.readFileSync(path.join(cwd, "out", `${name}.npy`)));
    return { dtype: tensor.dtype, shape: tensor.shape, data: [...tensor.data] };
  };
  return { ...result, cwd, output };
}

describe("inputs", () => {
  test("come from .npy and .pb files", async () => {
    const files = { "g.json": scaledAddGraph(), "x.npy": writeNpy(x), "y=1.pb": encodeTensor(y) };
    const { status, stderr, json, output } = await run(
      files,
      "g.json --input x=x.npy --input y=y=1.pb",
    );
    expect(output("z")).toEqual(float32([2, 3], [-8, -16, -24, -32, -40, -48]));
    expect(json.outputs).toMatchObject([{ name: "z", min: -48, max: -8, nans: 0 }]);
    expect([status, stderr, json.madeUpInputs]).toEqual([0, "", []]);
  });

  test("not given are seeded: the same each time, distinct, and announced", async () => {
    const files = { "g.json": scaledAddGraph([2, 3], { outputs: ["x", "y"] }), x: writeNpy(x) };
    const neither = await run(files, "g.json");
    const one = await run(files, "g.json --input x=x");
    expect(neither.stderr).toContain("seeded random values for x, y");
    expect(one.json.madeUpInputs).toEqual(["y"]);
    expect(one.output("y")).toEqual(neither.output("y"));
    expect(neither.output("x")).not.toEqual(neither.output("y"));
  });

  test("of every type can be drawn, and integers are never zero", async () => {
    const integers = [8, 16, 32, 64].flatMap((bits) => [`int${bits}`, `uint${bits}`]);
    const dtypes = [...integers, "float16", "float32", "float64", "bool"];
    const tensors = dtypes.map((dtype) => input(dtype, dtype, [200]));
    const { output } = await run({ "g.json": graphFile({ tensors, outputs: dtypes }) }, "g.json");
    for (const dtype of dtypes) expect(new Set(output(dtype).data).size, dtype).toBeGreaterThan(1);
    for (const dtype of integers) expect(output(dtype).data.map(Number), dtype).not.toContain(0);
  });

  test("fix symbolic sizes, and external data is found beside the model", async () => {
    const files = {
      "model/m.onnx": encodeModel(batchModel(externalWeight("data/w.bin"))),
      "model/data/w.bin": new Uint8Array(Float32Array.of(1, 10, 100).buffer),
      "x.npy": writeNpy(x),
    };
    const { output } = await run(files, "model/m.onnx --input x=x.npy");
    expect(output("y")).toEqual(float32([2, 3], [1, 20, 300, 4, 50, 600]));
  });

  test("that decide a shape are bound as constants", async () => {
    const files = { "m.onnx": encodeModel(reshapeModel), s: encodeTensor(int64([2], [3, -1])) };
    const { output } = await run(files, "m.onnx --input shape=s");
    expect(output("y").shape).toEqual([3, 2]);
  });
});

describe("flags", () => {
  const half = (name, data) => ({ name, kind: "constant", dtype: "float16", shape: [4], data });
  const square = graphFile({
    tensors: [half("x", [1, 2, 3, 300])],
    ops: [{ op: "mul", inputs: { lhs: "x", rhs: "x" }, outputs: ["y"] }],
    outputs: ["y"],
  });

  test.each([
    ["--numerics accurate", Number.POSITIVE_INFINITY],
    ["--numerics popart", 65504],
    ["--overflow saturate", 65504],
    ["--overflow nan", Number.NaN],
    ["--numerics popart --overflow infinity", Number.POSITIVE_INFINITY],
  ])("%s squares a float16 300 to %d, with a warning", async (flags, expected) => {
    const { output, stderr } = await run({ "g.json": square }, `g.json ${flags}`);
    expect(output("y").data).toEqual([1, 4, 9, expected]);
    expect(stderr).toMatch(/warning: mul: 1 float16 overflow/);
  });

  test("--partials float16 loses what float32 keeps", async () => {
    const shape = [1, 4096];
    const row = { ...half("row", Array(4096).fill(1.001)), shape };
    const column = { ...half("column", Array(4096).fill(1.1)), shape: shape.toReversed() };
    const ops = [{ op: "matmul", inputs: { lhs: "row", rhs: "column" }, outputs: ["y"] }];
    const files = { "g.json": graphFile({ tensors: [row, column], ops, outputs: ["y"] }) };
    const dot = async (type) =>
      (await run(files, `g.json --tiles 1 --partials ${type}`)).output("y").data[0];
    // 4096 × 1.0009765625 × 1.099609375 = 4508.4, and float16 steps by 4 there.
    expect(await dot("float32")).toBe(4508);
    expect(await dot("float16")).not.toBe(4508);
  });

  test("--gradients adds z.grad as an input, and x.grad and y.grad as outputs", async () => {
    const files = { "g.json": scaledAddGraph(), dz: writeNpy(x) };
    const { output } = await run(files, "g.json --gradients --input z.grad=dz");
    expect(output("x.grad").data).toEqual([2, 4, 6, 8, 10, 12]);
    expect(output("y.grad").data).toEqual([-1, -2, -3, -4, -5, -6]);
  });

  test("without --json it prints the verdict, the estimates and the values", async () => {
    const cwd = folderWith({ "g.json": square });
    const { stdout } = await tilescope(["run", "g.json"], { cwd });
    expect(stdout).toMatch(/^cycles +[\d,]+ estimated/m);
    expect(stdout).toMatch(/^y +float16\[4\] +1 to Infinity +\[1, 4, 9, Infinity\]$/m);
  });
});

describe("a graph that does not fit", () => {
  const large = (session) => ({ "g.json": scaledAddGraph([512, 512], { session }) });

  test("ends with status 3, its profile and no output", async () => {
    const { status, stderr, json, cwd } = await run(large(), "g.json --tiles 1 --profile p.json");
    expect(stderr).toContain(json.profile.summary);
    expect(readJson(path.join(cwd, "p.json")).fits).toBe(false);
    expect(fs.readdirSync(cwd)).toEqual(["g.json", "p.json"]);
    expect([status, json.error.code]).toEqual([3, "out_of_memory"]);
  });

  test("is refused before its 2^33 random values are drawn", async () => {
    const { status } = await run({ "g.json": scaledAddGraph([2 ** 17, 2 ** 16]) }, "g.json");
    expect(status).toBe(3);
  });

  test.each([
    ["the flag", undefined, "g.json --tiles 1 --allow-out-of-memory"],
    ["its file", { tiles: 1, allowOutOfMemory: true }, "g.json"],
  ])("runs when %s allows it", async (_, session, line) => {
    const { status, json, output } = await run(large(session), line);
    expect([status, json.profile.fits, output("z").shape]).toEqual([0, false, [512, 512]]);
  });
});

describe("output files", () => {
  test("have safe, distinct names inside the folder, whatever the tensors are called", async () => {
    const long = "é".repeat(300);
    const names = ["a/b", "a_b", "A_B", "../up", ".", "-rf", "nul", "\u001b[2J", long, `${long}2`];
    const tensors = names.map((name, i) => ({ name, kind: "constant", ...float32([], [i]) }));
    const files = { "g.json": graphFile({ tensors, outputs: names }) };
    const { json, cwd, output } = await run(files, "g.json");
    const stems = json.outputs.map(({ file }) => path.basename(file, ".npy"));
    const cut = long.slice(0, 60);
    expect(stems.join(" ")).toBe(`a_b_3 a_b A_B_2 _._up _ _rf _nul __2J ${cut} ${cut}_2`);
    expect(stems.map((stem) => output(stem).data[0])).toEqual([...names.keys()]);
    expect(fs.readdirSync(cwd)).toEqual(["g.json", "out"]);

    const { stdout } = await tilescope(["run", "g.json"], { cwd });
    expect(stdout).toContain("\\u001b[2J");
    expect(stdout).not.toContain("\u001b");
  });

  test("are all left as they were when one cannot be written", async () => {
    const graph = scaledAddGraph([2], { outputs: ["x", "z"] });
    const files = { "g.json": graph, "out/x.npy": "earlier", "out/z.npy/file": "" };
    const { status, stderr, cwd } = await run(files, "g.json");
    expect(stderr).toMatch(/cannot write out.z.npy: it is a folder/);
    expect(fs.readFileSync(path.join(cwd, "out/x.npy"), "utf8")).toBe("earlier");
    expect(fs.readdirSync(path.join(cwd, "out"))).toEqual(["x.npy", "z.npy"]);
    expect(status).toBe(2);
  });

  test.each([
    ["--profile ./g.json", /this command reads it/],
    ["--profile p.json --trace p.json", /two results/],
  ])("never replace the model or each other: %s", async (flags, message) => {
    const { status, stderr, cwd } = await run({ "g.json": scaledAddGraph() }, `g.json ${flags}`);
    expect(stderr).toMatch(message);
    expect(readJson(path.join(cwd, "g.json"))).toEqual(scaledAddGraph());
    expect([status, fs.readdirSync(cwd)]).toEqual([2, ["g.json"]]);
  });

  test("go through a link, and leave it a link", async () => {
    const cwd = folderWith({ "g.json": scaledAddGraph(), "real.json": "" });
    fs.symlinkSync("real.json", path.join(cwd, "link.json"));
    await tilescope(["run", "g.json", "--profile=link.json"], { cwd });
    expect(readJson(path.join(cwd, "real.json")).format).toBe("tilescope-profile");
    expect(fs.lstatSync(path.join(cwd, "link.json")).isSymbolicLink()).toBe(true);
  });
});
