// The core ops and their gradients against PyTorch's float64 results.

import { init, load, Session, TilescopeError, withGradients } from "tilescope";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { readJson } from "../../scripts/lib/process.mjs";
import { hasSharedData, sharedData } from "../../scripts/lib/shared-data.mjs";
import { expectClose } from "./support/close.js";
import { graphFile, input } from "./support/graphs.js";

const cases = hasSharedData ? readJson(sharedData("core-ops.json")).cases : [];
const refused = cases.filter(({ error }) => error);
const computed = cases.filter(({ error }) => !error);
const differentiated = cases.filter(({ grad }) => grad);
const byName = (list) => list.map((problem) => [problem.name, problem]);

function loadCase({ op, inputs, attrs }) {
  const operands = Object.fromEntries(Object.keys(inputs).map((name) => [name, name]));
  return load(
    graphFile({
      tensors: Object.entries(inputs).map(([name, { dtype, shape }]) => input(name, dtype, shape)),
      ops: [{ op, inputs: operands, attrs, outputs: ["result"] }],
      outputs: ["result"],
    }),
  );
}

function run(ir, tiles, inputs) {
  const session = new Session(ir, { tiles });
  onTestFinished(() => session.dispose());
  return session.run(inputs);
}

describe.skipIf(!hasSharedData)("core-ops.json", () => {
  beforeAll(() => init());

  test("has 33 cases: 15 with gradients, 7 to be refused", () => {
    expect([cases.length, differentiated.length, refused.length]).toEqual([33, 15, 7]);
  });

  describe.each([1, 7, 1472])("on %i tiles", (tiles) => {
    test.each(byName(computed))("%s", (_, problem) => {
      const { result } = run(loadCase(problem), tiles, problem.inputs);
      expectClose(result, problem.outputs[0], problem, "result");
    });

    test.each(byName(differentiated))("gradients of %s", (_, problem) => {
      const wrt = Object.keys(problem.grad.inputs);
      const ir = withGradients(loadCase(problem), { of: "result", wrt });
      const outputs = run(ir, tiles, { ...problem.inputs, "result.grad": problem.grad.output });
      expectClose(outputs.result, problem.outputs[0], problem, "result");
      for (const name of wrt) {
        expectClose(outputs[`${name}.grad`], problem.grad.inputs[name], problem, `${name}.grad`);
      }
    });
  });

  test.each(byName(refused))("refuses %s when the op is added", (_, problem) => {
    const refusal = expect.objectContaining({
      code: expect.stringMatching(/^(invalid_attribute|shape_mismatch|type_mismatch)$/),
      message: expect.stringContaining(problem.op),
    });
    expect(() => loadCase(problem)).toThrow(TilescopeError);
    expect(() => loadCase(problem)).toThrow(refusal);
  });
});
