// What real models need of the CLI: archives of inputs, float16, progress, and reports by module.

import * as fs from "node:fs";
import path from "node:path";
import { zipSync } from "fflate";
import { init, writeNpy } from "tilescope";
import { beforeAll, describe, expect, test } from "vitest";
import { encodeModel, float32, int64, node, writeCase } from "../../scripts/lib/onnx.mjs";
import { fromRoot } from "../../scripts/lib/process.mjs";
import { execute, tilescope, tilescopeJson } from "./support/cli.js";
import { folderWith } from "./support/folders.js";
import { batchModel, externalWeight, graphFile, input, scaledAddGraph } from "./support/graphs.js";

beforeAll(() => init());

const command = (files, line) => tilescope(line.split(" "), { cwd: folderWith(files) });
const json = (files, line) => tilescopeJson(line.split(" "), { cwd: folderWith(files) });

describe(".npz inputs", () => {
  const npy = (...data) => writeNpy(float32([2], data));
  const files = (members, level = 0) => ({
    "g.json": scaledAddGraph([2]),
    "in.npz": zipSync(members, { level }),
  });
  const named = () => ({ "y.npy": npy(1, 2), "x.npy": npy(10, 20) });

  test.each([
    ["stored", () => files(named()), "--input in.npz"],
    ["compressed", () => files(named(), 6), "--input in.npz"],
    [
      "by position",
      () => files({ "arr_0.npy": npy(10, 20), "arr_1.npy": npy(1, 2) }),
      "--input in.npz",
    ],
    [
      "one by one",
      () => files({ ...named(), "z.npy": npy(0, 0) }),
      "--input x=in.npz --input y=in.npz",
    ],
    [
      "under any name if alone",
      () => ({ ...files({ "a.npy": npy(10, 20) }), "y.npy": npy(1, 2) }),
      "--input x=in.npz --input y=y.npy",
    ],
  ])("are read %s", async (_, make, flags) => {
    const { json: result } = await json(make(), `run g.json --tiles 2 ${flags}`);
    expect([result.outputs[0].first, result.madeUpInputs]).toEqual([[19, 38], []]);
  });

  test("that are damaged or do not suit the model are refused by name", async () => {
    const good = zipSync(named(), { level: 0 });
    const changed = Uint8Array.from(good);
    changed[Buffer.from(good).indexOf(npy(1, 2).subarray(-8)) + 1] ^= 1;
    for (const [archive, flags, message] of [
      [changed, "in.npz", /y.npy fails its checksum/],
      [good.subarray(0, -30), "in.npz", /in.npz: the archive is cut short or damaged/],
      [zipSync({ "notes.txt": npy(1, 2) }), "in.npz", /no .npy file/],
      [zipSync({ "w.npy": npy(1, 2) }), "in.npz", /no input "w"; its inputs are x, y/],
      [good, "w=in.npz", /no array "w"; its arrays are y, x/],
      [good, "in.npz --input x=in.npz", /"x" is given again/],
    ]) {
      const { status, stderr } = await command(
        { ...files({}), "in.npz": archive },
        `run g.json --input ${flags}`,
      );
      expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
    }
  });
});

test("a language model's masks, types and positions are made up to make sense", async () => {
  const names = ["input_ids", "attention_mask", "token_type_ids", "position_ids"];
  const graph = graphFile({
    tensors: names.map((name) => input(name, "int32", [2, 3])),
    ops: [],
    outputs: names,
  });
  const { json: result, stderr } = await json({ "g.json": graph }, "run g.json --tiles 2");
  expect(result.outputs.slice(1).map(({ first }) => first.join(""))).toEqual([
    "111111",
    "000000",
    "012012",
  ]);
  expect(stderr).toContain(
    "seeded random values for input_ids; ones for attention_mask; zeros for token_type_ids",
  );
});

describe("--float16", () => {
  const masked = {
    inputs: { x: float32([2]), attention_mask: int64([2]) },
    weights: { one: float32([], [1]), least: float32([], [-3.4e38]) },
    nodes: [
      node("Cast", ["attention_mask"], "seen", { ints: { to: 1 } }),
      node("Sub", ["one", "seen"], "hidden"),
      node("Mul", ["hidden", "least"], "bias", { name: "/mask/Mul" }),
      node("Add", ["x", "bias"], "y"),
    ],
    outputs: { y: float32([2]) },
  };
  const run = (flags) =>
    json({ "m.onnx": encodeModel(masked) }, `run m.onnx --tiles 2 --float16 ${flags}`);

  test("reports a constant that does not fit, and --precision finds it to be the origin", async () => {
    const { json: result, stderr } = await run("--precision");
    expect(stderr).toContain("note: least, read by /mask/Mul, is -3.4e38, beyond float16's limit");
    expect(result.outputs[0]).toMatchObject({ dtype: "float16", nans: 2 });
    expect(result.precision.origins).toMatchObject([{ tensor: "least.float16", firstNan: "bias" }]);
  });

  test.each([
    "--keep-float32 Mul",
    "--keep-float32 sub,mask",
    "--keep-float32 /mask/Mul",
    "--overflow saturate",
  ])("%s avoids the NaN", async (flags) => {
    expect((await run(flags)).json.outputs[0]).toMatchObject({ dtype: "float16", nans: 0 });
  });

  test("is checked against the float32 outputs", async () => {
    const cwd = folderWith();
    const [x, y] = [
      [0.1, 0.2, 0.3],
      [0.1, 2, 30],
    ].map((data) => float32([1, 3], data));
    writeCase(path.join(cwd, "case"), batchModel(), [{ inputs: { x }, outputs: { y } }]);
    const status = async (rtol) =>
      (await tilescope(["check", "case", "--float16", "--rtol", rtol], { cwd })).status;
    expect([await status("1e-3"), await status("1e-5")]).toEqual([0, 1]);
  });
});

