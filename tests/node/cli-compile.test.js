// tilescope compile, and the machine and graph flags that it shares with the other commands.

import path from "node:path";
import { init, load, Session, targets } from "tilescope";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { encodeModel } from "../../scripts/lib/onnx.mjs";
import { readJson } from "../../scripts/lib/process.mjs";
import { tilescope, tilescopeJson } from "./support/cli.js";
import { folderWith } from "./support/folders.js";
import { batchModel, externalWeight, graphFile, input, scaledAddGraph } from "./support/graphs.js";

const graph = scaledAddGraph([64, 64]);
const matmul = graphFile({
  tensors: [
    input("x", "float32", [512, 512]),
    { name: "w", kind: "variable", dtype: "float32", shape: [512, 512] },
  ],
  ops: [{ op: "matmul", inputs: { lhs: "x", rhs: "w" }, outputs: ["y"] }],
  outputs: ["y"],
});

beforeAll(() => init());

const compile = (files, line) =>
  tilescopeJson(["compile", ...line.split(" ")], { cwd: folderWith(files) });

function librarySession(source, loadOptions, options) {
  const session = new Session(load(source, loadOptions), options);
  onTestFinished(() => session.dispose());
  return session;
}

const asJson = (value) => JSON.parse(JSON.stringify(value));
const libraryProfile = (...args) => asJson(librarySession(...args).profile());

test("--json, --profile and --trace give the library's reports", async () => {
  const cwd = folderWith({ "g.json": graph });
  const args = ["compile", "g.json", "--profile=reports/p.json", "--trace=reports/t.json"];
  const { status, json } = await tilescopeJson(args, { cwd });
  const session = librarySession(graph);
  expect(json).toMatchObject({ format: "tilescope-profile", fits: true, target: { tiles: 1472 } });
  expect(json.memory.bytesByTile).toHaveLength(1472);
  expect(json).toEqual(asJson(session.profile()));
  expect(readJson(path.join(cwd, "reports/p.json"))).toEqual(json);
  expect(readJson(path.join(cwd, "reports/t.json"))).toEqual(asJson(session.trace()));
  expect(status).toBe(0);
});

test("prints a summary, or with --print the tile program", async () => {
  const cwd = folderWith({ "g.json": graph });
  const session = librarySession(graph, {}, { tiles: 4 });
  const summary = await tilescope(["compile", "g.json", "--tiles=4"], { cwd });
  expect(summary.stdout).toContain(session.profile().summary);
  expect(summary.stdout).toMatch(/^target +mk2, 4 tiles of 624 KiB$/m);
  expect(summary.stdout).toMatch(/^scaled_add +scaled_add +[\d,]+/m);
  const program = await tilescope(["compile", "g.json", "--tiles=4", "--print"], { cwd });
  expect(program.stdout.trimEnd()).toBe(session.program().trimEnd());
});

test("needs no weights, which run then asks for", async () => {
  const cwd = folderWith({ "g.json": matmul });
  expect((await tilescope(["compile", "g.json"], { cwd })).status).toBe(0);
  const { status, json } = await tilescopeJson(["run", "g.json"], { cwd });
  expect([status, json.error.code]).toEqual([2, "missing_data"]);
});

test("needs no external data", async () => {
  const files = { "m.onnx": encodeModel(batchModel(externalWeight("gone.bin"))) };
  const { status, json } = await compile(files, "m.onnx --dim batch=1");
  expect([status, json.fits]).toEqual([0, true]);
});

test.each([
  ["--target mk1", { name: "mk1", tiles: 1216 }],
  ["--target bow --tiles 7 --ipus 1", { name: "bow", tiles: 7 }],
  ["--target own.json", { name: "own", tiles: 5, bytesPerTile: 100_000 }],
])("%s chooses the machine", async (flags, target) => {
  const own = { ...targets()[0], name: "own", tiles: 5, bytesPerTile: 100_000 };
  // With a byte order mark, as Windows editors save it.
  const files = { "g.json": graph, "own.json": `\ufeff${JSON.stringify(own)}` };
  expect((await compile(files, `g.json ${flags}`)).json.target).toMatchObject(target);
});

test("the file's session is honoured, and flags override it one by one", async () => {
  const files = { "g.json": { ...graph, session: { target: "mk1", tiles: 16 } } };
  expect((await compile(files, "g.json")).json.target).toMatchObject({ name: "mk1", tiles: 16 });
  const { json } = await compile(files, "g.json --tiles 3");
  expect(json.target).toMatchObject({ name: "mk1", tiles: 3 });
});

test("--memory-proportion bounds a plan", async () => {
  const { json } = await compile(
    { "g.json": matmul },
    "g.json --tiles 16 --memory-proportion 0.05",
  );
  expect(json).toEqual(libraryProfile(matmul, {}, { tiles: 16, availableMemoryProportion: 0.05 }));
  expect(json).not.toEqual(libraryProfile(matmul, {}, { tiles: 16 }));
});

test.each(["--shape x=500x3", "--shape x=500,3", "--dim batch=500"])(
  "%s fixes a symbolic size",
  async (flags) => {
    const model = encodeModel(batchModel());
    const { json } = await compile({ "m.onnx": model }, `m.onnx ${flags}`);
    expect(json).toEqual(libraryProfile(model, { shapes: { x: [500, 3] } }));
  },
);

test("--mappings can overload a tile: status 3 with the profile, unless allowed", async () => {
  const files = { "g.json": scaledAddGraph([512, 512]), m: { y: { kind: "tile", tile: 733 } } };
  expect((await compile(files, "g.json")).status).toBe(0);
  const { status, json, stderr } = await compile(files, "g.json --mappings m");
  expect(json).toMatchObject({ fits: false, memory: { fullestTile: 733 } });
  expect(stderr).toContain("733");
  expect(status).toBe(3);
  expect((await compile(files, "g.json --mappings m --allow-out-of-memory")).status).toBe(0);
});

test("profiles tensors of 2^33 elements", async () => {
  const { status, json } = await compile({ g: scaledAddGraph([2 ** 17, 2 ** 16]) }, "g");
  expect(json.memory.totalBytes).toBeGreaterThanOrEqual(2 * 4 * 2 ** 33);
  expect(status).toBe(3);
});
