// tilescope sweep, and the reports on plans and IPUs.

import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { init, load, transforms, writeNpy } from "tilescope";
import { beforeAll, expect, test } from "vitest";
import { encodeModel, float32, node } from "../../scripts/lib/onnx.mjs";
import { open, sweptFigures } from "./support/api.js";
import { tilescope, tilescopeJson } from "./support/cli.js";
import { folderWith } from "./support/folders.js";
import { batchModel, denseModel, matmulGraph } from "./support/graphs.js";

beforeAll(() => init());

const mesh = { format: "tilescope-target", version: 1, name: "grid", exchange: "mesh", tiles: 16 };
const files = {
  "m.onnx": encodeModel(denseModel()),
  "g.json": matmulGraph(),
  "mesh.json": mesh,
  "=odd.json": mesh,
  "plans.json": { dense: { rows: 4 } },
  "kept.csv": "earlier",
};
const dense = (batch) => load(files["m.onnx"], { dims: { batch } });
const grouped = (count) => count.toLocaleString("en-US");

async function command(line, { run = tilescope, more } = {}) {
  const cwd = folderWith({ ...files, ...more });
  const read = (name) => readFileSync(path.join(cwd, name), "utf8");
  return { ...(await run(line.split(" "), { cwd })), cwd, read };
}

test("sweeps a symbolic dimension and the hops of a target file's mesh, into a CSV file", async () => {
  const { status, stdout, read } = await command(
    "sweep m.onnx --target mesh.json --vary batch=8..32*4 --vary hop-cycles=0,40 --out out/t.csv",
  );
  expect([status, stdout]).toEqual([0, "4 rows written to out/t.csv\n"]);
  const [heading, ...lines] = read("out/t.csv")
    .trimEnd()
    .split("\n")
    .map((line) => line.split(","));
  const rows = lines.map((cells) => Object.fromEntries(cells.map((c, at) => [heading[at], c])));
  const expected = [8, 32].flatMap((batch) =>
    [0, 40].map((hopCycles) => {
      const { cycles, ...figures } = sweptFigures(dense(batch), { target: { ...mesh, hopCycles } });
      const parts = { cycles: cycles.total, exchangeCycles: cycles.exchange, error: "" };
      const row = { batch, "hop-cycles": hopCycles, ...figures, ...parts };
      return Object.fromEntries(Object.entries(row).map(([key, value]) => [key, String(value)]));
    }),
  );
  expect(rows).toMatchObject(expected);
  expect(Number(rows[3].cycles)).toBeGreaterThan(Number(rows[2].cycles));
});

test("--json and a JSON file hold the same document, with the other flags as the base", async () => {
  const { status, json, read } = await command(
    "sweep m.onnx --dim batch=16 --tiles 4 --keep-float32 tanh --vary target=mk1,mesh.json --vary float16=true --out t.json",
    { run: tilescopeJson },
  );
  const halved = transforms.toFloat16(dense(16), { keepFloat32: ["tanh"] });
  expect(json).toMatchObject({
    format: "tilescope-sweep",
    version: 1,
    vary: { target: ["mk1", "mesh.json"], float16: [true] },
    rows: [
      { values: { target: "mk1" }, ...sweptFigures(halved, { target: "mk1", tiles: 4 }) },
      { values: { target: "mesh.json" }, ...sweptFigures(halved, { target: mesh, tiles: 4 }) },
    ],
  });
  expect([status, JSON.parse(read("t.json"))]).toEqual([0, json]);
});

test("prints a table in which rows that do not fit, and refused ones, are results", async () => {
  const { status, stdout, stderr } = await command(
    "sweep g.json --plans plans.json --vary tiles=2,8 --vary bytesPerTile=8KiB,1MiB",
  );
  const options = { tiles: 8, plans: files["plans.json"], target: { bytesPerTile: 2 ** 20 } };
  const { cycles } = sweptFigures(load(matmulGraph()), options);
  expect(stdout).toMatch(/^ +2 +8,192 +refused$/m);
  expect(stdout).toMatch(/^ +8 +8,192 +too large .* -\d/m);
  expect(stdout).toMatch(new RegExp(`^ +8 +1,048,576 +fits .* ${grouped(cycles.total)} `, "m"));
  expect(stdout).toMatch(/^tiles=2, bytesPerTile=8192: .*needs 4 tiles/m);
  expect([status, stderr]).toEqual([0, "warning: 2 combinations refused\n"]);
});

