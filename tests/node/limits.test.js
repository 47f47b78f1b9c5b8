// The limits of docs/limits.md. Each refusal comes from a process of its own, whose peak memory is read.

import { truncateSync } from "node:fs";
import path from "node:path";
import { constants, deflateRawSync } from "node:zlib";
import { init, input, load, ops, output, variable } from "tilescope";
import { describe, expect, test } from "vitest";
import { encodeModel, encodeTensor, float32, node } from "../../scripts/lib/onnx.mjs";
import { build, expectRefusal, open, tensor, valuesOf } from "./support/api.js";
import { BUILT, execute } from "./support/cli.js";
import { folderWith } from "./support/folders.js";
import { batchModel, graphFile, input as inputEntry, scaledAddGraph } from "./support/graphs.js";
import { npy, npz } from "./support/numpy.js";

await init();

const MOST_BYTES = 500e6;
const REPORT_MEMORY = `data:text/javascript,process.on("exit", () => console.error(process.resourceUsage().maxRSS))`;

/** A file that starts so, and whose other bytes take no room on the disk. */
const sparse = (start, length) => ({ start, length });

const withText = (key, text) => JSON.stringify(scaledAddGraph()).replace("{", `{"${key}":${text},`);
const withInput = (shape, session) =>
  graphFile({ tensors: [inputEntry("x", "float32", shape)], outputs: ["x"], session });

/** An archive whose one array inflates to 4 GiB of zeros, and that says it takes `claimed` bytes. */
function bomb(claimed) {
  const part = deflateRawSync(Buffer.alloc(2 ** 24), { finishFlush: constants.Z_FULL_FLUSH });
  const archive = npz(
    { x: Buffer.concat([...Array(256).fill(part), deflateRawSync("")]) },
    { compressed: false },
  );
  const entry = archive.lastIndexOf("PK\x01\x02");
  archive.writeUInt16LE(8, entry + 10);
  archive.writeUInt32LE(claimed, entry + 24);
  return archive;
}

/** Each function calls the next twice. */
function doublingFunctions() {
  const call = (level, from, to) => node(`F${level}`, [from], to, { domain: "own" });
  const functions = Array.from({ length: 40 }, (_, level) => ({
    ...{ name: `F${level}`, domain: "own", input: ["a"], output: ["c"] },
    node:
      level < 39
        ? [call(level + 1, "a", "b"), call(level + 1, "b", "c")]
        : [node("Relu", ["a"], "c")],
  }));
  return encodeModel({ ...batchModel(), nodes: [call(0, "x", "y")], functions });
}

/** A model's graph, of 2^23 empty messages in one of its fields. */
const emptyParts = (tag) =>
  Buffer.concat([
    Buffer.of(0x3a, 0x80, 0x80, 0x80, 0x08),
    Buffer.alloc(2 ** 24, Buffer.of(tag, 0)),
  ]);

