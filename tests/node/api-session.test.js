// Running, stepping and inspecting.

import {
  constant,
  generateTensor,
  init,
  input,
  load,
  ops,
  output,
  Session,
  variable,
} from "tilescope";
import { describe, expect, test, vi } from "vitest";
import { build, expectRefusal, open, tensor, valuesOf } from "./support/api.js";
import { scaledAddGraph } from "./support/graphs.js";

await init();

const sum = (values) => values.reduce((total, value) => total + value, 0);
const ramp = (dtype, shape) => generateTensor({ dtype, shape }, { kind: "ramp" });
const echo = (dtype, shape, mapping) =>
  build(() => output(input(shape, dtype, { name: "x", mapping })));
const pair = { x: ramp("float32", [2, 3]), y: tensor("float32", [2, 3], [1, 1, 1, 1, 1, 1]) };

describe("a variable", () => {
  const accumulator = () =>
    build(() => {
      const updated = ops.scaledAdd_(variable([0, 100], { name: "w" }), constant([1, 2]));
      output(ops.mul(updated, constant(1), { outputs: ["seen"] }));
    });

  test("is updated by scaled_add_ across runs, in its own session only", () => {
    const ir = accumulator();
    const session = open(ir);
    const runs = [session.run(), session.run(), session.run()];
    expect(runs.map(({ seen }) => valuesOf(seen))).toEqual([
      [1, 102],
      [2, 104],
      [3, 106],
    ]);
    expect(valuesOf(session.value("w"))).toEqual([3, 106]);
    expect(valuesOf(open(ir).run().seen)).toEqual([1, 102]);
  });

  test("is restored by cancel, or by another start, at whichever step", () => {
    const session = open(accumulator());
    session.run();
    const { length } = session.start();
    expect(length).toBeGreaterThan(2);
    for (let steps = 0; steps < length; steps++) {
      const run = session.start();
      expect([run.advance({ steps }), run.position]).toEqual([false, steps]);
      if (steps % 2 === 0) run.cancel();
    }
    expect(valuesOf(session.run().seen)).toEqual([2, 104]);
  });
});

describe("a run", () => {
  test("advances by at least a step, however little time it is given", () => {
    const run = open(load(scaledAddGraph())).start(pair);
    expectRefusal(() => run.outputs(), "invalid_state", /step 0 of/);
    let calls = 1;
    while (!run.advance({ ms: 0 })) calls++;
    expect([calls, run.position]).toEqual([run.length, run.length]);
    expect(valuesOf(run.outputs().z)).toEqual([-1, 1, 3, 5, 7, 9]);
  });

  test("cannot disturb the run that replaced it", () => {
    const session = open(load(scaledAddGraph()));
    const [old, current] = [session.start(pair), session.start(pair)];
    old.cancel();
    expectRefusal(() => old.advance(), "invalid_state", /later run/);
    expect(current.advance()).toBe(true);
  });

  test("refuses an input that was transferred meanwhile", () => {
    const session = open(echo("float32", [8]));
    const x = ramp("float32", [8]);
    const run = session.start({ x });
    structuredClone(x.data, { transfer: [x.data.buffer] });
    expectRefusal(() => run.advance(), "invalid_input", /"x" was transferred/);
    expect(valuesOf(session.run({ x: ramp("float32", [8]) }).x)).toEqual([0, 1, 2, 3, 4, 5, 6, 7]);
  });
});

