// Random machines, and random mappings onto them.

import { elementCount } from "../../scripts/lib/random.mjs";

export function anyMachine(dice) {
  const tiles = dice.chance(0.03) ? 1472 : dice.pick([1, 2, 3, 4, 7, 16, 33, 64]);
  const target = {
    name: dice.pick(["mk1", "mk2", "bow"]),
    exchange: tiles < 100 && dice.chance(0.2) ? "mesh" : "allToAll",
    vectorBytes: dice.pick([1, 4, 8, 8, 64]),
    workers: dice.pick([1, 6, 6, 13]),
    matrixUnits: dice.pick([1, 8, 16, 64]),
    tilesPerBus: dice.int(1, 2),
    // Small tiles make the planner split in time.
    bytesPerTile: dice.pick([6000, 20_000, 638_976]),
  };
  return {
    target,
    tiles,
    ipus: tiles < 100 && dice.chance(0.2) ? dice.int(2, 4) : 1,
    availableMemoryProportion: dice.pick([0.05, 0.6, 0.6, 1]),
    allowOutOfMemory: true,
  };
}

function grid(dice, shape, tiles) {
  let left = tiles;
  const splits = shape.map((size) => {
    const split = dice.int(1, Math.max(1, Math.min(size, left, 5)));
    left = Math.floor(left / split);
    return split;
  });
  return { kind: "grid", splits };
}

function intervals(dice, shape, tiles) {
  const [count, held] = [elementCount(shape), dice.list(Math.min(tiles, 20), () => [])];
  for (let begin = 0; begin < count; ) {
    const end = Math.min(count, begin + dice.int(1, 2 + Math.floor(count / 10)));
    dice.pick(held).push([begin, end]);
    begin = end;
  }
  return { kind: "intervals", tiles: held };
}

const KINDS = [
  (dice, _, tiles) => ({ kind: "linear", offset: dice.int(0, tiles - 1) }),
  (dice, _, tiles) => ({ kind: "tile", tile: dice.int(0, tiles - 1) }),
  grid,
  grid,
  intervals,
];

/** For some of the tensors. A mapping names tiles of one IPU, so several IPUs get none. */
export function anyMappings(dice, tensors, { tiles, ipus }) {
  const mapped = tensors.filter(
    ({ kind }) => ipus === 1 && dice.chance(kind === "result" ? 0.2 : 0.6),
  );
  return Object.fromEntries(
    mapped.map(({ name, shape }) => [name, dice.pick(KINDS)(dice, shape, tiles)]),
  );
}
