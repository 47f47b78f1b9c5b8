// A stack of dense layers with 604 MB of float16 weights.

import { load } from "tilescope";

const [LAYERS, WIDTH, ROWS] = [18, 4096, 4];

/** Halves of either sign from 2^-6 to 2^-5, which keep the layers' values near 1. */
function weights(seed) {
  const halves = new Uint16Array(WIDTH * WIDTH);
  for (let at = 0, state = seed; at < halves.length; at++) {
    state = Math.imul(state, 1664525) + 1013904223;
    halves[at] = 0x2400 | ((state >>> 16) & 0x83ff);
  }
  return new Uint8Array(halves.buffer);
}

export function heavyModel() {
  const layers = Array.from({ length: LAYERS }, (_, layer) => layer);
  const weight = { kind: "variable", dtype: "float16", shape: [WIDTH, WIDTH] };
  const graph = {
    format: "tilescope-graph",
    version: 1,
    tensors: [
      { name: "h0", kind: "input", dtype: "float16", shape: [ROWS, WIDTH] },
      ...layers.map((at) => ({ name: `w${at}`, ...weight, data: { external: `w${at}` } })),
    ],
    ops: layers.flatMap((at) => [
      { op: "matmul", inputs: { lhs: `h${at}`, rhs: `w${at}` }, outputs: [`p${at}`] },
      { op: "tanh", inputs: { t: `p${at}` }, outputs: [`h${at + 1}`] },
    ]),
    outputs: [`h${LAYERS}`],
  };
  const externalData = Object.fromEntries(layers.map((at) => [`w${at}`, weights(at + 1)]));
  return load(graph, { externalData });
}
