// Scratch folders, for code that may run outside Vitest.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";

export const makeFolder = () => mkdtempSync(path.join(tmpdir(), "tilescope-"));

export const removeFolder = (folder) => rmSync(folder, { recursive: true, force: true });
