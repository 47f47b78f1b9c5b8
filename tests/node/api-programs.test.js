// Subgraphs, streams and autodiff, as PopXL's user guide uses them.

import {
  byRef,
  constant,
  d2hStream,
  describeModel,
  graphInput,
  graphOutput,
  h2dStream,
  Ir,
  init,
  input,
  inSequence,
  load,
  ops,
  output,
  save,
  transforms,
  variable,
} from "tilescope";
import { beforeAll, describe, expect, test } from "vitest";
import { build, expectRefusal, open, tensor, valuesOf } from "./support/api.js";

beforeAll(() => init());

/** Builds an Ir, and gives the values of the tensors that `body` returns, through a saved copy. */
function evaluate(body, inputs = {}) {
  let results;
  const ir = build((graph) => {
    results = body(graph.ir).map(output);
  });
  const found = open(load(JSON.stringify(ir))).run(inputs);
  return results.map((result) => valuesOf(found[result]));
}

class Linear {
  build(x, features) {
    this.w = graphInput([x.shape[1], features], "float32", { name: "w" });
    return ops.matmul(x, this.w);
  }
}

describe("subgraphs", () => {
  test("take tensors, specs and arrays as inputs, and other arguments as they are", () => {
    const ir = new Ir();
    const x = ir.mainGraph.with(() => input([2], "float32", { name: "x" }));
    const total = (first, rest, scale) => ops.scaledAdd(first, ops.add(...rest), { a: scale });
    const graph = ir.createGraph(total, x, [x.spec, { ...x.spec, name: "y" }], 3);
    const ids = ["x", "t", "y"].map((name) => `total_subgraph(0)/${name}`);
    expect(graph.inputs.map(String)).toEqual(ids);
    expect([graph.outputs[0].graph, ...ir.graphs]).toEqual([graph, graph]);
    const [sum] = ir.mainGraph.with(() => ops.call(graph, x, [x, 100]).map(output));
    const found = open(ir).run({ x: tensor("float32", [2], [1, 2]) });
    expect(valuesOf(found[sum])).toEqual([104, 108]);
  });

  test("a module is called at several sites with other weights, and compiled once", () => {
    let y;
    const ir = build(({ ir }) => {
      const [linear, x] = [new Linear(), constant([[1, 2]])];
      const graph = ir.createGraph(linear, x, 2);
      const [swap, scale] = [
        [0, 1, 1, 0],
        [10, 0, 0, 100],
      ].map((w) => variable(w, { shape: [2, 2] }));
      const [h] = ops.call(graph, x, { inputsDict: new Map([[linear.w, swap]]) });
      [y] = ops.call(graph, h, { inputsDict: { [linear.w]: scale } }).map(output);
    });
    const session = open(ir);
    expect(valuesOf(session.run()[y])).toEqual([20, 100]);
    const products = session.inspect({ kind: "steps" }).filter(({ name }) => name === "multiply");
    expect(products.map(({ repeats }) => repeats)).toEqual([2]);
  });

  test("a write reaches the caller only by reference", () => {
    const increment = (t) => void ops.add_(t, constant(1));
    const found = evaluate((ir) => {
      const [plain, referred, marked] = [0, 0, 0].map((value) => variable(value));
      const graph = ir.createGraph(increment, plain);
      ops.call(graph, plain);
      ops.repeat(ir.createGraph(increment, byRef(referred)), 3, referred);
      ops.callWithInfo(graph, marked).setParentInputModified(marked);
      return [plain, referred, marked];
    });
    expect(found).toEqual([[0], [3], [1]]);
  });

  test("inSequence orders the ops of a graph made inside it, and calls", () => {
    const readThenWrite = (t) => {
      const before = ops.mul(t, constant(10));
      ops.add_(t, constant(1));
      return before;
    };
    const program = (ir) => {
      const count = variable(1);
      const graph = ir.createGraph(readThenWrite, byRef(count));
      return [...ops.call(graph, count), ...ops.call(graph, count)];
    };
    expect(evaluate((ir) => inSequence(() => program(ir)))).toEqual([[10], [20]]);
    expectRefusal(() => evaluate(program), "ambiguous_order", /Inplacing ambiguity/);
  });

  test("a repeat carries its outputs, all at once", () => {
    const fibonacci = (count) => (ir) => {
      const one = constant(1, { dtype: "int32" });
      return ops.repeat(
        ir.createGraph((a, b) => [b, ops.add(a, b)], one, one),
        count,
        0,
        1,
      );
    };
    expect([0, 1, 30].map((count) => evaluate(fibonacci(count)).flat())).toEqual([
      [0, 1],
      [1, 1],
      [832040, 1346269],
    ]);
  });

  test.each([
    [true, 9],
    [false, 7],
  ])("a conditional on %s", (condition, expected) => {
    const program = (ir) => {
      const [x, constantGraph] = [constant(3), ir.createEmptyGraph("seven")];
      constantGraph.with(() => graphOutput(constant(7)));
      const square = ir.createGraph((t) => ops.mul(t, t), x);
      return ops.conditional(input([], "bool", { name: "c" }), square, constantGraph, {
        thenInputs: [x],
      });
    };
    expect(evaluate(program, { c: tensor("bool", [], [condition]) })).toEqual([[expected]]);
  });

  test("bad calls are refused, and the Ir goes on", () => {
    const foreign = new Ir().createEmptyGraph();
    const found = evaluate((ir) => {
      const x = constant([1, 2]);
      const graph = ir.createGraph((a, b) => ops.add(a, b), x, x);
      const [first] = graph.inputs;
      const refused = [
        [() => ops.call(graph, x), "invalid_graph", /is missing/],
        [() => ops.call(graph, x, x, x), "invalid_graph", /has 2 inputs, but was given 3/],
        [() => ops.call(graph, x, { inputsDict: { [first]: x } }), "invalid_graph", /twice/],
        [() => ops.call(graph, x, x, { inputsDict: { [x]: x } }), "invalid_graph", /no input/],
        [() => ops.call(graph, x, constant(1)), "shape_mismatch", /api-programs.+float32\[2\]/],
        [() => ops.call(graph, x, first), "not_in_graph", /another graph/],
        [() => ops.call(graph, x, "x"), "type_mismatch", /must be a Tensor/],
        [() => ops.call(foreign), "not_in_graph", /another Ir/],
        [() => ops.call(ir.mainGraph), "invalid_graph", /createGraph/],
        [() => ops.repeat(graph, 1.5, x, x), "invalid_attribute", /repeat_count/],
        [
          () => ops.conditional(x, graph, graph, { thenInputs: [x, x], elseInputs: [x, x] }),
          "type_mismatch",
          /bool/,
        ],
        [() => ir.createGraph(() => ops.add(x, x)), "not_in_graph", /Pass it as an input/],
        [() => ir.createGraph(() => variable(1)), "invalid_graph", /main graph/],
        [() => ir.createGraph(() => 1), "type_mismatch", /result/],
        [() => ir.createGraph(async () => {}), "invalid_state", /async/],
        [() => ir.createGraph(() => {}, [x, 1]), "type_mismatch", /mixes/],
        [() => graphInput([2]), "invalid_graph", /subgraphs/],
      ];
      for (const [action, code, message] of refused) expectRefusal(action, code, message);
      const results = ops.call(graph, x, x);
      expectRefusal(() => graph.with(() => graphInput([2])), "invalid_graph", /no longer change/);
      return results;
    });
    expect(found).toEqual([[2, 4]]);
  });
});

