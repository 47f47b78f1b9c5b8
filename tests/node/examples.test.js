// Everything in examples/ works as shipped.

import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import {
  compareTensors,
  generateTensor,
  init,
  load,
  readTensor,
  Session,
  withGradients,
} from "tilescope";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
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

/** A run gives the streams to the host after the tensors. */
function outputsOf(file) {
  const { outputs, streams = [] } = readJson(file);
  return [...outputs, ...streams.flatMap(({ name, kind }) => (kind === "d2h" ? name : []))];
}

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
    expect(json.outputs.map((output) => output.name)).toEqual(outputsOf(file));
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
    expect(got).toHaveLength(outputsOf(file).length);
    for (const [i, tensor] of got.entries()) {
      expectClose(tensor, expected[i], ROUNDING[tensor.dtype], `output ${i}`);
    }
  });
});

describe("the caption tells the truth", () => {
  /** Runs an example as the page does, after `change` has edited its file. */
  function opened(name, change = () => {}) {
    const file = readJson(fromRoot("examples", `${name}.json`));
    change(file);
    const { gradients, data = {} } = file.ui;
    const ir = gradients ? withGradients(load(file), gradients) : load(file);
    const session = new Session(ir, { ...file.session, allowOutOfMemory: true });
    onTestFinished(() => session.dispose());
    const inputs = Object.fromEntries(
      ir.inputs.map(({ name, dtype, shape }, seed) => [
        name,
        generateTensor({ dtype, shape }, data[name] ?? { kind: "normal", seed }),
      ]),
    );
    const run = () => session.run(inputs, { watch: "all", precision: true });
    const outputs = run();
    const { tensors, origins } = session.inspect({ kind: "precision" });
    const steps = session.inspect({ kind: "steps" });
    return {
      ...{ session, run, outputs, origins, steps },
      note: file.ui.note,
      row: (tensor) => tensors.find((row) => row.name === tensor),
      exchanges: steps.filter(({ exchangeBytes }) => exchangeBytes > 0).length,
    };
  }
  const asPinned = (file) => Object.assign(file.session, file.ui.compare);

  test("group-norm", () => {
    const { session, exchanges } = opened("group-norm");
    const channels = Array.from({ length: 16 }, (_, tile) => [[256 * tile, 256 * (tile + 1)]]);
    expect(session.mapping("x")).toEqual(channels);
    expect(exchanges).toBeGreaterThan(0);
  });

  test.each([
    ["layer-norm", 0, [16, 1], 2, 1],
    ["scaled-add", 1, [16, 1], 1, 0],
    ["lrn", 0, [1, 1, 4, 4], 1, 0],
  ])("%s", (name, tensor, splits, before, after) => {
    const { note, exchanges } = opened(name);
    const remapped = opened(name, ({ tensors }) => {
      tensors[tensor].mapping = { kind: "grid", splits };
    });
    expect(note).toContain(splits.join(", "));
    expect([exchanges, remapped.exchanges]).toEqual([before, after]);
  });

  test("tile-out-of-memory", () => {
    const memoryOf = (change) => opened("tile-out-of-memory", change).session.profile().memory;
    expect(memoryOf()).toMatchObject({ verdict: "unbalanced", fullestTile: 733 });
    const linear = memoryOf(({ tensors }) =>
      Object.assign(tensors[1], { mapping: { kind: "linear" } }),
    );
    expect(linear.verdict).toBe("fits");
  });

  test("matmul", () => {
    const { rows, columns, inner } = opened("matmul").session.profile().ops[0].plan;
    expect(rows * columns * inner).toBeGreaterThan(16);
  });

  test("conv-lrn", () => {
    const { session } = opened("conv-lrn");
    const [patch] = session.inspect({ kind: "share", tensor: "edges", tile: 5 }).slices;
    expect(patch).toBe("[0, :, 8:16, 8:16]");
    const { to, from } = session.inspect({ kind: "transfers", op: "conv1", tile: 5 });
    const senders = [...from].filter((_, pair) => to[pair] === 5);
    expect(senders).toEqual(expect.arrayContaining([1, 4, 6, 9]));
  });

  test("transformer-block", () => {
    const { ops } = opened("transformer-block").session.profile();
    const outermost = new Set(ops.map(({ scope }) => scope.split("/")[0]));
    expect([...outermost]).toEqual(["attention", "feed_forward"]);
  });

  test("four-ipus", () => {
    const { session, steps } = opened("four-ipus");
    const { fits, ipus, target } = session.profile();
    expect([fits, ipus.length, (target.tiles * target.bytesPerTile) / 2 ** 20]).toEqual([
      true,
      4,
      2.4375,
    ]);
    const crossing = steps.filter(({ kind }) => kind === "link").map(({ reads }) => reads.length);
    expect(crossing).toEqual([1, 1, 1]);
    const alone = opened("four-ipus", (file) => Object.assign(file.session, { ipus: 1 }));
    expect(alone.session.profile().fits).toBe(false);
  });

  test("pipeline", () => {
    const { steps } = opened("pipeline");
    const of = (name) => steps.filter(({ op }) => op === name);
    const overlap = (some, others) =>
      some.some((a) =>
        others.some((b) => a.start < b.start + b.cycles && b.start < a.start + a.cycles),
      );
    const arrival = steps.filter(({ isOnIoTiles, writes }) => isOnIoTiles && writes.includes("b"));
    expect(overlap(arrival, of("first_a"))).toBe(true);
    expect(overlap(of("first_b"), of("second_a"))).toBe(true);
  });

  test("scaled-add-memory", () => {
    const { session, steps } = opened("scaled-add-memory");
    const sums = steps.filter(({ kind }) => kind === "compute").map(({ index }) => index);
    const held = (step) => session.inspect({ kind: "tile", tile: 0, step }).variables.length;
    expect(sums.map(held)).toEqual([3, 2]);
    expect(session.profile().memory.peakStep).toBe(sums[0]);
  });

  test("scaled-add-in-place", () => {
    const { outputs, run } = opened("scaled-add-in-place");
    expect([outputs.updated.data[0], run().updated.data[0]]).toEqual([8, 16]);
  });

  test("float16-overflow", () => {
    const { origins, row } = opened("float16-overflow");
    expect(origins).toMatchObject([{ op: "mul", cause: "overflow", index: 3 * 64 + 40 }]);
    expect(row("y").nans).toBe(64);
    const saturated = opened("float16-overflow", ({ session }) => {
      session.overflow = "saturate";
    }).row("y");
    expect(saturated.nans).toBe(0);
    expect(saturated.absoluteError).toBeCloseTo(7.175 - 6.605, 2);
  });

  test("group-norm-numerics", () => {
    const { origins, row } = opened("group-norm-numerics");
    expect(origins).toMatchObject([{ op: "group_norm", cause: "digits" }]);
    expect(row("y").error).toBeCloseTo(0.4, 1);
    expect(opened("group-norm-numerics", asPinned).row("y").error).toBeLessThan(1e-3);
    const centred = opened("group-norm-numerics", ({ ui }) => {
      ui.data.x.mean = 0;
    });
    expect(centred.origins).toEqual([]);
    expect(centred.row("y").error).toBeLessThan(2e-3);
  });

  test("lrn-gradient", () => {
    const { row } = opened("lrn-gradient");
    expect(row("y").error).toBeLessThan(1e-6);
    expect(row("x.grad").error).toBeGreaterThan(0.1);
    expect(opened("lrn-gradient", asPinned).row("x.grad").error).toBeLessThan(1e-6);
    const alone = opened("lrn-gradient", ({ ops }) => Object.assign(ops[0].attrs, { size: 1 }));
    expect(alone.row("x.grad").error).toBeLessThan(1e-6);
  });

  test("variance-conversions", () => {
    const { error } = opened("variance-conversions").row("restored");
    expect(Math.round(-Math.log10(error))).toBe(3);
  });

  test("random-uniform", () => {
    const [a, b] = [asPinned, undefined].map((change) => opened("random-uniform", change));
    expect(a.session.mapping("samples")).not.toEqual(b.session.mapping("samples"));
    expect(compareTensors(a.outputs.samples, b.outputs.samples).identical).toBe(true);
  });

  test("random-normal", () => {
    const spread = (change) =>
      opened("random-normal", change).session.inspect({ kind: "statistics", tensor: "total" }).std;
    expect(spread()).toBeCloseTo(Math.SQRT2, 1);
    expect(spread(({ ops }) => Object.assign(ops[2].inputs, ops[1].inputs))).toBeCloseTo(2, 1);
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
