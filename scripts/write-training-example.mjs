// node scripts/write-training-example.mjs [FILE]
// Writes examples/training.json through the library, which must be built.

import { writeFileSync } from "node:fs";
import {
  byRef,
  constant,
  createSeeds,
  d2hStream,
  Ir,
  init,
  inSequence,
  ops,
  output,
  transforms,
  variable,
} from "tilescope";
import { fromRoot } from "./lib/process.mjs";
import { uniformSource } from "./lib/random.mjs";

const [POINTS, HIDDEN, GROUPS, CLASSES] = [64, 16, 2, 2];
const [STEPS, LEARNING_RATE, DROPOUT] = [80, 0.3, 0.1];

const UI = {
  title: "A network that trains on the tiles",
  note: "One repeat takes 80 steps down the gradient: a call of the network, a call of the graph that autodiff made of it, and scaled_add_ on each weight. It learns whether a point's two coordinates have the same sign. The weights stay on the tiles, so each run goes on from the last.",
  suggest: ["run", "subgraph"],
  report: "streams",
};

const named = (...outputs) => ({ outputs });

function network(x, labels, seed, w1, gain, bias, w2) {
  const own = (...names) => named(...names.map((name) => `${x.graph}/${name}`));
  const hidden = ops.matmul(x, w1, own("hidden"));
  const normed = ops.groupNorm(hidden, gain, bias, { numGroups: GROUPS });
  const kept = ops.dropout(ops.relu(normed), seed, {
    p: DROPOUT,
    ...own("kept", "mask"),
  });
  const logits = ops.matmul(kept, w2, own("logits"));
  const logProbs = ops.logSoftmax(logits, { axis: 1 });
  return ops.nllLoss(logProbs, labels, { logProb: true, ...own("loss") });
}

function makeWeights() {
  const uniform = uniformSource(7);
  const random = (name, shape, bound) => {
    const values = Array.from(
      uniform(shape, -bound, bound),
      (value) => Number(value.toFixed(2)) + 0,
    );
    return variable(values, { name, shape });
  };
  const filled = (name, value) => variable(new Array(HIDDEN).fill(value), { name });
  return [
    random("w1", [2, HIDDEN], 1),
    filled("gain", 1),
    filled("bias", 0),
    random("w2", [HIDDEN, CLASSES], 0.25),
  ];
}

function makeData() {
  const seed = constant(createSeeds(1), { name: "data_seed" });
  const x = ops.randomNormal(seed, { shape: [POINTS, 2], ...named("x") });
  const product = ops.prod(x, { axis: 1 });
  const agree = ops.greater(product, constant(0, { name: "zero" }));
  return [x, ops.cast(agree, { dataType: "int32", ...named("labels") })];
}

function build(ir) {
  const [data, weights] = [makeData(), makeWeights()];
  const seed = variable(createSeeds(2), { name: "seed" });
  const losses = d2hStream([], "float32", { name: "loss" });
  const forward = ir.createGraph(network, ...data, seed, ...weights);
  const backward = transforms.autodiff(forward, { gradsRequired: forward.inputs.slice(3) });

  function step(x, labels, seed, ...weights) {
    const [now, next] = ops.splitRandomSeed(seed, named("step/seed_now", "step/seed_next"));
    const site = ops.callWithInfo(forward, x, labels, now, weights, named("step/loss"));
    const gradients = ops.call(backward.graph, 1, {
      inputsDict: backward.inputsDict(site),
      ...named(...weights.map((weight) => `${weight}.grad`)),
    });
    ops.hostStore(losses, site.outputs[0]);
    inSequence(() => {
      ops.copyVarUpdate_(seed, next);
      for (const [at, weight] of weights.entries()) {
        ops.scaledAdd_(weight, gradients[at], { b: -LEARNING_RATE });
      }
    });
  }
  const state = [seed, ...weights];
  ops.repeat(ir.createGraph(step, ...data, ...state.map(byRef)), STEPS, data, state);
  ir.numHostTransfers = STEPS;
  output(weights[0]);
}

/** One line for each tensor and each op. */
function print(value, indent = "") {
  const isList = Array.isArray(value);
  const opens = isList ? value.some((entry) => typeof entry === "object") : value?.ops;
  if (!opens) return JSON.stringify(value);
  const inner = `${indent}  `;
  const lines = Object.entries(value).map(
    ([key, entry]) => `${inner}${isList ? "" : `"${key}": `}${print(entry, inner)}`,
  );
  return `${isList ? "[" : "{"}\n${lines.join(",\n")}\n${indent}${isList ? "]" : "}"}`;
}

await init();
const ir = new Ir();
ir.mainGraph.with(() => build(ir));
// Each graph has a name of its own, so none needs its number. This script's lines mean nothing to a reader.
const text = JSON.stringify(ir.toJSON(), (key, value) => (key === "source" ? undefined : value));
const file = JSON.parse(text.replaceAll(/_subgraph\(\d+\)/g, ""));
const [path = fromRoot("examples", "training.json")] = process.argv.slice(2);
writeFileSync(path, `${print({ ...file, session: { tiles: 8 }, ui: UI })}\n`);
