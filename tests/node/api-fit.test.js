// fit: every suggestion is applied here, and compiled again.

import { init, load, fit as searchRemedies } from "tilescope";
import { beforeAll, expect, test } from "vitest";
import { open } from "./support/api.js";
import { crowdedGraph, stackModel } from "./support/unfit.js";

beforeAll(() => init());

const profileOf = (ir, options) => open(ir, { tiles: undefined, ...options }).profile();

/** The suggestions by their remedies. */
async function checked(model, options = {}) {
  const before = profileOf(load(model, { dims: options.dims }), options.session);
  const result = await searchRemedies(model, options);
  expect([before.fits, result.fits]).toEqual([false, false]);
  for (const suggestion of result.suggestions) {
    const { fits, memory, cycles } = profileOf(suggestion.apply());
    expect(fits, suggestion.summary).toBe(true);
    expect(suggestion).toMatchObject({
      savedBytes: before.memory.maxTileBytes - memory.maxTileBytes,
      extraCycles: cycles.total - before.cycles.total,
    });
  }
  return Object.fromEntries(result.suggestions.map((each) => [each.remedies.join(), each]));
}

test("tensors that crowd different tiles are all spread out", async () => {
  const { mapping } = await checked(crowdedGraph);
  expect(mapping.changes).toEqual({ mappings: { a: { kind: "linear" }, b: { kind: "linear" } } });
  const [fromIr] = (await searchRemedies(load(crowdedGraph))).suggestions;
  expect(fromIr.changes).toEqual(mapping.changes);
});

test("a lower memory proportion cures what the temporaries of a plan overfill", async () => {
  const options = { dims: { batch: 512 }, session: { tiles: 56 } };
  const { memoryProportion } = await checked(stackModel(5, 1024), options);
  expect(memoryProportion.changes.session.availableMemoryProportion).toBeLessThan(0.6);
  expect(memoryProportion.losesPrecision).toBe(false);
});

test("the batch that is suggested fits, and the next does not", async () => {
  const [model, session] = [stackModel(2, 64), { tiles: 8 }];
  const { dimension } = await checked(model, { dims: { batch: 100_000 }, session });
  const { batch } = dimension.changes.dims;
  expect(profileOf(load(model, { dims: { batch: batch + 1 } }), session).fits).toBe(false);
});

test("the IPUs that are suggested are enough, and one fewer is not", async () => {
  const [model, dims] = [stackModel(12, 512), { batch: 1 }];
  const suggestions = await checked(model, { dims, session: { tiles: 8 } });
  expect(Object.keys(suggestions)).toEqual(["ipus"]);
  const { ipus } = suggestions.ipus.changes.session;
  expect(ipus).toBe(3);
  expect(profileOf(load(model, { dims }), { tiles: 8, ipus: ipus - 1 }).fits).toBe(false);
});

test("remedies are combined where none is enough alone, and only those that are needed stay", async () => {
  const options = { dims: { batch: 1 }, session: { tiles: 8 } };
  const suggestions = await checked(stackModel(2, 1200), options);
  expect(Object.values(suggestions)).toMatchObject([
    { changes: { float16: true, session: { ipus: 2 } }, losesPrecision: true },
  ]);
  expect(Object.keys(suggestions)).toEqual(["float16,ipus"]);
});

test("a hopeless model is told what it needs, which is then enough", async () => {
  const [model, dims] = [stackModel(1, 4096), { batch: 1 }];
  const { suggestions, needs, summary } = await searchRemedies(model, {
    dims,
    session: { tiles: 8 },
  });
  expect([suggestions, needs.changes.float16]).toEqual([[], true]);
  expect(summary).toMatch(/^No remedy makes it fit\. .* needs tiles of [\d,]+ bytes.*"w0"/);
  const session = { tiles: 8, target: { bytesPerTile: 2 * needs.bytesPerTile } };
  expect(await searchRemedies(model, { dims, session, float16: true })).toMatchObject({
    fits: true,
  });
});

test("it reports each trial, and stops when it is told to", async () => {
  const [stop, trials] = [new AbortController(), []];
  const onProgress = ({ number }) => trials.push(number) === 2 && stop.abort("enough");
  await expect(searchRemedies(crowdedGraph, { onProgress, signal: stop.signal })).rejects.toBe(
    "enough",
  );
  expect(trials).toEqual([1, 2]);
});

test.each([
  [{ tiles: 4 }, /no option "tiles"/],
  [{ session: { tiles: 0 } }, /tiles must be from 1/],
  [{ float16: "yes" }, /float16 must be a boolean/],
])("%j is refused", async (options, message) => {
  await expect(searchRemedies(crowdedGraph, options)).rejects.toThrow(message);
});
