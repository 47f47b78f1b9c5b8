// Random valid graphs, on random machines and mappings, against the float64 reference.
//
// Each op is held to the reference on the operands that the run gave it, so errors do not pile up.
// The run is then repeated with nothing watched, which must change no bit.

import assert from "node:assert/strict";
import { generateTensor, load, Session } from "tilescope";
import { elementCount } from "../../scripts/lib/random.mjs";
import { anyMachine, anyMappings } from "./machines.js";
import { MAKERS } from "./reference.js";

const MOST_ELEMENTS = 3000;
/** As a share of the largest operand or result: a few roundings of float16, or long sums of the others. */
const TOLERANCE = { float16: 3e-3, float32: 2e-5, float64: 1e-12 };
const LARGEST_FLOAT16 = 65504;

/** A graph file, and the calls that its ops came from. */
export function anyGraph(dice) {
  const dtype = dice.pick(Object.keys(TOLERANCE));
  const [tensors, floats, calls] = [[], [], []];
  function another(shape, indices) {
    const alike = floats.filter((tensor) => String(tensor.shape) === String(shape));
    if (!indices && alike.length > 0 && dice.chance(0.6)) return dice.pick(alike);
    const tensor = { name: `s${tensors.length}`, kind: "input", dtype, shape };
    if (indices) Object.assign(tensor, { kind: "constant", dtype: "int32", data: indices });
    else if (dice.chance(0.4)) {
      const data = dice.list(elementCount(shape), () => dice.int(-16, 16) / 16);
      Object.assign(tensor, { kind: dice.pick(["variable", "constant"]), data });
    }
    tensors.push(tensor);
    if (!indices && shape.length > 0) floats.push(tensor);
    return tensor;
  }
  const shape = dice.list(dice.int(1, 4), () => dice.int(1, 6));
  const longest = Math.max(1, Math.min(300, Math.floor(1500 / elementCount(shape))));
  another(
    dice.chance(0.4) ? shape.with(dice.int(0, shape.length - 1), dice.int(1, longest)) : shape,
  );

  for (const length = dice.int(1, 12); calls.length < length; ) {
    const t = dice.chance(0.6) ? (calls.at(-1) ?? floats[0]) : dice.pick(floats);
    const made = dice.pick(MAKERS)(dice, t, another);
    if (!made || elementCount(made.shape) > MOST_ELEMENTS) continue;
    calls.push({ ...made, name: `r${calls.length}`, kind: "result" });
    floats.push(calls.at(-1));
  }
  const nameOf = (operand) => (Array.isArray(operand) ? operand.map(nameOf) : operand.name);
  const ops = calls.map(({ op, inputs, attrs, name }) => {
    const named = Object.entries(inputs).map(([role, operand]) => [role, nameOf(operand)]);
    return { op, inputs: Object.fromEntries(named), attrs, outputs: [name] };
  });
  const read = new Set(calls.flatMap(({ inputs }) => Object.values(inputs).flat()));
  // A result that nothing reads is still computed, but its memory is soon another's.
  const outputs = calls.filter((call) => dice.chance(read.has(call) ? 0.1 : 0.8)).map(nameOf);
  const file = { format: "tilescope-graph", version: 1, tensors, ops: dice.shuffled(ops), outputs };
  return { file, calls, dtype };
}

const largestOf = (values) => values.reduce((most, value) => Math.max(most, Math.abs(value)), 1);

function checkCall(session, { op, inputs, name, shape, compute }, dtype) {
  const operands = Object.values(inputs)
    .flat()
    .map((operand) => session.value(operand.name));
  const [found, expected] = [session.value(name), compute(...operands)];
  assert.deepEqual(found.shape, shape, `the shape of ${name}, from ${op}`);
  const scale = Math.max(largestOf(expected), ...operands.map(({ data }) => largestOf(data)));
  // Overflow has tests of its own.
  if (!(scale < LARGEST_FLOAT16)) return;
  const wrong = expected.findIndex(
    (value, at) => !(Math.abs(found.data[at] - value) <= TOLERANCE[dtype] * scale),
  );
  assert(
    wrong < 0,
    `${name}, from ${op}: [${wrong}] is ${found.data[wrong]}, not ${expected[wrong]}`,
  );
}

export function fuzz(dice, show) {
  const { file, calls, dtype } = anyGraph(dice);
  const options = anyMachine(dice);
  const mappings = anyMappings(dice, [...file.tensors, ...calls], options);
  show({ ...file, mappings, session: options });
  const ir = load(file, { mappings });
  const draw = (input, seed) => [input.name, generateTensor(input, { kind: "normal", seed })];
  const inputs = Object.fromEntries(ir.inputs.map(draw));
  const session = new Session(ir, options);
  try {
    const watched = session.run(inputs, { watch: "all" });
    for (const call of calls) checkCall(session, call, dtype);
    assert.deepEqual(session.run(inputs), watched, "watching changed a result");
  } finally {
    session.dispose();
  }
  return "accepted";
}
