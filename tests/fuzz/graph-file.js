// Damaged graph files: the examples, and random valid graphs.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { describeModel, load, validate } from "tilescope";
import { fromRoot, readJson } from "../../scripts/lib/process.mjs";
import { anyGraph } from "./graphs.js";
import { anyMachine, anyMappings } from "./machines.js";
import { mutateBytes, mutateJson } from "./mutate.js";
import { exercise, unlessRefused } from "./outcomes.js";

const FILES = readdirSync(fromRoot("examples"))
  .filter((name) => name.endsWith(".json"))
  .map((name) => ({ ...readJson(`examples/${name}`), ui: undefined }))
  .concat(readJson("tests/node/samples/graph-1.json"));

function anyFile(dice) {
  if (dice.chance(0.35)) return dice.pick(FILES);
  const { file } = anyGraph(dice);
  const session = { ...anyMachine(dice), tiles: 1 };
  return { ...file, session, mappings: anyMappings(dice, file.tensors, session) };
}

export function fuzz(dice, show) {
  const file = anyFile(dice);
  const source = dice.chance(0.15)
    ? mutateBytes(dice, Buffer.from(JSON.stringify(file), dice.pick(["utf8", "utf16le"])))
    : Buffer.from(JSON.stringify(mutateJson(dice, file)));
  show(source);
  const { problems } = validate(source);
  assert(
    problems.every(({ code }) => code !== "internal"),
    problems.at(-1)?.message,
  );
  const ir = unlessRefused(() => load(source));
  if (!ir) {
    assert(problems.length > 0, "load refuses what validate accepts");
    return "refused";
  }
  describeModel(source);
  exercise(ir, dice);
  return "accepted";
}
