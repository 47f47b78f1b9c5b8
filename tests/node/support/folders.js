// Scratch folders for tests.

import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { onTestFinished } from "vitest";
import { makeFolder, removeFolder } from "./scratch.js";

export { makeFolder, removeFolder };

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
