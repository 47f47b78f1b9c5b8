import type { SessionOptions } from "tilescope";
import convolutional from "../../../examples/conv-lrn.json?url&no-inline";
import float16Overflow from "../../../examples/float16-overflow.json?raw";
import fourIpus from "../../../examples/four-ipus.json?url&no-inline";
import groupNorm from "../../../examples/group-norm.json?raw";
import groupNormNumerics from "../../../examples/group-norm-numerics.json?raw";
import layerNorm from "../../../examples/layer-norm.json?raw";
import lrn from "../../../examples/lrn.json?raw";
import lrnGradient from "../../../examples/lrn-gradient.json?raw";
import matmul from "../../../examples/matmul.json?raw";
import normBlock from "../../../examples/onnx/norm_block/model.onnx?url&no-inline";
import pipeline from "../../../examples/pipeline.json?url&no-inline";
import randomNormal from "../../../examples/random-normal.json?raw";
import randomUniform from "../../../examples/random-uniform.json?raw";
import scaledAdd from "../../../examples/scaled-add.json?raw";
import scaledAddInPlace from "../../../examples/scaled-add-in-place.json?raw";
import scaledAddMemory from "../../../examples/scaled-add-memory.json?raw";
import tileOutOfMemory from "../../../examples/tile-out-of-memory.json?raw";
import training from "../../../examples/training.json?url&no-inline";
import transformer from "../../../examples/transformer-block.json?url&no-inline";
import varianceConversions from "../../../examples/variance-conversions.json?raw";
import { fetchFile } from "../lib/bytes";
import { largestBy } from "../lib/collections";
import type { GraphDocument, PageData } from "./types";

export interface Example {
  title: string;
  /** The op that it uses most. */
  about: string;
  read: () => Promise<Blob>;
  /** For a model whose format has no place for them. */
  options?: SessionOptions;
  ui?: PageData;
}

function example(text: string): Example {
  const { ui, ops }: GraphDocument = JSON.parse(text);
  const kinds = [...Map.groupBy(ops, ({ op }) => op)];
  const [about = ""] = largestBy(kinds, ([, uses]) => uses.length) ?? [];
  return { title: ui.title ?? about, about, read: async () => new Blob([text]) };
}

/** One that is too large to come with the page. */
const fetched = (address: string, title: string, about: string): Example => ({
  title,
  about,
  read: () => fetchFile(address),
});

export const FIRST_EXAMPLE = example(groupNorm);

export const EXAMPLES: Record<string, Example[]> = {
  "Mappings and exchange": [FIRST_EXAMPLE, ...[layerNorm, lrn, scaledAdd, matmul].map(example)],
  Memory: [tileOutOfMemory, scaledAddMemory, scaledAddInPlace].map(example),
  Precision: [float16Overflow, groupNormNumerics, lrnGradient, varianceConversions].map(example),
  "Random numbers": [randomUniform, randomNormal].map(example),
  "Several IPUs": [
    fetched(fourIpus, "A model split over four IPUs", "ipus"),
    fetched(pipeline, "A pipeline placed by hand", "ipu_copy"),
  ],
  Models: [
    fetched(convolutional, "A convolutional network", "conv, lrn"),
    fetched(transformer, "A transformer block", "scopes"),
    fetched(training, "A network that trains on the tiles", "repeat"),
    {
      title: "A small ONNX model",
      about: "model.onnx",
      read: () => fetchFile(normBlock),
      options: { tiles: 16 },
      ui: {
        note: "An ONNX model opens as a graph like any other, with a cost for each op. Open or drop your own: it never leaves this browser.",
        suggest: ["values", "trace"],
        report: "ops",
      },
    },
  ],
};