describe("streams", () => {
  const runningSum = (passes) =>
    build(({ ir }) => {
      ir.numHostTransfers = 3;
      const xs = h2dStream([2], "float16", { name: "xs" });
      const sums = d2hStream([2], "float16", { name: "sums" });
      h2dStream([1], "float32", { name: "unused" });
      const total = variable([0, 0], { dtype: "float16", name: "total" });
      const step = (t) => ops.hostStore(sums, ops.add_(t, ops.hostLoad(xs)));
      ops.repeat(ir.createGraph(step, byRef(total)), passes, total);
    });
  const xs = tensor("float16", [3, 2], [1, 2, 10, 20, 100, 200]);

  test("a run takes and gives one slice for each transfer", () => {
    const ir = runningSum(3);
    const array = { dtype: "float16", shape: [3, 2] };
    expect([ir.inputs, ir.outputs]).toEqual([
      [{ name: "xs", ...array }],
      [{ name: "sums", ...array }],
    ]);
    expect(describeModel(ir.toJSON()).inputs).toMatchObject(ir.inputs);
    const session = open(ir);
    expect(valuesOf(session.run({ xs }).sums)).toEqual([1, 2, 11, 22, 111, 222]);
    session.writeVariableData("total", tensor("float16", [2], [-1, -2]));
    expect(valuesOf(session.run({ xs }, { precision: true }).sums)).toEqual([
      0, 0, 10, 20, 110, 220,
    ]);
    expect(session.inspect({ kind: "precision" })).toMatchObject({ compared: true, origins: [] });
    expectRefusal(() => session.run({}), "invalid_input", /"xs" is missing.+\[3, 2\]/);
  });

  test("further transfers start again at the first slice, and fewer leave zeros", () => {
    const sums = (passes) => valuesOf(open(runningSum(passes)).run({ xs }).sums);
    expect([sums(4), sums(1)]).toEqual([
      [112, 224, 11, 22, 111, 222],
      [1, 2, 0, 0, 0, 0],
    ]);
  });

  test("a long repeat starts at once, and cancelling it restores the variables", () => {
    const session = open(runningSum(1e9));
    const run = session.start({ xs });
    expect([run.advance({ steps: 20 }), run.position]).toEqual([false, 20]);
    expect(run.length).toBeGreaterThan(3e9);
    run.cancel();
    expect(valuesOf(session.value("total"))).toEqual([0, 0]);
  });
});

