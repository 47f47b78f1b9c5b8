// Help, and what the CLI does with bad usage and bad files.

import { expect, test } from "vitest";
import { encodeModel, encodeTensor, float32, node } from "../../scripts/lib/onnx.mjs";
import { readJson } from "../../scripts/lib/process.mjs";
import { tilescope, tilescopeJson } from "./support/cli.js";
import { folderWith } from "./support/folders.js";
import { batchModel, externalWeight, reshapeModel, scaledAddGraph } from "./support/graphs.js";

const files = {
  "g.json": scaledAddGraph(),
  "cut.json": JSON.stringify(scaledAddGraph()).slice(0, 60),
  "empty.onnx": "",
  "unknown.json": scaledAddGraph([2], { ops: [{ op: "frobnicate", inputs: {}, outputs: ["z"] }] }),
  "batch.onnx": encodeModel(batchModel()),
  "cut.onnx": encodeModel(batchModel()).subarray(0, 50),
  "odd.onnx": encodeModel({ ...batchModel(), nodes: [node("Frobnicate", ["x"], "y")] }),
  "reshape.onnx": encodeModel(reshapeModel),
  "alone.onnx": encodeModel(batchModel(externalWeight("gone.bin"))),
  "inner/up.onnx": encodeModel(batchModel(externalWeight("../w.bin"))),
  "w.bin": new Uint8Array(12),
  "short.pb": encodeTensor(float32([2], [1, 2])),
  "cut.npy": Buffer.from("\x93NUMPY\x01\x00\x76\x00{'descr'", "latin1"),
  "list.json": [],
  "target.json": { tiles: "many" },
  "later.json": { format: "tilescope-target", version: 2 },
  "plans.json": { z: { rows: 2 } },
  "mappings.json": { x: { kind: "tile", tile: 9999 } },
};

test("--version is the package's", async () => {
  const { status, stdout } = await tilescope(["--version"]);
  expect([status, stdout.trim()]).toEqual([0, readJson("package.json").version]);
});

test.each(["run", "compile", "sweep", "check", "serve"])("%s has help", async (command) => {
  const { status, stdout } = await tilescope([command, "--help"]);
  expect(stdout).toContain(`Usage: tilescope ${command}`);
  expect(stdout).toContain("--tiles <N>");
  expect(status).toBe(0);
});

test("no command prints the usage, with status 2", async () => {
  const { status, stderr } = await tilescope([]);
  expect(stderr).toContain("Usage: tilescope");
  expect(status).toBe(2);
});

test.each([
  ["rum g.json", /unknown command 'rum'/],
  ["run", /missing required argument 'MODEL'/],
  ["run g.json g.json", /too many arguments/],
  ["run g.json --tile 4", /unknown option '--tile'/],
  ["run g.json --tiles 0", /--tiles.*1 or more/],
  ["run g.json --tiles 1.5", /--tiles.*whole number/],
  ["run g.json --tiles 70000", /tiles.*70,?000/],
  ["run g.json --numerics fast", /accurate, popart/],
  ["run g.json --overflow wrap", /infinity, saturate, nan/],
  ["run g.json --partials int8", /float32, float16/],
  ["run g.json --memory-proportion 2", /at most 1/],
  ["run g.json --target mk9", /mk1, mk2, bow.*"mk9"/],
  ["run g.json --target target.json", /^error: target.json: .*tiles/],
  ["run g.json --ipus 17", /--ipus.*from 1 to 16/],
  ["compile g.json --plans list.json", /list.json must hold a JSON object/],
  ["compile g.json --plans plans.json", /"z", which is no matmul/],
  ["compile g.json --show-plans z", /"z" is no matmul/],
  ["serve --plans plans.json", /--plans needs a MODEL/],
  ["compile g.json --float16 --keep-float32 lrn", /"lrn" cannot be kept.*: scaled_add/],
  ["compile g.json --float16 --keep-float32 a,,b", /names with commas between/],
  ["check . --keep-float32 lrn", /--keep-float32 needs --float16/],
  ["serve --ipus 0", /--ipus.*from 1 to 16/],
  ["serve --tiles 70000", /tiles.*70,?000/],
  ["serve --port 70000", /from 0 to 65535/],
  ["serve --gradients", /need a MODEL/],
  ["serve gone.json", /cannot read gone.json: no such file/],
  ["check . --rtol -1", /--rtol.*0 or more/],
  ["check gone", /cannot read gone: no such file/],
  ["check inner", /no model.onnx in inner/],
  ["run gone.json", /cannot read gone.json: no such file/],
  ["run inner", /cannot read inner: it is a folder/],
  ["run cut.json", /cut.json: .*line 1/],
  ["run cut.onnx", /cut.onnx: /],
  ["run empty.onnx", /empty.onnx: /],
  ["run unknown.json", /unknown.json: .*frobnicate/],
  ["run odd.onnx --dim batch=1", /odd.onnx: .*Frobnicate/],
  ["run batch.onnx", /batch.onnx: .*batch/],
  ["run batch.onnx --shape x=2by3", /such as 1x3x224x224/],
  ["run batch.onnx --dim batch", /a name, then =/],
  ["run batch.onnx --dim batch=1 --dim batch=2", /"batch" is given twice/],
  ["run reshape.onnx", /reshape.onnx: .*shape/],
  ["run alone.onnx --dim batch=1", /cannot read gone.bin/],
  ["run inner/up.onnx --dim batch=1", /must lie in the model's folder/],
  ["run g.json --input q=short.pb", /no input "q"; its inputs are x, y/],
  ["run g.json --input x=short.pb", /\bx\b.*\[2, ?3\]/],
  ["run g.json --input x=cut.npy", /cut.npy: /],
  ["run g.json --mappings cut.json", /cut.json is not JSON/],
  ["run g.json --mappings list.json", /list.json must hold a JSON object/],
  ["run g.json --mappings mappings.json", /9,?999/],
])("`%s` is refused with status 2", async (line, message) => {
  const { status, stdout, stderr } = await tilescope(line.split(" "), { cwd: folderWith(files) });
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect([status, stdout]).toEqual([2, ""]);
});

test.each([
  ["run g.json --tiles 0", "invalid_option"],
  ["run g.json --target later.json", "unsupported"],
  ["compile unknown.json", "unknown_op"],
])("with --json, `%s` prints its error as the one document", async (line, code) => {
  const { status, json } = await tilescopeJson(line.split(" "), { cwd: folderWith(files) });
  expect(json.error).toMatchObject({ code, message: expect.any(String) });
  expect(status).toBe(2);
});
