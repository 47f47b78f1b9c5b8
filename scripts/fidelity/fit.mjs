// Fits a target's free constants to published figures, and checks the fit by cross-validation.
//
// Estimates are nearly linear in the constants, so a round solves a linear problem, and the cases are
// then compiled again, which lets the planner change its mind.

import { estimate } from "./cases.mjs";

/** First guesses, from PopLibs' source and Poplar's reports. They owe nothing to the figures. */
export const GUESSES = {
  matrixPassCycles: 40,
  matrixPipelineCycles: 20,
  reductionStageCycles: 300,
  productStageCycles: 300,
  reservedBytesPerTile: 4224,
};
const NAMES = Object.keys(GUESSES);
const MEASURES = ["cycles", "total_bytes"];
const ROUNDS = 3;
const FOLDS = 5;

/** Cases with their estimates under the first guesses, and how each constant moves those. */
export function linearise(cases) {
  return cases.map((figure) => {
    const start = estimate(figure, GUESSES);
    const slopes = NAMES.map((name) => {
      const moved = estimate(figure, { ...GUESSES, [name]: GUESSES[name] + 4 });
      return Object.fromEntries(MEASURES.map((each) => [each, (moved[each] - start[each]) / 4]));
    });
    // Only the reserve changes bytes, but for a jump to another plan, which is no slope.
    for (const [at, name] of NAMES.entries()) {
      if (name !== "reservedBytesPerTile") slopes[at].total_bytes = 0;
    }
    return { figure, start, slopes };
  });
}

/** The changes of the constants with the least sum of relative errors, by coordinate descent. */
function bestChanges(rows, least) {
  const changes = NAMES.map(() => 0);
  // Rounding the corner at zero keeps the descent from sticking there.
  const weight = (residual) => 1 / Math.hypot(residual, 0.02);
  for (let sweep = 0; sweep < 500; sweep++) {
    for (const at of NAMES.keys()) {
      let [pull, stiffness] = [0, 0];
      for (const { residual, slopes } of rows) {
        pull += weight(residual) * slopes[at] * residual;
        stiffness += weight(residual) * slopes[at] ** 2;
      }
      const step = Math.max(least[at] - changes[at], stiffness > 0 ? -pull / stiffness : 0);
      changes[at] += step;
      for (const row of rows) row.residual += row.slopes[at] * step;
    }
  }
  return changes;
}

/** Takes what `linearise` gives. */
export function fitConstants(cases) {
  let constants = GUESSES;
  for (let round = 0; round < ROUNDS; round++) {
    const rows = cases.flatMap(({ figure, start, slopes }) => {
      const now = round === 0 ? start : estimate(figure, constants);
      return MEASURES.filter((measure) => figure[measure] !== null).map((measure) => ({
        residual: now[measure] / figure[measure] - 1,
        slopes: slopes.map((slope) => slope[measure] / figure[measure]),
      }));
    });
    const values = NAMES.map((name) => constants[name]);
    const changes = bestChanges(
      rows,
      values.map((value) => -value),
    );
    constants = Object.fromEntries(
      NAMES.map((name, at) => [name, Math.round(values[at] + changes[at])]),
    );
  }
  return constants;
}

/** Estimates each case with constants that were fitted to the other four fifths. */
export function crossValidate(cases) {
  // The cases come family by family, so every fold has some of each.
  const foldOf = (index) => index % FOLDS;
  const fits = Array.from({ length: FOLDS }, (_, fold) =>
    fitConstants(cases.filter((_, index) => foldOf(index) !== fold)),
  );
  const results = cases.map(({ figure }, index) => ({
    figure,
    estimate: estimate(figure, fits[foldOf(index)]),
  }));
  return { fits, results };
}
