// Every visitor downloads the engine.

import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";

// A build for the profiler keeps its functions' names.
test.skipIf(process.env.TILESCOPE_NAMES)("the engine takes at most 3 MB, and 1 MB gzipped", () => {
  const engine = readFileSync(new URL("../../pkg/tilescope_bg.wasm", import.meta.url));
  expect(engine.length).toBeLessThanOrEqual(3e6);
  expect(gzipSync(engine).length).toBeLessThanOrEqual(1e6);
});
