// Turns the machine and number flags into session options.

import { existsSync } from "node:fs";
import { Ir, Session, type SessionOptions, targets } from "../index.js";
import { aboutFile, CliError } from "./failure.js";
import type { ModelFlags } from "./flags.js";
import { readJsonObject } from "./reading.js";

function checkFlags({ float16, keepFloat32 }: ModelFlags): void {
  if (keepFloat32 && !float16)
    throw new CliError("invalid_option", "--keep-float32 needs --float16");
}

export function readTarget(text: string): string | object {
  const names = targets().map(({ name }) => name);
  if (names.includes(text)) return text;
  if (text.endsWith(".json") || existsSync(text)) {
    const target = readJsonObject(text);
    // Compiling nothing checks it here, where a fault can be put down to this file.
    aboutFile(text, () => new Session(new Ir(), { target }).dispose());
    return target;
  }
  throw new CliError(
    "invalid_option",
    `the target must be ${names.join(", ")} or a JSON file, but is "${text}"`,
  );
}

/** Holds only what the user gave, so that a graph file's own `session` decides the rest. */
export function sessionOptions(flags: ModelFlags): SessionOptions {
  checkFlags(flags);
  const options = {
    target: flags.target === undefined ? undefined : readTarget(flags.target),
    tiles: flags.tiles,
    ipus: flags.ipus,
    availableMemoryProportion: flags.memoryProportion,
    plans: flags.plans === undefined ? undefined : readJsonObject(flags.plans),
    allowOutOfMemory: flags.allowOutOfMemory,
    numerics: flags.numerics,
    overflow: flags.overflow,
    partials: flags.partials,
    stochasticRounding: flags.stochasticRounding,
    roundingSeed: flags.roundingSeed,
  };
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
}
