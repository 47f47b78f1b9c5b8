// examples/training.json learns, and takes the steps that plain float64 code takes.

import { readFileSync } from "node:fs";
import path from "node:path";
import { init, load } from "tilescope";
import { beforeAll, expect, test } from "vitest";
import { fromRoot, readJson } from "../../scripts/lib/process.mjs";
import { open, valuesOf } from "./support/api.js";
import { execute } from "./support/cli.js";
import { folderWith } from "./support/folders.js";

const EXAMPLE = fromRoot("examples", "training.json");
const WEIGHTS = ["w1", "gain", "bias", "w2"];
const [HIDDEN, GROUP_SIZE, KEPT_SHARE, LEARNING_RATE, EPSILON] = [16, 8, 0.9, 0.3, 1e-5];

beforeAll(() => init());

const range = (length) => Array.from({ length }, (_, i) => i);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const mean = (values) => sum(values) / values.length;

function lossOf({ w1, gain, bias, w2 }, x, mask) {
  const ofPoint = (point) => {
    const [u, v] = [x[2 * point], x[2 * point + 1]];
    const hidden = range(HIDDEN).map((c) => u * w1[c] + v * w1[HIDDEN + c]);
    const kept = hidden.map((value, c) => {
      const first = c - (c % GROUP_SIZE);
      const group = hidden.slice(first, first + GROUP_SIZE);
      const variance = mean(group.map((other) => (other - mean(group)) ** 2));
      const normed = ((value - mean(group)) / Math.sqrt(variance + EPSILON)) * gain[c] + bias[c];
      return (Math.max(normed, 0) * mask[point * HIDDEN + c]) / KEPT_SHARE;
    });
    const logits = range(2).map((label) => sum(kept.map((value, c) => value * w2[2 * c + label])));
    return Math.log(sum(logits.map(Math.exp))) - logits[Number(u * v > 0)];
  };
  return mean(range(x.length / 2).map(ofPoint));
}

/** One step down a gradient found by central differences. */
function descend(weights, loss) {
  const STEP = 1e-7;
  const moved = (name, at, by) => ({
    ...weights,
    [name]: weights[name].with(at, weights[name][at] + by),
  });
  const slope = (name, at) =>
    (loss(moved(name, at, STEP)) - loss(moved(name, at, -STEP))) / (2 * STEP);
  const updated = (name) =>
    weights[name].map((value, at) => value - LEARNING_RATE * slope(name, at));
  return Object.fromEntries(WEIGHTS.map((name) => [name, updated(name)]));
}

test.each([1, 8, 1472])(
  "on %i tiles the loss falls, and goes on falling in the next run",
  (tiles) => {
    const session = open(load(readFileSync(EXAMPLE)), { tiles });
    const [first, second] = [1, 2].map(() => valuesOf(session.run().loss));
    expect(first).toHaveLength(80);
    expect(mean(first.slice(-10))).toBeLessThan(first[0] / 3);
    expect(mean(second.slice(-20))).toBeLessThan(mean(first.slice(-20)));
  },
);

test("its first steps match float64", () => {
  const file = readJson(EXAMPLE);
  const losses = open(load(file), { tiles: 8 }).run().loss.data;
  // With one pass to a run, each step's mask can be read.
  file.ops.find(({ op }) => op === "repeat").attrs.repeat_count = 1;
  const session = open(load(file), { tiles: 8 });
  const read = (name) => valuesOf(session.value(name));
  let weights = Object.fromEntries(WEIGHTS.map((name) => [name, read(name)]));
  const masks = new Set();
  for (const step of range(5)) {
    session.run({}, { watch: ["x", "network/mask"] });
    const [x, mask] = [read("x"), read("network/mask")];
    masks.add(mask.join(""));
    expect(mean(mask)).toBeCloseTo(KEPT_SHARE, 1);
    expect(losses[step]).toBeCloseTo(lossOf(weights, x, mask), 5);
    weights = descend(weights, (trial) => lossOf(trial, x, mask));
    for (const name of WEIGHTS) {
      expect(read(name)).toEqual(weights[name].map((value) => expect.closeTo(value, 5)));
    }
  }
  expect(masks.size).toBe(5);
});

test("its script writes the same file", async () => {
  const fresh = path.join(folderWith({}), "training.json");
  await execute(process.execPath, [fromRoot("scripts", "write-training-example.mjs"), fresh]);
  expect(readJson(fresh)).toEqual(readJson(EXAMPLE));
});
