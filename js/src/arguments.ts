// Checks of JavaScript's own types, and the way from arguments to the JSON that the engine checks.

import { didYouMean } from "./engine.js";
import { TilescopeError } from "./error.js";
import type { ErrorCode } from "./generated/types.js";

/** `Object`, `Array`, `Float32Array` and so on, for a value from any realm. */
export const classOf = (value: unknown) => Object.prototype.toString.call(value).slice(8, -1);

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  classOf(value) === "Object";

export const isList = (value: unknown): value is ArrayLike<unknown> =>
  Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value);

/** A value as a message shows it. */
export function show(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.slice(0, 80));
  if (value !== Object(value)) return String(value);
  const name = classOf(value);
  return `${/^[AEIO]/.test(name) ? "an" : "a"} ${name}`;
}

export function expected(code: ErrorCode, subject: string, wanted: string, found: unknown) {
  return new TilescopeError(code, `${subject} must be ${wanted}, found ${show(found)}`);
}

export function entriesOf(value: unknown, code: ErrorCode, subject: string): [string, unknown][] {
  if (!isRecord(value)) throw expected(code, subject, "an object", value);
  return Object.entries(value).filter(([, entry]) => entry !== undefined);
}

/** Refuses unknown options, since a misspelt one would otherwise do nothing. */
export function checkOptions(options: unknown, subject: string, known: readonly string[]): void {
  for (const [key] of entriesOf(options, "invalid_option", `the options of ${subject}`)) {
    if (known.includes(key)) continue;
    const message = `${subject} has no option "${key}"${didYouMean(key, known)}; its options are ${known.join(", ")}`;
    throw new TilescopeError("invalid_option", message, { path: key });
  }
}

/** A view of any buffer's bytes, or undefined if the value is none. */
export function asBytes(value: unknown): Uint8Array | undefined {
  if (ArrayBuffer.isView(value)) {
    // The buffer of an empty view may be detached, and would then refuse another view.
    if (value.byteLength === 0) return new Uint8Array();
    return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  }
  return classOf(value).endsWith("ArrayBuffer") ? new Uint8Array(value as ArrayBuffer) : undefined;
}

export function toBytes(value: unknown, subject: string): Uint8Array {
  const bytes = asBytes(value);
  if (bytes) return bytes;
  throw expected("invalid_file", subject, "a Uint8Array or an ArrayBuffer", value);
}

/** Keeps what `JSON.stringify` would drop or mangle, in the graph file's spelling. */
function spell(this: unknown, key: string, value: unknown): unknown {
  if (typeof value === "number") return Number.isFinite(value) ? value : String(value);
  if (typeof value === "bigint") {
    return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  }
  // By now a Buffer's toJSON has made an object of it.
  const given = (this as Record<string, unknown>)[key];
  if (isList(given)) {
    const isData = key === "data" && "dtype" in (this as object);
    return Array.from(given, (entry) => (isData && Object.is(entry, -0) ? "-0" : entry));
  }
  if (value === Object(value) && !isRecord(value)) {
    throw new TypeError(`${key || "it"} is ${show(value)}`);
  }
  return value;
}

export function toJson(value: unknown, code: ErrorCode, subject: string): string {
  try {
    return JSON.stringify(value, spell) ?? "null";
  } catch (cause) {
    const message = `${subject} must be plain data: ${(cause as Error).message}`;
    throw new TilescopeError(code, message, {}, { cause });
  }
}
