// Estimates against Graphcore's published figures. docs/fidelity.md gives the method.

import { init } from "tilescope";
import { describe, expect, test } from "vitest";
import { byFamily, errors, estimate, readCases } from "../../scripts/fidelity/cases.mjs";
import { crossValidate, linearise } from "../../scripts/fidelity/fit.mjs";
import { hasSharedData } from "../../scripts/lib/shared-data.mjs";

await init();

function expectAgreement(results) {
  const cycles = errors(results, "cycles");
  expect(cycles.count).toBeGreaterThanOrEqual(56);
  expect(cycles.median).toBeLessThanOrEqual(0.06);
  expect(cycles.ninetieth).toBeLessThanOrEqual(0.18);
  for (const [family, members] of byFamily(results)) {
    expect(errors(members, "cycles").median, family).toBeLessThanOrEqual(0.15);
  }
  expect(errors(results, "total_bytes").median).toBeLessThanOrEqual(0.1);
}

describe.skipIf(!hasSharedData)("the published figures", () => {
  test("are met by the built-in targets", () => {
    expectAgreement(readCases().map((figure) => ({ figure, estimate: estimate(figure) })));
  });

  test("are each met with constants that were fitted without them", () => {
    expectAgreement(crossValidate(linearise(readCases())).results);
  }, 300_000);
});

test("an error counts half and double alike, and skips what was not published", () => {
  const results = [100, 50, 200, 110, null].map((cycles) => ({
    figure: { cycles },
    estimate: { cycles: 100 },
  }));
  expect(errors(results, "cycles")).toEqual({
    count: 4,
    median: expect.closeTo(0.55),
    ninetieth: 1,
    worst: 1,
  });
});