test("text in a CSV file stays text", async () => {
  const { read } = await command(
    "sweep g.json --plans plans.json --vary target==odd.json --vary tiles=2,4 --out t.csv",
  );
  expect(read("t.csv")).toMatch(/^'=odd\.json,2,+"[^\n]*needs 4 tiles, but[^\n]*"$/m);
});

test.each([
  ["g.json", /required option '--vary/],
  ["g.json --vary tile=4", /cannot vary tile: .*tiles, bytesPerTile/],
  ["g.json --vary tiles=few", /whole number.*"few"/],
  ["g.json --vary tiles=1 --vary tiles=2", /"tiles" is given twice/],
  ["g.json --vary target=mk2,gone.json", /cannot read gone.json/],
  ["g.json --vary tiles=1 --out t.txt", /must end in .csv or .json/],
  ["g.json --vary tiles=1 --out g.json", /this command reads it/],
  ["m.onnx --vary tiles=1,2", /every combination is refused: m.onnx: .*batch/],
])("`sweep %s` is refused, and writes nothing", async (line, message) => {
  const { status, stdout, stderr, cwd, read } = await command(`sweep --out kept.csv ${line}`);
  expect(stderr).toMatch(message);
  expect([status, stdout, read("kept.csv")]).toEqual([2, "", "earlier"]);
  expect(readdirSync(cwd).sort()).toEqual(Object.keys(files).sort());
});

test("a plan from --show-plans can be pinned with --plans", async () => {
  const line = "compile g.json --tiles 16 --show-plans dense";
  const report = open(load(matmulGraph()), { tiles: 16 }).inspect({ kind: "plans", op: "dense" });
  expect((await command(line, { run: tilescopeJson })).json.plans).toEqual(report);
  const { stdout } = await command(line);
  expect(stdout).toMatch(new RegExp(` ${grouped(report.chosen.cycles)} .* chosen$`, "m"));
  expect(JSON.parse(stdout.trimEnd().split("\n").at(-1))).toEqual({ dense: report.chosen.plan });

  const other = report.plans.at(-1);
  const more = { "other.json": { dense: other.plan } };
  const pinned = await command(`${line} --plans other.json`, { more });
  expect(pinned.stdout).toMatch(new RegExp(` ${grouped(other.cycles)} .* pinned$`, "m"));
});

test("the report has a line for each IPU, and marks cycles that no figure stands behind", async () => {
  const { stdout } = await command("compile m.onnx --dim batch=8 --tiles 4 --ipus 2");
  const { ipus, ops, linkBytes } = open(dense(8), { ipus: 2 }).profile();
  expect(stdout).toMatch(/^target +mk2, 2 IPUs, each with 4 tiles/m);
  expect(linkBytes).toBe(8 * 32 * 4);
  expect(stdout).toMatch(/^links +1 KiB between IPUs$/m);
  for (const [index, { ops, cycles }] of ipus.entries()) {
    expect(stdout).toMatch(new RegExp(`^${index} +${ops} .* ${grouped(cycles)} `, "m"));
  }
  for (const [name, mark] of [
    ["second", ""],
    ["squash", " \\*"],
  ]) {
    const { op, ipu, cycles } = ops.find((one) => one.name === name);
    expect(stdout).toMatch(
      new RegExp(`^${name} +${op} +${ipu} +${grouped(cycles)}${mark} +\\d`, "m"),
    );
  }
  expect(stdout).toMatch(/^\* No published figure/m);
});

test("an unsupported op with no reason is listed by its name alone", async () => {
  const odd = { ...batchModel(), nodes: [node("Frobnicate", ["x"], "y", { name: "odd" })] };
  const more = { "odd.onnx": encodeModel(odd) };
  const { stdout } = await command("compile odd.onnx --dim batch=1 --tiles 2", { more });
  expect(stdout).toMatch(/^left out +Frobnicate \(odd\)$/m);
});

test("--input replaces an initializer that is listed as an input, and no other", async () => {
  const listed = { ...batchModel(), inputs: { x: float32([1, 3]), w: float32([3]) } };
  const more = {
    "listed.onnx": encodeModel(listed),
    "plain.onnx": encodeModel(batchModel()),
    "x.npy": writeNpy(float32([1, 3], [1, 2, 3])),
    "w.npy": writeNpy(float32([3], [2, 2, 2])),
  };
  const flags = "--tiles 2 --input x=x.npy --input w=w.npy";
  const { json } = await command(`run listed.onnx ${flags}`, { run: tilescopeJson, more });
  expect(json.outputs[0].first).toEqual([2, 4, 6]);
  const { status, stderr } = await command(`run plain.onnx ${flags}`, { more });
  expect([status, stderr]).toEqual([2, 'error: plain.onnx has no input "w"; its inputs are x\n']);
});
