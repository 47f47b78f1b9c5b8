// What must hold of any file: it is refused in plain words, or all that can be done with it works.

import assert from "node:assert/strict";
import {
  generateTensor,
  load,
  Session,
  TilescopeError,
  transforms,
  withGradients,
} from "tilescope";
import { elementCount } from "../../scripts/lib/random.mjs";

/** Larger programs are compiled but not run, which keeps a case short. */
const MOST_RUN = { bytes: 2 ** 22, cycles: 2e7, elements: 2 ** 20 };

/** What `action` gives, or undefined if it is refused as users' input should be. */
export function unlessRefused(action) {
  try {
    return action();
  } catch (error) {
    if (!(error instanceof TilescopeError) || error.code === "internal") throw error;
    return undefined;
  }
}

export function inputsFor(ir, dice) {
  const draw = (input) => {
    const recipe = input.dtype.startsWith("float")
      ? { kind: "normal" }
      : { kind: "uniform", low: -1, high: 3 };
    return [input.name, generateTensor(input, { ...recipe, seed: dice.int(0, 99) })];
  };
  return Object.fromEntries(ir.inputs.map(draw));
}

export function isQuickToRun(ir, session) {
  const { cycles, target } = session.profile();
  return (
    session.inspect({ kind: "footprint" }).bytes < MOST_RUN.bytes &&
    cycles.compute * Math.min(target.tiles, 16) < MOST_RUN.cycles &&
    cycles.total < MOST_RUN.cycles &&
    [...ir.inputs, ...ir.outputs, ...ir.tensors].every(
      ({ shape }) => elementCount(shape) < MOST_RUN.elements,
    )
  );
}

function compileAndRun(ir, dice) {
  const numerics = dice.pick(["accurate", "popart"]);
  const session = new Session(ir, {
    tiles: dice.pick([1, 3, 16]),
    numerics,
    allowOutOfMemory: true,
  });
  try {
    const { total, compute, exchange, sync, host } = session.profile().cycles;
    assert.equal(total, compute + exchange + sync + host);
    if (!isQuickToRun(ir, session)) return;
    if (dice.chance(0.2)) session.trace();
    const outputs = session.run(inputsFor(ir, dice), { precision: dice.chance(0.15) });
    for (const { name, dtype, shape } of ir.outputs) {
      assert.deepEqual([outputs[name].dtype, outputs[name].shape], [dtype, shape], name);
    }
  } finally {
    session.dispose();
  }
}

export function exercise(ir, dice) {
  const saved = unlessRefused(() => JSON.stringify(ir));
  if (saved) assert.equal(JSON.stringify(load(saved)), saved, "saving twice gave two files");
  const change = dice.pick([
    () => ir,
    () => ir,
    () => transforms.toFloat16(ir),
    () => withGradients(ir, { of: ir.outputs[0]?.name ?? "" }),
  ]);
  unlessRefused(() => compileAndRun(change(), dice));
}
