// Reads the user's files, and writes results whole or not at all.

import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import path from "node:path";
import { getSystemErrorMap } from "node:util";
import { CliError } from "./failure.js";

/** Real paths of everything read, so that no result replaces a file it was computed from. */
const filesRead = new Set<string>();

export function systemReason(error: unknown): string {
  const { errno, message } = error as NodeJS.ErrnoException;
  return getSystemErrorMap().get(errno ?? 0)?.[1] ?? message;
}

function attempt<T>(verb: "read" | "write", file: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    const code = verb === "read" ? "invalid_file" : "invalid_option";
    throw new CliError(code, `cannot ${verb} ${file}: ${systemReason(error)}`);
  }
}

export function readBytes(file: string): Uint8Array {
  return attempt("read", file, () => {
    const kind = fs.statSync(file);
    if (kind.isDirectory()) throw new Error("it is a folder");
    if (kind.isFile()) filesRead.add(fs.realpathSync(file));
    return fs.readFileSync(file);
  });
}

/** Refuses a pipe or a device, whose reading might never end. */
export function readRegularFile(file: string): Uint8Array {
  attempt("read", file, () => {
    if (!fs.statSync(file).isFile()) throw new Error("it is not a regular file");
  });
  return readBytes(file);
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

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function readJsonObject(file: string): Record<string, unknown> {
  const text = new TextDecoder().decode(readBytes(file));
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw new CliError("invalid_file", `${file} is not JSON: ${(error as Error).message}`);
  }
  if (!isObject(value)) throw new CliError("invalid_file", `${file} must hold a JSON object`);
  return value;
}

export interface OutputFile {
  file: string;
  content: Uint8Array | string;
}

/** Where a link leads, or undefined for a pipe or a device, which a rename would destroy. */
function replaceablePath(file: string): string | undefined {
  const existing = fs.statSync(file, { throwIfNoEntry: false });
  if (!existing) return path.resolve(file);
  if (existing.isDirectory()) throw new Error("it is a folder");
  if (!existing.isFile()) return undefined;
  const target = fs.realpathSync(file);
  if (filesRead.has(target)) throw new Error("this command reads it");
  return target;
}

/** Drafts every file beside its target first, so that a failed write replaces none of them. */
export function writeFiles(outputs: OutputFile[]): void {
  const drafts = new Map<string, string>();
  const streams: OutputFile[] = [];
  try {
    for (const { file, content } of outputs) {
      attempt("write", file, () => {
        const target = replaceablePath(file);
        if (target === undefined) {
          streams.push({ file, content });
          return;
        }
        if (drafts.has(target)) throw new Error("two results would go to it");
        fs.mkdirSync(path.dirname(target), { recursive: true });
        const draft = path.join(path.dirname(target), `.tilescope-${randomUUID()}`);
        drafts.set(target, draft);
        fs.writeFileSync(draft, content, { flag: "wx", flush: true });
      });
    }
    for (const { file, content } of streams) {
      attempt("write", file, () => fs.writeFileSync(file, content));
    }
    for (const [target, draft] of drafts) {
      attempt("write", target, () => fs.renameSync(draft, target));
    }
  } finally {
    for (const draft of drafts.values()) fs.rmSync(draft, { force: true });
  }
}

const WINDOWS_DEVICE = /^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/i;
/** At four bytes a character, this leaves room for a suffix within the usual 255 bytes. */
const LONGEST_STEM = 60;

function safeStem(name: string): string {
  const characters = [...name.normalize().replace(/[^\p{L}\p{N}._-]|^[.-]/gu, "_")];
  const stem = characters.slice(0, LONGEST_STEM).join("");
  return stem === "" || WINDOWS_DEVICE.test(stem) ? `_${stem}` : stem;
}

/**
 * A file name without extension for each tensor name: free of separators, and distinct even where
 * the file system ignores case. Names that are safe already have first claim.
 */
export function fileStems(names: string[]): Map<string, string> {
  const needsChange = (name: string) => Number(safeStem(name) !== name);
  const stems = new Map<string, string>();
  const taken = new Set<string>();
  for (const name of [...names].sort((a, b) => needsChange(a) - needsChange(b))) {
    let stem = safeStem(name);
    for (let n = 2; taken.has(stem.toLowerCase()); n++) stem = `${safeStem(name)}_${n}`;
    taken.add(stem.toLowerCase());
    stems.set(name, stem);
  }
  return stems;
}