test("links may not lead external data out of the model's folder", async () => {
  const model = (location) => encodeModel(batchModel(externalWeight(location)));
  const weights = new Uint8Array(Float32Array.of(1, 2, 3).buffer);
  const cwd = folderWith({
    "other/w.bin": weights,
    "m/data/w.bin": weights,
    "m/file.onnx": model("out.bin"),
    "m/folder.onnx": model("out/w.bin"),
    "m/inside.onnx": model("in.bin"),
  });
  const links = {
    "m/out.bin": "../other/w.bin",
    "m/out": "../other",
    "m/in.bin": "data/w.bin",
    alias: "m",
  };
  for (const [link, target] of Object.entries(links)) fs.symlinkSync(target, path.join(cwd, link));
  const run = (file) => tilescope(["run", file, "--dim", "batch=1", "--tiles", "2"], { cwd });
  for (const file of ["m/file.onnx", "m/folder.onnx"]) {
    expect(await run(file)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("a link leads out of it"),
    });
  }
  expect((await run("alias/inside.onnx")).status).toBe(0);
});

test("progress goes to a terminal alone, is erased, and stays away from --json", async () => {
  const cwd = folderWith({
    "g.json": scaledAddGraph(),
    "terminal.cjs": "process.stderr.isTTY = true;",
  });
  const main = [
    "--require",
    "./terminal.cjs",
    fromRoot("js", "dist", "cli", "main.js"),
    "run",
    "g.json",
  ];
  const env = { ...process.env, TERM: "xterm" };
  const onTerminal = async (...flags) =>
    (await execute(process.execPath, [...main, ...flags], { cwd, env })).stderr;
  const shown = await onTerminal();
  expect(shown).toMatch(/compiling.*running: 0%, step 0 of \d+/s);
  expect(shown.endsWith("\r\x1b[K")).toBe(true);
  const plain = (await tilescope(["run", "g.json"], { cwd })).stderr;
  expect([plain, await onTerminal("--json")]).toEqual(
    Array(2).fill("note: seeded random values for x, y\n"),
  );
});

test("a long model is reported by module, and an unsupported op makes the figures lower bounds", async () => {
  const layers = Array.from({ length: 60 }, (_, k) =>
    node(k === 59 ? "Det" : "Tanh", [`t${k}`], `t${k + 1}`, {
      name: `/encoder/layer.${k % 3}/unit${k}/Op`,
    }),
  );
  const model = { inputs: { t0: float32([4, 4]) }, nodes: layers, outputs: { t60: float32([]) } };
  const files = { "m.onnx": encodeModel(model) };
  const { status, stdout } = await command(files, "compile m.onnx --tiles 2");
  expect(status).toBe(0);
  expect(stdout.match(/^encoder\/layer\.\d +20 /gm)).toHaveLength(3);
  expect(stdout).toMatch(/^memory +at least /m);
  expect(stdout).toMatch(/^left out +Det/m);
  expect(await command(files, "run m.onnx --tiles 2")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("Det"),
  });
});

test("streams are inputs and outputs with a slice for each transfer", async () => {
  const stream = (name, kind) => ({ name, kind, dtype: "float32", shape: [1] });
  const pass = (t) => [
    { op: "host_load", attrs: { stream: "in" }, outputs: [t] },
    { op: "negate", inputs: { t }, outputs: [`-${t}`] },
    { op: "host_store", inputs: { t: `-${t}` }, attrs: { stream: "out" } },
  ];
  const graph = graphFile({
    streams: [stream("in", "h2d"), stream("out", "d2h")],
    num_host_transfers: 2,
    tensors: [],
    ops: [...pass("a"), ...pass("b")],
    outputs: [],
  });
  const files = { "g.json": graph, "in.npy": writeNpy(float32([2, 1], [3, 4])) };
  const { json: result } = await json(files, "run g.json --tiles 2 --float16 --input in=in.npy");
  expect(result.outputs).toMatchObject([
    { name: "out", dtype: "float32", shape: [2, 1], first: [-3, -4] },
  ]);
});
