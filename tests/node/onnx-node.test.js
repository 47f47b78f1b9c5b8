// ONNX's own operator tests, through `tilescope check`.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import path from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { fromRoot, readJson } from "../../scripts/lib/process.mjs";
import { hasSharedData, sharedData } from "../../scripts/lib/shared-data.mjs";
import { tilescopeJson } from "./support/cli.js";
import { makeFolder, removeFolder } from "./support/folders.js";

/** The manual's table is the list of exceptions, so that it cannot fall out of date. */
const LISTED = [
  ...readFileSync(fromRoot("docs", "onnx.md"), "utf8").matchAll(/^\| `(test_\w+)`/gm),
];

describe.skipIf(!hasSharedData)("onnx-node.tar.gz", () => {
  let cwd;

  beforeAll(() => {
    cwd = makeFolder();
    execFileSync("tar", ["-xzf", sharedData("onnx-node.tar.gz"), "-C", cwd]);
  });
  afterAll(() => removeFolder(cwd));

  test.each([1, 7, 1472])(
    "every case but those that the manual lists passes on %i tiles",
    async (tiles) => {
      const flags = [`--tiles=${tiles}`, "--allow-out-of-memory"];
      const { json } = await tilescopeJson(["check", ".", ...flags], { cwd });
      const others = json.cases.filter(({ result }) => result !== "pass");
      expect(others.map(({ folder, error }) => error?.message ?? folder).sort()).toEqual(
        LISTED.map(([, name]) => name).sort(),
      );
      expect(json.passed).toBe(readJson(path.join(cwd, "index.json")).count - LISTED.length);
    },
    180_000,
  );
});
