// Everything in examples/ works as shipped.

import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { init, load, readTensor } from "tilescope";
import { beforeAll, describe, expect, test } from "vitest";
import { fromRoot, readJson } from "../../scripts/lib/process.mjs";
import { execute, tilescope, tilescopeJson } from "./support/cli.js";
import { expectClose } from "./support/close.js";
import { folderWith } from "./support/folders.js";

const graphFiles = readdirSync(fromRoot("examples")).filter((name) => name.endsWith(".json"));

/** The examples that exist to show a failure. */
const DOES_NOT_FIT = "tile-out-of-memory.json";
const OVERFLOWS = "float16-overflow.json";

/** Looser than any op's own error, for differences that a new order of summation brings. */
const ROUNDING = { float16: { rtol: 2e-3, atol: 2e-3 }, float32: { rtol: 1e-4, atol: 1e-5 } };

beforeAll(() => init());

test("the README links an example for each upstream function, and each exists", () => {
  const linked = readFileSync(fromRoot("README.md"), "utf8").match(/(?<=examples\/)[\w-]+\.json/g);
  expect(new Set(linked).size).toBeGreaterThanOrEqual(8);
  expect(graphFiles).toEqual(expect.arrayContaining(linked));
});

describe.each(graphFiles)("%s", (name) => {
  const file = fromRoot("examples", name);

  test("runs as its file says", async () => {
    const { status, json } = await tilescopeJson(["run", file]);
    expect(status).toBe(name === DOES_NOT_FIT ? 3 : 0);
    expect(json.profile.target.tiles).toBe(readJson(file).session?.tiles ?? 1472);
    if (name === DOES_NOT_FIT) return;
    expect(json.outputs.map((output) => output.name)).toEqual(readJson(file).outputs);
    expect(json.overflows.length > 0).toBe(name === OVERFLOWS);
    expect(json.outputs.some(({ nans }) => nans > 0)).toBe(name === OVERFLOWS);
  });

  test("gives the same values on 1,472 tiles, from a copy saved by the library", async () => {
    const cwd = folderWith({ "saved.json": JSON.stringify(load(readFileSync(file))) });
    const run = async (...args) => {
      const { json } = await tilescopeJson(["run", ...args, "--allow-out-of-memory"], { cwd });
      return json.outputs.map((output) => readTensor(readFileSync(path.join(cwd, output.file))));
    };
    const expected = await run(file, "--out=own");
    const got = await run("saved.json", "--out=all", "--tiles=1472");
    expect(got).toHaveLength(readJson(file).outputs.length);
    for (const [i, tensor] of got.entries()) {
      expectClose(tensor, expected[i], ROUNDING[tensor.dtype], `output ${i}`);
    }
  });
});

describe("onnx/norm_block", () => {
  const folder = fromRoot("examples", "onnx", "norm_block");

  test.each([1, 7, 1472])("passes on %i tiles", async (tiles) => {
    const { status, stdout } = await tilescope(["check", folder, `--tiles=${tiles}`]);
    expect(stdout).toContain("1 passed, 0 failed");
    expect(status).toBe(0);
  });

  test("is what its script writes", async () => {
    const fresh = folderWith();
    await execute(process.execPath, [fromRoot("scripts", "write-onnx-example.mjs"), fresh]);
    for (const name of [
      "model.onnx",
      "test_data_set_0/input_0.pb",
      "test_data_set_0/output_0.pb",
    ]) {
      expect(readFileSync(path.join(fresh, name))).toEqual(readFileSync(path.join(folder, name)));
    }
  });
});
