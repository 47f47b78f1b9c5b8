// One call of any op, made up from its schema. If it is accepted, the machine changes no result.

import assert from "node:assert/strict";
import { load, opSchemas, Session } from "tilescope";
import { anyMachine, anyMappings } from "./machines.js";
import { anyInteger } from "./mutate.js";
import { exercise, inputsFor, isQuickToRun, unlessRefused } from "./outcomes.js";

const DTYPES = ["float64", "float32", "float16", "int8", "int32", "int64", "uint32", "bool"];
const EQUATIONS = ["ij,jk->ik", "ii->i", "...i,...i", "ij->", "abc,cb->a", "i,j", "->", "a...a"];
/** float64 sums in another order. Narrower types are only run. */
const TOLERANCE = 1e-9;

function anyAttribute(dice, { name, type, choices }, rank) {
  const integer = () =>
    dice.chance(0.7) ? dice.int(name.includes("ax") ? -1 : 1, 2) : anyInteger(dice);
  const float = () => dice.pick([0, 0.5, 0.5, 1, 2, -1, 1e30, 1e-30]);
  const length = () => dice.pick([1, 1, 2, rank, rank, 2 * rank, 0]);
  return {
    int: integer,
    float,
    bool: () => dice.chance(0.5),
    dtype: () => dice.pick(DTYPES),
    text: () => dice.pick(choices.length > 0 ? choices : EQUATIONS),
    ints: () => dice.list(length(), integer),
    floats: () => dice.list(length(), float),
  }[type]();
}

function anyCall(dice) {
  const { name: op, operands, attributes, inPlace } = dice.pick(opSchemas());
  const dtype = dice.chance(0.6) ? "float64" : dice.pick(DTYPES);
  const size = () =>
    dice.chance(0.95) ? dice.int(1, 4) : dice.pick([0, 37, 2 ** 16, 2 ** 32 + 1]);
  const base = dice.list(dice.int(0, 4), size);
  const tensors = [];
  function operand(role) {
    const shape = dice.pick([
      base,
      base,
      base,
      base.slice(-1),
      base.slice(1, 2),
      [],
      base.map(size),
    ]);
    const isIndex = /ind|label|ids|lens|lengths|^k$/.test(role);
    const own = /seed/.test(role)
      ? { dtype: "uint32", shape: [2] }
      : { dtype: isIndex ? "int32" : dtype, shape };
    tensors.push({
      name: `s${tensors.length}`,
      kind: "input",
      ...own,
      ...(tensors.length === 0 && !/seed/.test(role) && { shape: base }),
    });
    return tensors.at(-1).name;
  }
  const given = ({ required, optional = !required }) => !optional || dice.chance(0.3);
  const inputs = operands
    .filter(given)
    .map(({ name, variadic }) => [
      name,
      variadic ? dice.list(dice.int(1, 3), () => operand(name)) : operand(name),
    ]);
  const attrs = attributes
    .filter(given)
    .map((each) => [each.name, anyAttribute(dice, each, base.length)]);
  const call = {
    op,
    inputs: Object.fromEntries(inputs),
    attrs: Object.fromEntries(attrs),
    outputs: ["y"],
  };
  return {
    inPlace,
    file: { format: "tilescope-graph", version: 1, tensors, ops: [call], outputs: ["y"] },
  };
}

function resultOf(ir, options, inputs) {
  const session = new Session(ir, options);
  try {
    return isQuickToRun(ir, session) ? session.run(inputs()).y : undefined;
  } finally {
    session.dispose();
  }
}

export function fuzz(dice, show) {
  const { file, inPlace } = anyCall(dice);
  show(file);
  const ir = unlessRefused(() => load(file));
  if (!ir) return "refused";
  exercise(ir, dice);
  let drawn;
  const inputs = () => {
    drawn ??= inputsFor(ir, dice);
    return drawn;
  };
  const expected = unlessRefused(() => resultOf(ir, { tiles: 1, allowOutOfMemory: true }, inputs));
  if (!expected) return "accepted";
  const session = { ...anyMachine(dice), ipus: 1 };
  const mappings = anyMappings(dice, inPlace ? file.tensors : ir.tensors, session);
  show({ ...file, mappings, session });
  const found = unlessRefused(() => resultOf(load(file, { mappings }), session, inputs));
  if (!found || ir.tensors.some(({ dtype }) => dtype === "float16" || dtype === "float32"))
    return "accepted";
  const finite = [...expected.data].map((value) => Math.abs(Number(value))).filter(Number.isFinite);
  const allowed =
    found.dtype === "float64" ? TOLERANCE * finite.reduce((a, b) => Math.max(a, b), 1) : 0;
  const agrees = (value, at) =>
    Object.is(value, found.data[at]) || Math.abs(Number(value - found.data[at])) <= allowed;
  const wrong = expected.data.findIndex((value, at) => !agrees(value, at));
  assert(
    wrong < 0,
    `${file.ops[0].op}: [${wrong}] is ${found.data[wrong]}, and ${expected.data[wrong]} on one tile`,
  );
  return "accepted";
}
