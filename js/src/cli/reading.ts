// Reads the user's files.

import * as fs from "node:fs";
import path from "node:path";
import { isRecord } from "../arguments.js";
import { checkFile, OPENING_BYTES } from "../files.js";
import { aboutFile, attempt, CliError } from "./failure.js";

/** Of a target, mappings, plans or tolerances. Parsed, it takes up to twenty times as much. */
const MOST_SETTINGS_BYTES = 2 ** 24;

/** Real paths of everything read, so that no result replaces a file it was computed from. */
const filesRead = new Set<string>();

export const wasRead = (realPath: string) => filesRead.has(realPath);

/** Refuses a file by its first bytes and its size. */
type Check = (opening: Uint8Array, size: number) => unknown;

function openingOf(file: string): Uint8Array {
  const [opening, handle] = [new Uint8Array(OPENING_BYTES), fs.openSync(file, "r")];
  try {
    return opening.subarray(0, fs.readSync(handle, opening));
  } finally {
    fs.closeSync(handle);
  }
}

/** A pipe's size is known only at its end, so it is checked as it grows. */
function readPipe(file: string, check: Check): Uint8Array {
  const handle = attempt("read", file, () => fs.openSync(file, "r"));
  try {
    const [piece, pieces] = [Buffer.alloc(2 ** 16), [] as Buffer[]];
    for (let size = 0; ; ) {
      const count = attempt("read", file, () => fs.readSync(handle, piece));
      pieces.push(Buffer.from(piece.subarray(0, count)));
      size += count;
      const opening = Buffer.concat(pieces.slice(0, OPENING_BYTES), Math.min(size, OPENING_BYTES));
      if (count === 0 || size > OPENING_BYTES) aboutFile(file, () => check(opening, size));
      if (count === 0) return Buffer.concat(pieces);
    }
  } finally {
    fs.closeSync(handle);
  }
}

/** The check comes before the reading. */
export function readBytes(file: string, check: Check = checkFile): Uint8Array {
  const read = <T>(action: (file: string) => T) => attempt("read", file, () => action(file));
  const kind = read(() => {
    const kind = fs.statSync(file);
    if (kind.isDirectory()) throw new Error("it is a folder");
    if (kind.isCharacterDevice() || kind.isBlockDevice()) throw new Error("it is a device");
    if (kind.isFile()) filesRead.add(fs.realpathSync(file));
    return kind;
  });
  if (!kind.isFile()) return readPipe(file, check);
  aboutFile(file, () => check(read(openingOf), kind.size));
  return read((file) => fs.readFileSync(file));
}

/** Weights may be any bytes. A pipe is refused, since its reading might never end. */
export function readWeights(file: string): Uint8Array {
  attempt("read", file, () => {
    if (!fs.statSync(file).isFile()) throw new Error("it is not a regular file");
  });
  return readBytes(file, () => {});
}

/** Whether a file is in a folder or below it, once all links are followed. */
export function liesWithin(folder: string, file: string): boolean {
  const route = attempt("read", file, () =>
    path.relative(fs.realpathSync(folder), fs.realpathSync(file)),
  );
  return route.split(path.sep)[0] !== ".." && !path.isAbsolute(route);
}

export function listFolder(folder: string): string[] {
  const names = attempt("read", folder, () => fs.readdirSync(folder));
  return names.sort(new Intl.Collator("en", { numeric: true }).compare);
}

/** UTF-8, or UTF-16 as Windows writes it. */
export function textOf(bytes: Uint8Array): string {
  const [first, second] = bytes;
  const isBigEndian = first === 0xfe || first === 0;
  const isLittleEndian = first === 0xff || second === 0;
  return new TextDecoder(isBigEndian ? "utf-16be" : isLittleEndian ? "utf-16le" : "utf-8").decode(
    bytes,
  );
}

export function readJsonObject(file: string): Record<string, unknown> {
  const bytes = readBytes(file, (opening, size) => {
    if (size <= MOST_SETTINGS_BYTES) return checkFile(opening, size);
    const limit = `a file of settings may have ${MOST_SETTINGS_BYTES}`;
    throw new CliError("too_large", `${file} has ${size} bytes, and ${limit}`);
  });
  let value: unknown;
  try {
    value = JSON.parse(textOf(bytes));
  } catch (error) {
    throw new CliError("invalid_file", `${file} is not JSON: ${(error as Error).message}`);
  }
  if (!isRecord(value)) throw new CliError("invalid_file", `${file} must hold a JSON object`);
  return value;
}
