// ONNX's own operator tests, through `tilescope check`.

import { execFileSync } from "node:child_process";
import path from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { readJson } from "../../scripts/lib/process.mjs";
import { hasSharedData, sharedData } from "../../scripts/lib/shared-data.mjs";
import { tilescopeJson } from "./support/cli.js";
import { makeFolder, removeFolder } from "./support/folders.js";

const NORMS = ["GroupNormalization", "InstanceNormalization", "LayerNormalization"];
const FAMILIES = [
  { count: 68, ops: ["LRN", ...NORMS, "Add", "Sub", "Mul", "Div", "MatMul"] },
  { count: 29, ops: ["Cast", "Reshape", "Transpose"] },
];

describe.skipIf(!hasSharedData)("onnx-node.tar.gz", () => {
  let cwd;
  let cases;

  beforeAll(() => {
    cwd = makeFolder();
    execFileSync("tar", ["-xzf", sharedData("onnx-node.tar.gz"), "-C", cwd]);
    cases = readJson(path.join(cwd, "index.json")).cases;
  });
  afterAll(() => removeFolder(cwd));

  describe.each(FAMILIES)("the $count cases from $ops.0 on", ({ count, ops }) => {
    test.each([1, 7, 1472])("pass on %i tiles", async (tiles) => {
      const names = Object.keys(cases).filter((name) =>
        cases[name].ops.every((op) => ops.includes(op)),
      );
      const { status, json } = await tilescopeJson(["check", ...names, `--tiles=${tiles}`], {
        cwd,
      });
      expect(json.cases.filter(({ result }) => result !== "pass")).toEqual([]);
      expect(json.passed).toBe(count);
      expect(status).toBe(0);
    });
  });

  test("no case gives a wrong result or a crash: each passes, or is refused by name", async () => {
    const { json } = await tilescopeJson(["check", ".", "--tiles=7"], { cwd });
    expect(json.cases).toHaveLength(Object.keys(cases).length);
    const isRefusal = ({ error }) => ["unsupported", "unknown_op"].includes(error?.code);
    expect(json.cases.filter((each) => each.result !== "pass" && !isRefusal(each))).toEqual([]);
  });
});
