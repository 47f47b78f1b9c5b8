// Files as people save them give what clean ones do, or a message that names the cause.

import { readFileSync } from "node:fs";
import path from "node:path";
import { zipSync } from "fflate";
import {
  checkFile,
  compareProfiles,
  init,
  input,
  load,
  ops,
  readTensor,
  Session,
  sweep,
} from "tilescope";
import { readTensors } from "tilescope/npz";
import { describe, expect, test } from "vitest";
import { encodeModel } from "../../scripts/lib/onnx.mjs";
import { build, expectRefusal, open, tensor, valuesOf } from "./support/api.js";
import { tilescope, tilescopeJson } from "./support/cli.js";
import { folderWith } from "./support/folders.js";
import {
  batchModel,
  externalWeight,
  graphFile,
  input as inputEntry,
  scaledAddGraph,
} from "./support/graphs.js";
import { npy, npz } from "./support/numpy.js";

await init();

const ENCODINGS = {
  "a byte-order mark": (text) => Buffer.from(`\ufeff${text}`),
  "UTF-16": (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
  "big-endian UTF-16": (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
  "UTF-16 with no mark": (text) => Buffer.from(text, "utf16le"),
};
const asWindowsText = (value) => JSON.stringify(value, null, "\t").replaceAll("\n", "\r\n");

describe.each(Object.entries(ENCODINGS))("with CRLF and %s", (_, encode) => {
  const name = "Ä 重み ٣ 🙂";
  const graph = {
    outputs: ["y"],
    ops: [
      { outputs: ["y"], inputs: { rhs: "square", lhs: name }, op: "add" },
      { outputs: ["square"], inputs: { lhs: name, rhs: name }, op: "mul" },
    ],
    tensors: [{ data: [2, 3], shape: [2], dtype: "int32", kind: "constant", name }],
    version: 1,
    format: "tilescope-graph",
  };

  test("a graph file, a target, mappings and a profile are read alike", async () => {
    const session = open(load(encode(asWindowsText(graph))));
    expect(valuesOf(session.run().y)).toEqual([6, 12]);
    const profile = encode(asWindowsText(session.profile()));
    expect(compareProfiles(profile, session.profile()).totals.cycles.difference).toBe(0);

    const files = {
      g: graph,
      "t.json": { tiles: 3, name },
      m: { [name]: { kind: "tile", tile: 2 } },
    };
    const cwd = folderWith(
      Object.fromEntries(
        Object.entries(files).map(([file, value]) => [file, encode(asWindowsText(value))]),
      ),
    );
    const { json } = await tilescopeJson(["run", "g", "--target=t.json", "--mappings=m"], { cwd });
    expect([
      json.outputs[0].first,
      json.profile.target.name,
      json.profile.memory.fullestTile,
    ]).toEqual([[6, 12], name, 2]);
  });
});

describe("a tensor file", () => {
  const values = [1, 2.5, -3, 4, 5, 6];
  const like = { name: "x", dtype: "float32", shape: [2, 3] };
  const read = (file, like) => {
    const notices = [];
    return {
      ...readTensor(Buffer.from(file), { like, onNotice: (text) => notices.push(text) }),
      notices,
    };
  };

  test.each([
    ["NumPy's default type", npy("<f8", [2, 3], values)],
    ["big-endian, in Fortran order", npy(">f8", [2, 3], values, { fortran: true, version: 3 })],
    ["commas", "1,2.5,-3\n4,5,6\n"],
    ["tabs, under a header", "a\tb\tc\r\n1\t2.5\t-3\r\n4\t5\t6"],
    [
      "semicolons and decimal commas, under a title",
      "Messung 3;;\n\nA;B;C\n1;2,5;-3\n;;\n4;5;6\n\n",
    ],
    ["spaces and decimal commas", "1 2,5 -3\n4,0 5 6"],
    ["one column", values.join("\n")],
    ["one row", values.join(", ")],
    ["pandas' index", ",0,1,2\n0,1,2.5,-3\n1,4,5,6\n"],
  ])("of %s becomes the input, with a notice", (_, file) => {
    const notices = ['input "x" was converted from float64 to float32'];
    expect(read(file, like)).toEqual({
      ...tensor("float32", [2, 3], Float32Array.from(values)),
      notices,
    });
  });

  test("loses pandas' column numbers only where the shape calls for that", () => {
    const { data, notices } = read("0,1,2\n1,2.5,-3\n4,5,6", like);
    expect([[...data], notices[0]]).toEqual([values, expect.stringContaining("first row")]);
    expect([...read("0,1,2\n4,5,6", like).data]).toEqual([0, 1, 2, 4, 5, 6]);
    expect(read("0,1,2\n4,5,6", { ...like, shape: ["n", 3] }).notices[0]).toContain(
      "taken for data",
    );
  });

  test("fixes a symbolic size by its rows", () => {
    expect(read("1,2,3,4\n5,6,7,8", { dtype: "int8", shape: ["batch", 2, 2] }).shape).toEqual([
      2, 2, 2,
    ]);
    expect(read("1,2,3\n4,5,6", { dtype: "int64", shape: ["batch", "length"] }).shape).toEqual([
      2, 3,
    ]);
  });

  test("is rounded to float16 once, and keeps what is not finite", () => {
    const file = npy("<f8", [3], [1 + 2 ** -11 + 2 ** -40, 65519, -Infinity]);
    expect([...read(file, { dtype: "float16" }).data]).toEqual([1 + 2 ** -10, 65504, -Infinity]);
  });

  test.each([
    [
      npy("<i8", [2], [1, 2 ** 31]),
      "int32",
      [2],
      /data\[1\] is 2147483648, which int32 cannot hold/,
    ],
    [npy("<f8", [1], [0.5]), "int64", [1], /data\[0\] is 0.5/],
    [npy("<f8", [1], [1e39]), "float32", [1], /1e\+39, which is too large for float32/],
    [npy("<i8", [1], [65520]), "float16", [1], /65520, which is too large for float16/],
    [npy("<f8", [4], [1, 2, 3, 4]), "float32", ["n", 2], /shape \[n, 2\], found \[4\]/],
    ["9007199254740993", "int64", [1], /may have lost digits/],
    ["1,2\n3,4\n5,6", "float32", [2, 3], /expected the shape \[2, 3\], found a table of 3 × 2/],
    ["1,5\n2,5\n3,5", "float32", [3], /decimal points/],
  ])("is refused where its values do not fit: %#", (file, dtype, shape, words) => {
    const { place } = expectRefusal(
      () => read(file, { name: "x", dtype, shape }),
      "invalid_input",
      words,
    );
    expect(place.tensor).toBe("x");
  });

  test.each([true, false])(
    "in an archive (compressed: %s) goes by its name or its place",
    (compressed) => {
      const archive = npz(
        { arr_0: npy("<i8", [1], [7]), größe: npy("<f8", [], [0.5]) },
        { compressed },
      );
      expect(readTensors(archive, { like: [{ name: "ids", dtype: "int32" }] })).toEqual({
        ids: tensor("int32", [1], Int32Array.of(7)),
        größe: tensor("float64", [], Float64Array.of(0.5)),
      });
    },
  );

  test("reaches a run through the CLI, and so does a gradient", async () => {
    const cwd = folderWith({
      "g.json": scaledAddGraph(),
      "x.csv": ENCODINGS["UTF-16"]("a;b;c\r\n1;2,5;-3\r\n4;5;6\r\n"),
      "rest.npz": npz({
        y: npy("<i8", [2, 3], [1, 1, 1, 1, 1, 1]),
        "z.grad": npy("<f8", [2, 3], values),
      }),
    });
    const args = ["run", "g.json", "--input=x=x.csv", "--input=rest.npz", "--gradients", "--out=."];
    const { status, stderr } = await tilescope(args, { cwd });
    const output = (name) => valuesOf(readTensor(readFileSync(path.join(cwd, `${name}.npy`))));
    expect(stderr).toContain('note: x.csv: input "x" was converted from float64 to float32');
    expect(stderr).toContain('note: rest.npz: input "y" was converted from int64 to float32');
    expect([status, output("z"), output("x.grad")]).toEqual([
      0,
      [1, 4, -7, 7, 9, 11],
      [2, 5, -6, 8, 10, 12],
    ]);
  });
});

describe("a file that is no model", () => {
  const POINTER = `version https://git-lfs.github.com/spec/v1\noid sha256:${"0".repeat(64)}\nsize 9\n`;
  const CHECKPOINT = zipSync({ "archive/data.pkl": Uint8Array.of(0x80, 2) });

  test.each([
    [POINTER, /a Git LFS pointer.*git lfs pull/],
    [CHECKPOINT, /a PyTorch checkpoint.*torch\.onnx\.export/],
    [Buffer.of(0x80, 2, 0x8a, 0x0a), /a Python pickle/],
    [Buffer.from('\x08\0\0\0\0\0\0\0{"w":{}}'), /safetensors/],
    ["\n\n<!DOCTYPE html>\n<html>", /a web page/],
    [ENCODINGS["UTF-16"]("<HTML><body>"), /a web page/],
    [npy("<f4", [1], [1]), /a NumPy array/],
    [npz({ x: npy("<f4", [1], [1]) }), /\.npz archive/],
    [zipSync({ "[Content_Types].xml": Uint8Array.of(1) }), /a spreadsheet/],
    [zipSync({ "project/data/model.onnx": Uint8Array.of(1) }), /a zip archive/],
    [Buffer.of(0x1f, 0x8b, 8, 0), /gzip/],
    [" \r\n", /empty/],
  ])("is named for what it is: %#", (file, words) => {
    expectRefusal(() => load(Buffer.from(file)), "invalid_file", words);
  });

  test("by its opening alone, as is one that is too large", () => {
    expectRefusal(() => checkFile(CHECKPOINT.subarray(0, 64), 2 ** 40), "invalid_file", /PyTorch/);
    expectRefusal(() => checkFile(Buffer.from("{"), 2 ** 29), "too_large", /512 MiB/);
    expect(() => checkFile(Buffer.from("{"), 2 ** 29 - 1)).not.toThrow();
  });

  test.each([
    ["model.pt", /model\.pt: the file is a PyTorch checkpoint/],
    ["m.onnx --dim=batch=1", /"w\.bin" is a Git LFS pointer/],
    ["g.json --input=x=model.pt", /model\.pt: the file is a PyTorch checkpoint/],
    ["g.json --input=x=w.bin", /w\.bin: the file is a Git LFS pointer/],
    ["g.json --target=w.bin", /w\.bin: the file is a Git LFS pointer/],
    ["g.json --target=later.json", /later\.json: the target has version 2.*newer Tilescope/],
  ])("and so in the CLI: run %s", async (line, words) => {
    const cwd = folderWith({
      "model.pt": CHECKPOINT,
      "m.onnx": encodeModel(batchModel(externalWeight("w.bin"))),
      "w.bin": POINTER,
      "g.json": scaledAddGraph(),
      "later.json": { format: "tilescope-target", version: 2, cores: 4 },
    });
    const { status, stderr } = await tilescope(["run", ...line.split(" ")], { cwd });
    expect([status, stderr]).toEqual([2, expect.stringMatching(words)]);
  });
});

describe("a misspelt name gets the nearest right one", () => {
  const withOp = (op) => () =>
    load(
      graphFile({
        tensors: [inputEntry("x", "float32", [1, 2])],
        ops: [{ inputs: { t: "x" }, ...op }],
        outputs: [],
      }),
    );

  test.each([
    ["group_norm", withOp({ op: "GroupNorm" })],
    ["group_norm", withOp({ op: "gruop_norm" })],
    ["scaled_add", withOp({ op: "scaled_ad" })],
    ["softmax", withOp({ op: "sofmax" })],
    ["size", withOp({ op: "lrn", attrs: { sise: 3 } })],
    ["eps", withOp({ op: "variance_to_inv_std_dev", attrs: { epsilon: 1 } })],
    ["rhs", withOp({ op: "add", inputs: { lhs: "x", rsh: "x" } })],
    ["x", withOp({ op: "relu", inputs: { t: "X" } })],
    ["attrs", withOp({ op: "relu", attributes: {} })],
    ["tiles", () => sweep(scaledAddGraph(), { tile: [2] })],
    ["attrs", withOp({ op: "relu", atrs: {} })],
    ["float32", () => load(graphFile({ tensors: [inputEntry("x", "flaot32", [])], outputs: [] }))],
    ["keepdims", () => build(() => ops.sum(input([2]), { keepDims: true }))],
    [
      "numerics",
      () =>
        new Session(
          build(() => {}),
          { numerix: "popart" },
        ),
    ],
    ["shapes", () => load(scaledAddGraph(), { shape: {} })],
    ["batch", () => load(encodeModel(batchModel()), { dims: { bacth: 1 } })],
  ])("%s: %#", (meant, action) => {
    expect(action).toThrow(`(did you mean "${meant}"?)`);
  });

  test("unless none is near", () => {
    expect(withOp({ op: "frobnicate" })).toThrow(/"frobnicate"; docs/);
  });

  test.each([
    ["run g.json --tiels 4", "--tiles"],
    ["comple g.json", "compile"],
  ])("in the CLI: %s", async (line, meant) => {
    const { status, stderr } = await tilescope(line.split(" "));
    expect([status, stderr]).toEqual([2, expect.stringContaining(`Did you mean ${meant}?`)]);
  });
});
