// tilescope check: above all, that it fails when it should.

import { rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { float32, int64, node, writeCase } from "../../scripts/lib/onnx.mjs";
import { readJson } from "../../scripts/lib/process.mjs";
import { tilescope, tilescopeJson } from "./support/cli.js";
import { folderWith } from "./support/folders.js";
import { batchModel, reshapeModel } from "./support/graphs.js";

const INFINITY = Number.POSITIVE_INFINITY;
const row = (...data) => float32([data.length], data);

/** Writes a case whose model gives back its input, so `got` is compared with `expected`. */
function writeEcho(folder, got, ...expectedBySet) {
  const model = { inputs: { x: got }, nodes: [node("Transpose", ["x"], "y")], outputs: { y: got } };
  const dataSets = expectedBySet.map((y) => ({ inputs: { x: got }, outputs: { y } }));
  writeCase(folder, model, dataSets);
}

function folderWithEcho(got, ...expectedBySet) {
  const cwd = folderWith();
  writeEcho(path.join(cwd, "case"), got, ...expectedBySet);
  return cwd;
}

const check = (cwd, line = "case") => tilescopeJson(["check", ...line.split(" ")], { cwd });

describe("the passing rule", () => {
  test.each([
    ["equal values", row(1, -2, 0), row(1, -2, -0), 0],
    ["just inside rtol", row(1000.9), row(1000), 0],
    ["just outside rtol", row(1001.1), row(1000), 1],
    ["just inside atol", row(9e-8), row(0), 0],
    ["just outside atol", row(2e-7), row(0), 1],
    ["a wrong last element", row(1, 2, 3), row(1, 2, 4), 1],
    ["NaN for NaN", row(Number.NaN), row(Number.NaN), 0],
    ["NaN for a number", row(Number.NaN), row(1), 1],
    ["a number for NaN", row(1), row(Number.NaN), 1],
    ["an infinity for itself", row(INFINITY, -INFINITY), row(INFINITY, -INFINITY), 0],
    ["a number for an infinity", row(1), row(INFINITY), 1],
    ["an infinity for its opposite", row(-INFINITY), row(INFINITY), 1],
    ["another shape", row(1, 2), float32([1, 2], [1, 2]), 1],
    ["another type", row(1, 2), int64([2], [1, 2]), 1],
  ])("%s", async (_, got, expected, status) => {
    const result = await check(folderWithEcho(got, expected));
    expect(result.json).toMatchObject({ passed: 1 - status, failed: status, errors: 0 });
    expect(result.status).toBe(status);
  });

  test("tells neighbouring integers above 2^53 apart", async () => {
    const cwd = folderWithEcho(int64([1], [2n ** 60n]), int64([1], [2n ** 60n + 1n]));
    const { status, stdout } = await check(cwd, "case --rtol 0 --atol 0");
    expect(stdout).toContain("expected 1152921504606846977, got 1152921504606846976");
    expect(status).toBe(1);
  });

  test("covers every data set, and names the worst element", async () => {
    const cwd = folderWithEcho(row(1, 2, 3), row(1, 2, 3), row(1.5, 20, 3));
    const { status, stdout } = await tilescope(["check", "case"], { cwd });
    expect(stdout).toContain("FAIL   case");
    expect(stdout).toContain(
      "test_data_set_1, y: 2 of 3 elements out of tolerance; the worst is at [1]: expected 20, got 2",
    );
    expect(status).toBe(1);
  });

  test("covers every output", async () => {
    const cwd = folderWith();
    const nodes = [node("Add", ["x", "x"], "sum"), node("Mul", ["x", "x"], "square")];
    const data = { inputs: { x: row(3) }, outputs: { sum: row(6), square: row(6) } };
    writeCase(path.join(cwd, "case"), { nodes, ...data }, [data]);
    expect((await check(cwd)).json.cases[0].mismatches).toMatchObject([{ output: "square" }]);
  });
});

test.each([
  ["the defaults", {}, "case", 1],
  ["--rtol", {}, "case --rtol 0.1", 0],
  ["--atol", {}, "case --atol 6", 0],
  ["index.json", { rtol: 0.1 }, "case", 0],
  ["index.json, for a path that ends in a dot", { rtol: 0.1 }, "case/.", 0],
  ["the case's entry", { rtol: 0, case: { rtol: 0.1 } }, "case", 0],
  ["the case's entry under cases", { cases: { case: { atol: 6 } } }, "case", 0],
  ["no other case's entry", { other: { rtol: 0.1 } }, "case", 1],
  ["a flag before index.json", { rtol: 0.1 }, "case --rtol 0.01", 1],
  ["nothing that is not a number", { rtol: "0.1" }, "case", 2],
])("tolerances come from %s", async (_, index, line, status) => {
  const cwd = folderWithEcho(row(105), row(100));
  writeFileSync(path.join(cwd, "index.json"), JSON.stringify(index));
  expect((await check(cwd, line)).status).toBe(status);
});

test.each([
  ["model.onnx", /cannot read .*model.onnx/],
  ["test_data_set_0", /no test_data_set_0/],
  ["test_data_set_0/input_0.pb", /0 input files, but the model has 1 input: x/],
  ["test_data_set_0/output_0.pb", /0 output files, but the model has 1 output: y/],
])("a case without %s is an error, never a pass", async (missing, message) => {
  const cwd = folderWithEcho(row(1), row(1));
  rmSync(path.join(cwd, "case", missing), { recursive: true });
  const { status, json } = await check(cwd, ".");
  expect(json.cases[0].error.message).toMatch(message);
  expect([status, json.passed]).toEqual([2, 0]);
});

test("goes on past a damaged case, in a folder of cases or a shell's list", async () => {
  const cwd = folderWith({ "a/model.onnx": "damaged", "index.json": {} });
  writeEcho(path.join(cwd, "b"), row(1), row(2));
  writeEcho(path.join(cwd, "c"), row(1), row(1));
  for (const line of [".", "a b c index.json"]) {
    const { status, json } = await check(cwd, line);
    expect(json.cases.map(({ result }) => result)).toEqual(["error", "fail", "pass"]);
    expect(status).toBe(1);
  }
  expect((await check(cwd, "a c")).status).toBe(2);
  expect((await check(cwd, "index.json")).status).toBe(2);
});

test("binds shapes and symbolic sizes anew for each data set", async () => {
  const cwd = folderWith();
  const data = [1, 2, 3, 4, 5, 6];
  const reshaped = (shape) => ({
    inputs: { x: row(...data), shape: int64([2], shape) },
    outputs: { y: float32(shape, data) },
  });
  const ones = (batch) => ({
    inputs: { x: float32([batch, 3], Array(3 * batch).fill(1)) },
    outputs: { y: float32([batch, 3], Array(batch).fill([1, 10, 100]).flat()) },
  });
  writeCase(path.join(cwd, "reshape"), reshapeModel, [reshaped([2, 3]), reshaped([6, 1])]);
  writeCase(path.join(cwd, "batch"), batchModel(), [ones(1), ones(5)]);
  expect((await check(cwd, ".")).json).toMatchObject({ passed: 2, failed: 0, errors: 0 });
});

test("a case that does not fit gives status 3, and --profile says why", async () => {
  const large = float32([400_000], new Float32Array(400_000));
  const cwd = folderWithEcho(large, large);
  expect((await check(cwd, "case --tiles 1 --profile p.json")).status).toBe(3);
  expect(readJson(path.join(cwd, "p.json")).fits).toBe(false);
  expect((await check(cwd, "case --tiles 1 --allow-out-of-memory")).status).toBe(0);
  expect((await check(cwd, "case case --profile p.json")).status).toBe(2);
});