describe("host data", () => {
  const mappings = [
    { kind: "linear", offset: 5 },
    { kind: "tile", tile: 2 },
    { kind: "grid", splits: [3, 1] },
    { kind: "grid", splits: [7, 9] },
  ];
  const dtypes = "float16 float32 float64 int8 int16 int32 int64 uint8 uint16 uint32 uint64 bool";

  test.each(dtypes.split(" "))("of %s comes back unchanged, in pieces of any size", (dtype) => {
    const shape = [211, 307];
    const x = generateTensor(
      { dtype, shape },
      { kind: "uniform", high: dtype === "bool" ? 1 : 127 },
    );
    const bytesOf = ({ data }) => Buffer.from(data.buffer);
    for (const mapping of mappings) {
      const back = open(echo(dtype, shape, mapping), { tiles: 400 }).run({ x }).x;
      expect(bytesOf(back).equals(bytesOf(x)), JSON.stringify(mapping)).toBe(true);
    }
  });

  test.each([
    ["float32", Float32Array.of(9, 1, 2, 9).subarray(1, 3), [1, 2]],
    // Just above a tie, by less than float32 can tell.
    ["float16", [1 + 2 ** -11 + 2 ** -40, 1e6], [1 + 2 ** -10, Infinity]],
    ["float16", Uint16Array.of(3, 4), [3, 4]],
    ["float64", ["NaN", -0], [NaN, -0]],
    ["int64", [2 ** 40, "-9007199254740993"], [2n ** 40n, -9007199254740993n]],
    ["uint8", BigInt64Array.of(0n, 255n), [0, 255]],
  ])("of %s may be %o", (dtype, data, expected) => {
    expect(valuesOf(open(echo(dtype, [2])).run({ x: tensor(dtype, [2], data) }).x)).toEqual(
      expected,
    );
  });

  test.each([
    ["uint8", 256],
    ["int32", 1.5],
    ["uint64", -1],
    ["bool", 2],
    ["float32", null],
    ["float32", "1"],
  ])("of %s may not hold %o", (dtype, value) => {
    const x = tensor(dtype, [2], [0, value]);
    expectRefusal(() => open(echo(dtype, [2])).run({ x }), "invalid_input", /"x": data\[1\]/);
  });

  test("may have any name", () => {
    const ir = build(() => output(input([], "int8", { name: "__proto__" })));
    const outputs = open(ir).run({ ["__proto__"]: tensor("int8", [], [7]) });
    expect(Object.entries(outputs)).toEqual([["__proto__", tensor("int8", [], Int8Array.of(7))]]);
  });
});

test.each([
  ["a missing input", (s) => s.run({ x: pair.x }), "invalid_input", /"y" is missing/],
  ["an unknown input", (s) => s.run({ ...pair, q: pair.x }), "invalid_input", /no input "q"/],
  ["a wrong type", (s) => s.run({ ...pair, x: ramp("int8", [2, 3]) }), "invalid_input", /int8/],
  [
    "a wrong shape",
    (s) => s.run({ ...pair, x: ramp("float32", [6]) }),
    "invalid_input",
    /\[2, 3\]/,
  ],
  [
    "short data",
    (s) => s.run({ ...pair, x: { ...pair.x, data: [1] } }),
    "invalid_input",
    /6 values/,
  ],
  ["a bare array", (s) => s.run({ ...pair, x: pair.x.data }), "invalid_input", /Float32Array/],
  ["a Map of inputs", (s) => s.run(new Map()), "invalid_input", /a Map/],
  ["an unknown watch", (s) => s.run(pair, { watch: ["q"] }), "unknown_tensor", /"q"/],
  ["a negative limit", (s) => s.start(pair).advance({ steps: -1 }), "invalid_option", /steps/],
  ["an unknown mapping", (s) => s.mapping("q"), "unknown_tensor", /"q"/],
  ["an unknown query", (s) => s.inspect({ kind: "mood" }), "invalid_option", /mood/],
  ["a bad field", (s) => s.inspect({ kind: "memory", step: -1 }), "invalid_option", /step: /],
  ["no query", (s) => s.inspect(), "invalid_option", /query/],
  [
    "an index outside",
    (s) => s.inspect({ kind: "element", tensor: "x", index: [2, 0] }),
    "invalid_option",
    /\[2, 0\]/,
  ],
  ["values before a run", (s) => s.value("z"), "invalid_state", /until a run/],
  ["an unknown option", () => open(load(scaledAddGraph()), { tile: 1 }), "invalid_option", /tile/],
  ["NaN tiles", () => open(load(scaledAddGraph()), { tiles: NaN }), "invalid_option", /tiles/],
  ["a file for an Ir", () => new Session(scaledAddGraph()), "invalid_graph", /an Ir/],
])("a session refuses %s, and goes on", (_, mistake, code, message) => {
  const session = open(load(scaledAddGraph()));
  expectRefusal(() => mistake(session), code, message);
  expect(valuesOf(session.run(pair).z)).toEqual([-1, 1, 3, 5, 7, 9]);
});

