// sweep, against sessions that are made one by one.

import { init, load, sweep, transforms, withGradients } from "tilescope";
import { beforeAll, expect, test } from "vitest";
import { encodeModel } from "../../scripts/lib/onnx.mjs";
import { expectRefusal, sweptFigures } from "./support/api.js";
import { denseModel, matmulGraph } from "./support/graphs.js";

beforeAll(() => init());

const model = encodeModel(denseModel());

test("each row is the profile of its combination, the last name changing fastest", () => {
  const rows = [...sweep(model, { batch: [2, 64], ipus: "1,2" }, { session: { tiles: 8 } })];
  const combinations = [2, 64].flatMap((batch) => [1, 2].map((ipus) => ({ batch, ipus })));
  expect(rows).toMatchObject(
    combinations.map(({ batch, ipus }) => ({
      values: { batch, ipus },
      options: { ipus },
      ...sweptFigures(load(model, { dims: { batch } }), { tiles: 8, ipus }),
    })),
  );
  expect(rows.map(({ linkBytes }) => linkBytes > 0)).toEqual([false, true, false, true]);
});

test("a target's fields are laid over the file's own target, or the one that is given or varied", () => {
  const mesh = { name: "grid", exchange: "mesh", tiles: 16 };
  const ir = load(matmulGraph({ session: { target: mesh } }));
  const [near, far] = sweep(ir, { "hop-cycles": [0, 50] });
  expect(far).toMatchObject(sweptFigures(ir, { target: { ...mesh, hopCycles: 50 } }));
  expect(far.cycles.total).toBeGreaterThan(near.cycles.total);

  const [given] = sweep(ir, { workers: [4] }, { session: { target: "mk1", tiles: 4 } });
  expect(given.options).toEqual({ target: { name: "mk1", workers: 4 } });
  const varied = [...sweep(ir, { workers: [4], target: ["bow", mesh] }, { session: { tiles: 4 } })];
  expect(varied.map(({ options }) => options.target)).toEqual([
    { name: "bow", workers: 4 },
    { ...mesh, workers: 4 },
  ]);
});

test("float16 converts the graph that `build` makes, once for neighbouring rows", () => {
  const made = [];
  const backward = (dims) => withGradients(load(model, { dims }), { of: "y" });
  const build = (dims) => made.push(dims) && backward(dims);
  const options = { session: { tiles: 4 }, keepFloat32: ["tanh"], build };
  const [single, half] = sweep(model, { "dim.batch": [16], float16: "false,true" }, options);
  const ir = backward({ batch: 16 });
  expect(single).toMatchObject(sweptFigures(ir, { tiles: 4 }));
  const halved = transforms.toFloat16(ir, { keepFloat32: ["tanh"] });
  expect(half).toMatchObject(sweptFigures(halved, { tiles: 4 }));
  expect(made).toEqual([{ batch: 16 }]);
});

test("nothing is compiled until it is asked for", () => {
  const made = [];
  const build = (dims) => made.push(dims.batch) && load(model, { dims });
  const rows = sweep(model, { batch: "1..100" }, { session: { tiles: 2 }, build });
  expect([rows.length, made]).toEqual([100, []]);
  for (const { values } of rows) if (values.batch === 2) break;
  expect(made).toEqual([1, 2]);
});

test("a refused combination has its error, and the others go on", () => {
  const session = { plans: { dense: { rows: 4 } }, target: { bytesPerTile: 8192 } };
  const [refused, crowded] = sweep(matmulGraph(), { tiles: [2, 4] }, { session });
  expect(refused).toEqual({
    values: { tiles: 2 },
    options: { tiles: 2 },
    error: expect.objectContaining({ message: expect.stringMatching(/needs 4 tiles/) }),
  });
  expect(crowded.fits).toBe(false);
  expect(crowded.marginBytes).toBe(8192 - crowded.maxTileBytes);
});

test.each([
  ["tiles", "1, 2, 6..8, 2", [1, 2, 6, 7, 8]],
  ["tiles", "16..100*2", [16, 32, 64]],
  ["tiles", "1..6x1.5", [1, 2, 3, 5]],
  ["memory-proportion", "0.1..0.7+0.2", [0.1, 0.3, 0.5, 0.7]],
  ["bytes-per-tile", "256KiB..1MiB*2", [2 ** 18, 2 ** 19, 2 ** 20]],
  ["clockHz", "1.33GHz,1e+9..2e+9+1e+9", [1.33e9, 1e9, 2e9]],
])("%s=%s is written out", (name, text, values) => {
  expect(sweep(model, { [name]: text }).vary).toEqual({ [name]: values });
});

test.each([
  [{ tile: [1] }, /vary tile: .*dimensions are batch.*tiles, bytesPerTile/],
  [{ "dim.seq": [1] }, /dimensions are batch$/],
  [{ tiles: ["4"] }, /whole number from 1 to 65536, found "4"/],
  [{ tiles: "1.5" }, /whole number.*1\.5/],
  [{ ipus: "1..17" }, /from 1 to 16, found 17/],
  [{ batch: [-1] }, /0 or more/],
  [{ partials: "int8" }, /one of float32, float16/],
  [{ exchange: [{}] }, /one of allToAll, mesh/],
  [{ target: [{ tile: 4 }] }, /vary target: .*tile/],
  [{ tiles: [] }, /no values/],
  [{ tiles: 4 }, /a list or text/],
  [{ tiles: "8..1" }, /must rise/],
  [{ tiles: "1..8*1" }, /must rise/],
  [{ tiles: "1..many" }, /no range such as/],
  [{ clockHz: "1..1e9" }, /more than 4096 values/],
  [{ batch: [1], "dim.batch": [2] }, /varied already, as batch/],
  [{}, /must vary something/],
])("%j is refused beforehand", (vary, message) => {
  expectRefusal(() => sweep(model, vary), "invalid_option", message);
});

test("the number of combinations is bounded", () => {
  expectRefusal(() => sweep(model, { batch: "1..100", tiles: "1..100" }), "too_large", /100 × 100/);
});
