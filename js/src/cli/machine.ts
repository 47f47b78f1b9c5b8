// Turns the machine and number flags into session options.

import { existsSync } from "node:fs";
import { type SessionOptions, targets } from "../index.js";
import { CliError } from "./failure.js";
import { readJsonObject } from "./files.js";
import type { ModelFlags } from "./flags.js";

function checkFlags({ float16, keepFloat32 }: ModelFlags): void {
  if (keepFloat32 && !float16)
    throw new CliError("invalid_option", "--keep-float32 needs --float16");
}

function readTarget(text: string): unknown {
  const names = targets().map(({ name }) => name);
  if (names.includes(text)) return text;
  if (text.endsWith(".json") || existsSync(text)) return readJsonObject(text);
  throw new CliError(
    "invalid_option",
    `--target must be ${names.join(", ")} or a JSON file, but is "${text}"`,
  );
}

/** Holds only what the user gave, so that a graph file's own `session` decides the rest. */
export function sessionOptions(flags: ModelFlags): SessionOptions {
  checkFlags(flags);
  const options = {
    // The engine checks a target file's fields.
    target: flags.target === undefined ? undefined : readTarget(flags.target),
    tiles: flags.tiles,
    ipus: flags.ipus,
    availableMemoryProportion: flags.memoryProportion,
    allowOutOfMemory: flags.allowOutOfMemory,
    numerics: flags.numerics,
    overflow: flags.overflow,
    partials: flags.partials,
  };
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
}