const MODELS = [
  ["a graph file's size", () => sparse("{", 2 ** 29), /smaller than 512 MiB/],
  ["an ONNX file's size", () => sparse("\x08", 2 ** 31), /smaller than 2 GiB/],
  ["nesting", () => withText("ui", "[".repeat(1e6)), /nests more than 100 deep/],
  [
    "listed values",
    () => withText("ui", `[${"0,".repeat(2 ** 24)}0]`),
    /more than 16777216 values/,
  ],
  ["objects", () => withText("ui", `[${"{},".repeat(2 ** 20)}0]`), /more than 1048576 objects/],
  [
    "ops",
    () => graphFile({ ops: Array(250_001).fill({ op: "relu", inputs: { t: "x" } }), outputs: [] }),
    /250000 ops/,
  ],
  ["ONNX nodes", () => emptyParts(0x0a), /250000 ops/],
  ["ONNX parts", () => emptyParts(0x2a), /4194304 names and parts/],
  ["functions that double", doublingFunctions, /written out, the model's functions exceed/],
  [
    "tensors",
    () => ({
      ...withInput([60_000]),
      ops: Array(40).fill({ op: "split", inputs: { t: "x" }, attrs: { splits: 60_000 } }),
    }),
    /500000 tensors/,
  ],
  ["rank", () => withInput(Array(33).fill(1)), /32 axes, found 33/],
  ["elements", () => withInput([2 ** 32, 2 ** 32]), /2\^40 elements/],
  ["tiles", () => withInput([1], { tiles: 65_537 }), /from 1 to 65536/],
  [
    "a run's memory",
    () => withInput([2 ** 30], { allowOutOfMemory: true }),
    /would take 4294967296 bytes/,
  ],
  [
    "a stream's memory",
    () =>
      graphFile({
        streams: [{ name: "s", kind: "h2d", dtype: "int8", shape: [4] }],
        ops: [{ op: "host_load", attrs: { stream: "s" } }],
        outputs: [],
        num_host_transfers: 2 ** 29 + 1,
      }),
    /would take 2147483652 bytes/,
  ],
  [
    "a weight that claims a terabyte",
    () => encodeModel({ ...batchModel(float32([2 ** 38], [1])), inputs: { x: float32([1]) } }),
    /takes 1099511627776 bytes, found 4/,
  ],
];

const INPUTS = [
  ["a CSV file's size", () => sparse("1,".repeat(300), 2 ** 27), /smaller than 128 MiB/],
  [
    "a .npy that claims a terabyte",
    () => npy("<f4", [2 ** 38], [1]),
    /takes 1099511627776 bytes, found 4/,
  ],
  [
    "a .pb that claims a terabyte",
    () => encodeTensor(float32([2 ** 38], [1])),
    /takes 1099511627776 bytes/,
  ],
  ["an archive that unpacks to gigabytes", () => bomb(2 ** 30), /unpacks to 1073741824 bytes/],
  [
    "an archive of another shape",
    () => npz({ x: Buffer.concat([npy("|u1", [6e7], []), Buffer.alloc(6e7)]) }),
    /found \[60000000\]/,
  ],
  ["an archive that hides that", () => bomb(200), /inflates past the 200 bytes claimed/],
];

async function expectCheapRefusal(content, args, words) {
  const cwd = folderWith({ file: content.start ?? content, "g.json": scaledAddGraph() });
  if (content.start) truncateSync(path.join(cwd, "file"), content.length);
  const { status, stderr } = await execute(
    process.execPath,
    ["--import", REPORT_MEMORY, BUILT, "run", ...args],
    { cwd },
  );
  expect([status, stderr]).toEqual([2, expect.stringMatching(words)]);
  expect(1024 * Number(stderr.trim().split("\n").at(-1))).toBeLessThan(MOST_BYTES);
}

describe("the CLI refuses, within 500 MB", () => {
  test.each(MODELS)("%s", (_, make, words) => expectCheapRefusal(make(), ["file"], words));
  test.each(INPUTS)("%s", (_, make, words) =>
    expectCheapRefusal(make(), ["g.json", "--input=x=file"], words),
  );
  test("a target's size", () =>
    expectCheapRefusal(sparse("{", 2 ** 30), ["g.json", "--target=file"], /may have 16777216/));
});

test("a graph file with large weights that does not fit is told so", async () => {
  const w = {
    name: "w",
    kind: "variable",
    dtype: "uint8",
    shape: [4e8],
    data: { external: "w.bin" },
  };
  const cwd = folderWith({ "g.json": graphFile({ tensors: [w], outputs: ["w"] }), "w.bin": "" });
  truncateSync(path.join(cwd, "w.bin"), 4e8);
  expect(
    (await execute(process.execPath, [BUILT, "run", "g.json", "--tiles=4"], { cwd })).status,
  ).toBe(3);
});

test("a pipe is read, but not without end", async () => {
  const cwd = folderWith({ "g.json": scaledAddGraph([1]) });
  const piped = (source) =>
    execute(
      "sh",
      ["-c", `${source} | "$0" "$1" run g.json --input x=/dev/stdin`, process.execPath, BUILT],
      { cwd },
    );
  expect((await piped("echo 1")).status).toBe(0);
  expect((await piped("yes 1")).stderr).toContain("smaller than 128 MiB");
});

test("brackets and commas in strings count towards no limit", () => {
  const ui = `\\"${"[{,".repeat(200)}`;
  expect(load(JSON.stringify(scaledAddGraph([1], { ui }))).toJSON().ui).toBe(ui);
});

describe("a broadcast takes no memory on the tiles, but is refused where it is", () => {
  const spread = (shape) => ops.expand(variable([1]), { shape });

  test.each([
    ["an output", () => spread([2 ** 30]), /the outputs would take 4294967296 bytes/],
    [
      "a product's inner axis",
      () => ops.matmul(spread([1, 2 ** 29]), spread([2 ** 29, 1])),
      /use more tiles/,
    ],
    ["searched", () => ops.argmax(spread([2 ** 29])), /use more tiles/],
    ["added up", () => ops.sum(spread([2 ** 32 + 1])), /use more tiles/],
  ])("%s", (_, make, words) => {
    const session = open(
      build(() => output(make())),
      { tiles: 1, allowOutOfMemory: true },
    );
    expectRefusal(() => session.run(), "too_large", words);
  });
});

test("the peaks of a long line are found across the parts that it is read in", () => {
  const [length, step] = [210_000, 30_000];
  const data = Float32Array.from({ length }, (_, at) => (at % step === 5600 ? at : 0));
  const session = open(build(() => output(input([length], "float32", { name: "x" }))));
  session.run({ x: tensor("float32", [length], data) });
  for (const [rowAxes, columnAxes] of [
    [[], [0]],
    [[0], []],
  ]) {
    const window = { rowAxes, columnAxes, maxWidth: 7, maxHeight: 7, peaks: true };
    expect(valuesOf(session.inspect({ kind: "values", tensor: "x", window }))).toEqual(
      [...data].filter(Boolean),
    );
  }
});
