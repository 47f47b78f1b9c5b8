// Turns the machine and number flags into session options.

import { existsSync } from "node:fs";
import { type SessionOptions, targets } from "../index.js";
import { CliError } from "./failure.js";
import { readJsonObject } from "./files.js";
import type { MachineFlags } from "./flags.js";

function refuseUnsupported({ ipus, float16, keepFloat32 }: MachineFlags): void {
  if (ipus !== undefined && ipus !== 1) {
    throw new CliError("unsupported", `--ipus ${ipus} is not supported: one IPU is simulated`);
  }
  if (float16 || keepFloat32 !== undefined) {
    throw new CliError(
      "unsupported",
      `${float16 ? "--float16" : "--keep-float32"} is not supported: a model runs in the types ` +
        "that its file declares, so export it in float16 or add cast ops",
    );
  }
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
export function sessionOptions(flags: MachineFlags): SessionOptions {
  refuseUnsupported(flags);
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
