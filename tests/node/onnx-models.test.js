// Whole networks, through `tilescope check`.

import { readFileSync } from "node:fs";
import path from "node:path";
import { init, load } from "tilescope";
import { describe, expect, test } from "vitest";
import { hasSharedData, sharedData } from "../../scripts/lib/shared-data.mjs";
import { tilescopeJson } from "./support/cli.js";
import { kindsOf } from "./support/onnx.js";

await init();

const SLOW = 300_000;

async function expectAllToPass(folder, ...flags) {
  const { status, json } = await tilescopeJson(["check", folder, ...flags]);
  expect(json.cases.filter(({ result }) => result !== "pass")).toEqual([]);
  expect(status).toBe(0);
}

function count(kind, ...folder) {
  const ir = load(readFileSync(path.join(...folder, "model.onnx")));
  return kindsOf(ir).filter((each) => each === kind).length;
}

describe.skipIf(!hasSharedData)("the small exported models", () => {
  test.each([13, 1472])(
    "pass on %i tiles",
    (tiles) => expectAllToPass(sharedData("models"), `--tiles=${tiles}`),
    SLOW,
  );

  test("have their group norms as single ops", () => {
    const folder = sharedData("models", "resnet_block_group_norm");
    expect(["group_norm", "mul", "reshape"].map((kind) => count(kind, folder))).toEqual([3, 0, 0]);
  });
});

// Folders of further cases, which take downloads or PyTorch to make.
const folders = process.env.TILESCOPE_MODELS?.split(path.delimiter).filter(Boolean) ?? [];
for (const folder of folders) {
  test(`the models in ${folder} fit a Mk2 and pass`, () => expectAllToPass(folder), SLOW);
}