describe("autodiff", () => {
  const cube = (x, scale) => ops.mul(ops.mul(ops.mul(x, x), x), scale);

  test("gives a graph to call with the activations of a forward call", () => {
    const found = evaluate((ir) => {
      const [x, scale] = [variable([1, 2]), variable([10, 100])];
      const forward = ir.createGraph(cube, x, scale);
      const site = ops.callWithInfo(forward, x, scale);
      const info = transforms.autodiff(forward);
      expect(site.outputs.length).toBeGreaterThan(1);
      expect(info.expectedInputs[0]).toEqual({
        fwdTensor: forward.outputs[0],
        connectionType: "fwdGrad",
      });
      expect(info.outputs).toEqual(forward.inputs);
      expect(site.parentToGraph(site.graphToParent(forward.outputs[1]))).toBe(forward.outputs[1]);
      const gradientSite = ops.callWithInfo(info.graph, 1, { inputsDict: info.inputsDict(site) });
      const gradients = info.fwdParentInsToGradParentOuts(site, gradientSite);
      return [site.outputs[0], gradients.get(x), gradients.get(scale)];
    });
    expect(found).toEqual([
      [10, 800],
      [30, 1200],
      [1, 8],
    ]);
  });

  test("recurses into calls, and uses the gradient graphs that it is given", () => {
    const found = evaluate((ir) => {
      const x = variable(2);
      const inner = ir.createGraph(cube, x, x);
      const known = transforms.autodiff(inner);
      const outer = ir.createGraph((t) => ops.call(inner, ops.call(inner, t, 1)[0], t)[0], x);
      const all = transforms.autodiff(outer, {
        calledGraphsGradInfo: new Map([[inner, known]]),
        returnAllGradGraphs: true,
      });
      expect([all.size, all.get(inner).graph.id, ir.graphs.length]).toEqual([2, known.graph.id, 4]);
      const info = all.get(outer);
      return ops.call(info.graph, 1, { inputsDict: info.inputsDict(ops.callWithInfo(outer, x)) });
    });
    expect(found).toEqual([[10 * 2 ** 9]]);
  });
});

test("save puts the large weights in a file of their own", () => {
  const ir = build(() => {
    const flags = constant([1, 0, 1], { dtype: "uint8", name: "flags" });
    for (const weight of [flags, variable([1.5, 2, 3], { name: "w" }), constant(4)]) output(weight);
  });
  const { graph, externalData } = save(ir, { external: "w.bin", maxInlineElements: 2 });
  expect(graph.tensors.map(({ data }) => data)).toEqual([
    { external: "w.bin", offset: 0 },
    { external: "w.bin", offset: 4 },
    [4],
  ]);
  expect(load(graph, { externalData }).toJSON()).toEqual(ir.toJSON());
  expect(save(ir)).toEqual({ graph: ir.toJSON(), externalData: {} });
});
