// Starts the WebAssembly engine, and guards every call into it.

import instantiate, * as engine from "../../pkg/tilescope.js";
import { TilescopeError } from "./error.js";
import type { OpSchema, Problem, Target } from "./generated/types.js";

let starting: Promise<void> | undefined;
let started = false;

async function start(wasm: URL | BufferSource | undefined): Promise<void> {
  // Bundlers recognise this form, and ship the file.
  const source = wasm ?? new URL("../../pkg/tilescope_bg.wasm", import.meta.url);
  // Node cannot fetch a file, and bundlers would warn of an import of its modules.
  const files = globalThis.process?.getBuiltinModule?.("node:fs/promises");
  const isFile = source instanceof URL && source.protocol === "file:";
  await instantiate({ module_or_path: isFile && files ? await files.readFile(source) : source });
  engine.recordPanics();
  started = true;
}

/** Loads the engine. Await it before anything else; later calls do nothing. */
export function init(wasm?: URL | BufferSource): Promise<void> {
  starting ??= start(wasm).catch((cause) => {
    starting = undefined;
    throw new TilescopeError("invalid_state", `cannot load the engine: ${cause}`, {}, { cause });
  });
  return starting;
}

function toTilescopeError(thrown: unknown): TilescopeError {
  if (thrown instanceof TilescopeError) return thrown;
  if (thrown instanceof Error && thrown.name === "TilescopeError") {
    const { code, message, place } = thrown as Error & Problem;
    return new TilescopeError(code, message, place);
  }
  // Rust ends a failed allocation with a trap, but no panic.
  const isTrap = thrown instanceof WebAssembly.RuntimeError;
  const detail = engine.takePanic() ?? `${thrown}${isTrap ? " (its memory may be full)" : ""}`;
  return new TilescopeError("internal", `the engine failed: ${detail}`, {}, { cause: thrown });
}

/** @internal Runs `action`, from which nothing but a TilescopeError then escapes. */
export function call<T>(action: (exports: typeof engine) => T): T {
  if (!started) {
    throw new TilescopeError("invalid_state", "the engine is not loaded: await init() first");
  }
  try {
    return action(engine);
  } catch (thrown) {
    throw toTilescopeError(thrown);
  }
}

/** @internal Words to follow a misspelt name in a message, if one of `known` is near it. */
export const didYouMean = (name: string, known: readonly string[]): string =>
  call((engine) => engine.didYouMean(name, [...known]));

/** What each op takes and gives. */
export const opSchemas = (): OpSchema[] => call((engine) => engine.opSchemas());

/** The built-in machines. */
export const targets = (): Target[] => call((engine) => engine.targets());