test("a graph that does not fit compiles, and is refused before its inputs are looked at", () => {
  const session = open(echo("float32", [2 ** 17, 2 ** 16]), { tiles: 1472 });
  expect(session.profile().fits).toBe(false);
  expectRefusal(() => session.run(), "out_of_memory", /tile/i);
});

test("a failure inside the engine closes that session, and no other", () => {
  const ir = load(scaledAddGraph());
  const bystander = open(ir);
  // Like a trap, an exception from a call back into JavaScript unwinds with no clean-up in Rust.
  for (let round = 0; round < 2; round++) {
    const victim = new Session(ir, { tiles: 1 });
    const run = victim.start(pair);
    vi.spyOn(performance, "now").mockImplementationOnce(() => {
      throw new Error("the clock stopped");
    });
    expectRefusal(() => run.advance({ ms: 1 }), "internal", /the clock stopped/);
    vi.restoreAllMocks();
    expectRefusal(() => victim.profile(), "invalid_state", /make a new session/);
    victim.dispose();
  }
  expect(valuesOf(bystander.run(pair).z)).toEqual([-1, 1, 3, 5, 7, 9]);
});

test("a session is a snapshot, and its outputs outlive it", () => {
  const ir = load(scaledAddGraph());
  const session = open(ir);
  ir.mainGraph.with(() => output(constant(1)));
  const outputs = session.run(pair);
  session.dispose();
  expect(outputs).toEqual({ z: tensor("float32", [2, 3], Float32Array.of(-1, 1, 3, 5, 7, 9)) });
  expectRefusal(() => session.profile(), "invalid_state", /disposed/);
});

