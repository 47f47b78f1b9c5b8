// The two engines behind one face: `compile(bytes)` gives `run(inputs)` and `dispose()`.
// A run takes typed arrays and returns the first output's, so host copies count for both.

import * as ort from "onnxruntime-web";
import { init, load, Session } from "tilescope";

export const TILES = 1472;

await init();
ort.env.wasm.numThreads = 1;
ort.env.logLevel = "error";

export const tilescope = {
  compile(bytes) {
    const ir = load(bytes);
    const session = new Session(ir, { target: "mk2", tiles: TILES });
    session.profile();
    const output = ir.outputs[0].name;
    return {
      inputs: ir.inputs,
      run: (inputs) => session.run(inputs)[output].data,
      dispose: () => session.dispose(),
    };
  },
};

export const onnxruntime = {
  version: ort.env.versions.web,
  async compile(bytes) {
    const session = await ort.InferenceSession.create(bytes, { executionProviders: ["wasm"] });
    const wrap = ([name, { dtype, shape, data }]) => [name, new ort.Tensor(dtype, data, shape)];
    return {
      async run(inputs) {
        const outputs = await session.run(Object.fromEntries(Object.entries(inputs).map(wrap)));
        return outputs[session.outputNames[0]].data;
      },
      dispose: () => session.release(),
    };
  },
};
