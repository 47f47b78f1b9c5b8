// Whole networks, through `tilescope check`.

import { readFileSync } from "node:fs";
import path from "node:path";
import { init, load } from "tilescope";
import { describe, expect, test } from "vitest";
import { pretrained } from "../../scripts/lib/pretrained.mjs";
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

const minilm = folders.length > 0 && pretrained("minilm");
if (minilm) {
  const inputs = ["input_ids", "attention_mask", "token_type_ids"].map(
    (name, at) => `--input=${name}=${path.join(minilm, "test_data_set_0", `input_${at}.pb`)}`,
  );
  const inFloat16 = async (...flags) => {
    const model = path.join(minilm, "model.onnx");
    const half = ["--float16", "--overflow=infinity", "--tiles=64", "--allow-out-of-memory"];
    return (await tilescopeJson(["run", model, ...inputs, ...half, ...flags])).json;
  };

  test(
    "float16 MiniLM fails at its mask's constant, and works once that op is kept",
    async () => {
      const { outputs, precision } = await inFloat16("--precision");
      expect(outputs[0].nans).toBeGreaterThan(0);
      expect(precision.origins).toMatchObject([
        { cause: "overflow", tensor: "/Constant_1_output_0.float16", firstNan: "/Mul_output_0" },
      ]);
      expect((await inFloat16("--keep-float32=/Mul")).outputs[0].nans).toBe(0);
    },
    SLOW,
  );
}
