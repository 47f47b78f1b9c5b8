// Scratch folders for tests.

import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { onTestFinished } from "vitest";

export const makeFolder = () => mkdtempSync(path.join(tmpdir(), "tilescope-"));

export const removeFolder = (folder) => rmSync(folder, { recursive: true, force: true });

/** A folder that lasts for the current test. Text and bytes go in as they are, the rest as JSON. */
export function folderWith(files = {}) {
  const folder = makeFolder();
  onTestFinished(() => removeFolder(folder));
  for (const [name, content] of Object.entries(files)) {
    const file = path.join(folder, name);
    const isRaw = typeof content === "string" || content instanceof Uint8Array;
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, isRaw ? content : JSON.stringify(content));
  }
  return folder;
}
