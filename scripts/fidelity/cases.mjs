// The published figures among the outside data, and our estimate for each.

import { readFileSync } from "node:fs";
import { load, Session } from "tilescope";
import { sharedData } from "../lib/shared-data.mjs";

const MAPPINGS = {
  linear: () => ({ kind: "linear" }),
  "one leading index per tile": ([leading, ...rest]) => ({
    kind: "grid",
    splits: [leading, ...rest.map(() => 1)],
  }),
};

/** The engine must be loaded. */
export function readCases() {
  return JSON.parse(readFileSync(sharedData("ipu-figures.json"), "utf8")).cases.map((figure) => {
    const bytes = readFileSync(sharedData(figure.model));
    const mapping = MAPPINGS[figure.options.input_mapping];
    const inputs = mapping ? load(bytes).inputs : [];
    const mappings = Object.fromEntries(inputs.map(({ name, shape }) => [name, mapping(shape)]));
    return { ...figure, ir: load(bytes, { mappings }) };
  });
}

/** Compiles a case as a user would, on its target with some `constants` changed. */
export function estimate({ ir, family, target, tiles, partials, options }, constants = {}) {
  const session = new Session(ir, {
    target: { name: target, ...constants },
    tiles,
    partials,
    availableMemoryProportion: options.available_memory_proportion,
  });
  const { cycles, memory } = session.profile();
  session.dispose();
  return {
    // A lone vertex was timed by its tile's own counter.
    cycles: family === "tile-kernel" ? cycles.compute : cycles.total - cycles.host,
    total_bytes: memory.totalBytes,
    max_tile_bytes: memory.maxTileBytes,
  };
}

function quantile(sorted, share) {
  const at = share * (sorted.length - 1);
  const [below, above] = [sorted[Math.floor(at)], sorted[Math.ceil(at)]];
  return below + (above - below) * (at % 1);
}

/** Half and double both count as 100%. */
const errorOf = (a, b) => Math.max(a / b, b / a) - 1;

/** Of those `results`, each a `figure` with its `estimate`, for which a `measure` was published. */
export function errors(results, measure) {
  const known = results.filter(({ figure }) => figure[measure] !== null);
  const sorted = known
    .map(({ figure, estimate }) => errorOf(estimate[measure], figure[measure]))
    .sort((a, b) => a - b);
  return {
    count: sorted.length,
    median: quantile(sorted, 0.5),
    ninetieth: quantile(sorted, 0.9),
    worst: sorted.at(-1),
  };
}

export function byFamily(results) {
  const families = [...new Set(results.map(({ figure }) => figure.family))].sort();
  return families.map((name) => [name, results.filter(({ figure }) => figure.family === name)]);
}