describe("inspect", () => {
  const shape = [2, 3, 4];
  const whole = { rowAxes: [0, 1], columnAxes: [2], maxWidth: 99, maxHeight: 99 };

  function transposing() {
    const ir = build(() => {
      const x = input(shape, "float32", {
        name: "x",
        mapping: { kind: "grid", splits: [2, 1, 2] },
      });
      output(ops.add(x, x, { outputs: ["y"] })).setMapping({ kind: "grid", splits: [1, 3, 1] });
    });
    const session = open(ir);
    session.run({ x: ramp("float32", shape) }, { watch: ["x"] });
    return session;
  }

  test.each([
    [{ rowAxes: [2], columnAxes: [0], at: [0, 1] }, 2, [4, 16, 5, 17, 6, 18, 7, 19]],
    [{ rowAxes: [1, 0], columnAxes: [] }, 1, [0, 12, 4, 16, 8, 20]],
    [{ rows: [4, 99], columns: [1, 3] }, 2, [17, 18, 21, 22]],
    [{ maxWidth: 3, maxHeight: 2 }, 2, [0, 2, 12, 14]],
    [{ maxWidth: 3, maxHeight: 2, peaks: true }, 2, [9, 11, 21, 23]],
    [{ shape: [2, 12], rowAxes: [0], columnAxes: [1], columns: [11, 12] }, 1, [11, 23]],
    [{ maxWidth: 3, maxHeight: 2, peaks: true }, 2, [9, 11, 21, 23]],
    [{ rows: [6, 9] }, 4, []],
  ])("samples the window %j", (changes, width, expected) => {
    const answer = transposing().inspect({
      kind: "values",
      tensor: "x",
      window: { ...whole, ...changes },
    });
    expect([answer.width, answer.height, valuesOf(answer)]).toEqual([
      width,
      expected.length / width,
      expected,
    ]);
  });

  test.each([
    [{ rowAxes: [3] }, /no axis 3/],
    [{ rowAxes: [2] }, /twice/],
    [{ rowAxes: [0], at: [0, 3] }, /outside/],
    [{ shape: [5, 5] }, /cannot be viewed/],
    [{ maxWidth: 0 }, /at least 1/],
    [{ rows: [2, 1] }, /begin, end/],
  ])("refuses the window %j", (changes, message) => {
    const query = { kind: "owners", tensor: "x", window: { ...whole, ...changes } };
    expectRefusal(() => transposing().inspect(query), "invalid_option", message);
  });

  test("owners, shares, elements and counts agree with the mapping", () => {
    const session = transposing();
    const owners = session.inspect({ kind: "owners", tensor: "x", window: whole }).data;
    const { elements } = session.inspect({ kind: "tensor", tensor: "x" });
    for (const [tile, intervals] of session.mapping("x").entries()) {
      expect(session.inspect({ kind: "share", tensor: "x", tile })).toMatchObject({
        intervals,
        elements: 6,
        bytes: 24,
      });
      const held = intervals.flatMap(([begin, end]) => [...owners.subarray(begin, end)]);
      expect(held).toEqual(Array(6).fill(tile));
    }
    expect(elements).toEqual(Float64Array.of(6, 6, 6, 6));
    expect(session.inspect({ kind: "element", tensor: "x", index: [1, 2, 0] })).toEqual({
      step: 0,
      limit: 2 ** 128 - 2 ** 104,
      tile: 2,
      flatIndex: 20,
      value: 20,
    });
  });

  test("steps, activity, transfers and the trace add up to the profile", () => {
    const session = transposing();
    const { cycles, exchangeBytes, target } = session.profile();
    const steps = session.inspect({ kind: "steps" });
    const moved = steps.map(({ index }) =>
      sum(session.inspect({ kind: "transfers", step: index }).bytes),
    );
    expect(exchangeBytes).toBeGreaterThan(0);
    expect(sum(moved)).toBe(exchangeBytes);
    expect(sum(session.inspect({ kind: "activity" }).receivedBytes)).toBe(exchangeBytes);
    const spans = session.trace().traceEvents.filter(({ ph, cat }) => ph === "X" && cat !== "op");
    expect(spans.map(({ name }) => name)).toEqual(steps.map(({ name }) => name));
    expect(((spans.at(-1).ts + spans.at(-1).dur) * target.clockHz) / 1e6).toBeCloseTo(cycles.total);
  });

  test("statistics count what is not finite apart, and survive the largest floats", () => {
    const statistics = (data) => {
      const session = open(echo("float64", [data.length]));
      session.run({ x: tensor("float64", [data.length], data) });
      return session.inspect({ kind: "statistics", tensor: "x", bins: 2 });
    };
    expect(statistics([0, 0, 4, 4, NaN, -Infinity])).toEqual({
      saturated: 0,
      subnormals: 0,
      largestIndex: 4,
      leastMagnitude: 4,
      firstExponent: 2,
      byExponent: Float64Array.of(2),
      count: 6,
      min: 0,
      max: 4,
      mean: 2,
      std: 2,
      nans: 1,
      infinities: 1,
      zeros: 2,
      histogram: Float64Array.of(2, 2),
    });
    expect(statistics([-1.7e308, 1.7e308])).toMatchObject({ mean: 0, std: 1.7e308 });
    expect(statistics([NaN])).toMatchObject({ min: NaN, mean: NaN, nans: 1 });
  });

  test("values follow the latest run", () => {
    const session = open(echo("int32", []));
    const query = { kind: "element", tensor: "x", index: [] };
    expect(session.inspect(query)).not.toHaveProperty("value");
    for (const value of [1, 2]) {
      session.run({ x: tensor("int32", [], [value]) });
      expect(session.inspect(query).value).toBe(value);
    }
  });
});

test("a watched join is whole, though nothing keeps its first pieces alive", () => {
  const ir = build(() => {
    const [x, y] = ["x", "y"].map((name) => input([2], "float32", { name }));
    const negated = ops.negate(y);
    const last = ops.cumsum(ops.cumsum(ops.abs(negated)));
    ops.concat([x, negated, last], { outputs: ["joined"] });
    output(last);
  });
  const inputs = { x: tensor("float32", [2], [1, 2]), y: tensor("float32", [2], [3, 4]) };
  for (const tiles of [1, 3]) {
    const session = open(ir, { tiles });
    session.run(inputs, { watch: ["joined"], precision: true });
    expect(valuesOf(session.value("joined"))).toEqual([1, 2, -3, -4, 3, 10]);
    expect(session.inspect({ kind: "precision" }).origins).toEqual([]);
  }
});
