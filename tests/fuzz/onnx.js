// Damaged ONNX models: a few of our own, and ONNX's operator tests where the outside data is there.

import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { describeModel, load, readTensor } from "tilescope";
import { encodeModel, encodeTensor, float32, int64, node } from "../../scripts/lib/onnx.mjs";
import { fromRoot } from "../../scripts/lib/process.mjs";
import { hasSharedData, sharedData } from "../../scripts/lib/shared-data.mjs";
import { batchModel, denseModel, externalWeight, reshapeModel } from "../node/support/graphs.js";
import { makeFolder, removeFolder } from "../node/support/scratch.js";
import { mutateBytes, mutateProtobuf } from "./mutate.js";
import { exercise, unlessRefused } from "./outcomes.js";

const LARGEST_MODEL_BYTES = 20_000;

const branch = (op) => ({
  nodes: [node(op, ["called"], `by ${op}`)],
  outputs: { [`by ${op}`]: float32([6]) },
});

/** It has a function, a branch, and a shape that must be folded. */
const NESTED = {
  inputs: { x: float32([2, 3]) },
  weights: { on: { dtype: "bool", shape: [], data: [1] } },
  functions: [
    {
      name: "Twice",
      domain: "own",
      input: ["a"],
      output: ["b"],
      node: [node("Add", ["a", "a"], "b")],
    },
  ],
  nodes: [
    node("Shape", ["x"], "sizes"),
    node("ReduceProd", ["sizes"], "count"),
    node("Reshape", ["x", "count"], "flat"),
    node("Twice", ["flat"], "called", { domain: "own" }),
    node("If", ["on"], "y", {
      graphs: { then_branch: branch("Relu"), else_branch: branch("Neg") },
    }),
  ],
  outputs: { y: float32([6]) },
};

function caseIn(folder) {
  const dataSet = path.join(folder, "test_data_set_0");
  const count = readdirSync(dataSet).filter((name) => name.startsWith("input_")).length;
  const inputs = Array.from({ length: count }, (_, at) =>
    readFileSync(path.join(dataSet, `input_${at}.pb`)),
  );
  return { model: readFileSync(path.join(folder, "model.onnx")), inputs };
}

function outsideCases() {
  const folder = makeFolder();
  try {
    execFileSync("tar", ["-xzf", sharedData("onnx-node.tar.gz"), "-C", folder]);
    const names = readdirSync(folder).filter((name) => name.startsWith("test_"));
    const cases = names.sort().map((name) => caseIn(path.join(folder, name)));
    return cases.filter(({ model }) => model.length < LARGEST_MODEL_BYTES);
  } finally {
    removeFolder(folder);
  }
}

const OWN = [
  ...[NESTED, batchModel(), batchModel(externalWeight("w.bin")), denseModel()].map((model) => ({
    model: encodeModel(model),
    inputs: [],
  })),
  {
    model: encodeModel(reshapeModel),
    inputs: [float32([], [0]), int64([2], [3, -1])].map((t) => encodeTensor(t)),
  },
  caseIn(fromRoot("examples", "onnx", "norm_block")),
];
const OUTSIDE = hasSharedData ? outsideCases() : OWN;

function optionsFor(dice, source, files) {
  const { inputs } = describeModel(source);
  const symbols = inputs.flatMap(({ shape }) =>
    shape.filter((size) => typeof size === "string" && size !== "?"),
  );
  const constants = inputs.flatMap(({ name, decidesShape }, at) => {
    if (!decidesShape || !files[at]) return [];
    return [[name, readTensor(dice.chance(0.3) ? mutateBytes(dice, files[at]) : files[at])]];
  });
  return {
    dims: Object.fromEntries(symbols.map((name) => [name, dice.int(0, 3)])),
    constants: Object.fromEntries(constants),
    externalData: { "w.bin": new Uint8Array(12) },
  };
}

export function fuzz(dice, show) {
  const [{ model, inputs }, donor] = dice.list(2, () =>
    dice.pick(dice.chance(0.15) ? OWN : OUTSIDE),
  );
  const source = dice.chance(0.15)
    ? mutateBytes(dice, model)
    : mutateProtobuf(dice, model, donor.model);
  show(source);
  const ir = unlessRefused(() => load(source, optionsFor(dice, source, inputs)));
  if (!ir) return "refused";
  exercise(ir, dice);
  return "accepted";
}
