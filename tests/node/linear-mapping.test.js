// The `linear` mapping against the output of PopLibs' calcLinearTileMapping.

import { init, load, Session } from "tilescope";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { readJson } from "../../scripts/lib/process.mjs";
import { hasSharedData, sharedData } from "../../scripts/lib/shared-data.mjs";
import { graphFile, input } from "./support/graphs.js";

// The `linear` kind has an offset, but no grain, minimum or direction of the user's choosing.
const isExpressible = ({ minElementsPerTile, grainSize, ascending = true }) =>
  minElementsPerTile === undefined && grainSize === undefined && ascending;

const all = hasSharedData ? readJson(sharedData("linear-mapping.json")).cases : [];
const cases = all.filter(isExpressible);

function decode({ tiles, firstTile, runs }) {
  const mapping = Array.from({ length: tiles }, () => []);
  let begin = 0;
  for (const [i, size] of runs.flatMap(([count, size]) => Array(count).fill(size)).entries()) {
    mapping[(firstTile + i) % tiles].push([begin, begin + size]);
    begin += size;
  }
  return mapping;
}

describe.skipIf(!hasSharedData)("linear-mapping.json", () => {
  beforeAll(() => init());

  test("has 26 cases that the linear kind can express", () => {
    expect(cases).toHaveLength(26);
  });

  test.each(cases)("$elements of $dtype on $tiles tiles", (problem) => {
    const { tiles, dtype, elements, offset } = problem;
    const x = input("x", dtype, [elements], { mapping: { kind: "linear", offset } });
    const session = new Session(load(graphFile({ tensors: [x], outputs: ["x"] })), { tiles });
    onTestFinished(() => session.dispose());
    expect(session.mapping("x")).toEqual(decode(problem));
  });
});
