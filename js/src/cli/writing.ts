// Writes results whole or not at all, under names that are safe.

import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import path from "node:path";
import { attempt } from "./failure.js";
import { wasRead } from "./reading.js";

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
  if (wasRead(target)) throw new Error("this command reads it");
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
  const characters = [...name.normalize().replace(/[^\p{L}\p{M}\p{N}._-]|^[.-]/gu, "_")];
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
