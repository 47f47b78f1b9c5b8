// What results add to the nodes: a figure and its colour, the origins of faults, a tile's ops.

import { createContext, useMemo } from "react";
import type { Answer } from "tilescope";
import { create } from "zustand";
import { consumersOf, nodeId } from "../document/queries";
import { largest } from "../lib/collections";
import { formatBytes, formatCycles } from "../lib/format";
import { ALARM_COLOUR, AMOUNT_RAMP, alongRamp, type Colour } from "../lib/palettes";
import { currentDrawnGraph } from "../state/document";
import { formatError } from "../state/findings";
import { useCompiled, useResults } from "../state/results";
import { useAnswer, useInspect } from "../state/useAnswer";
import { useSelectedTiles } from "../state/useTiles";
import { type Badge, useBadges } from "./badges";
import { placeOf } from "./parts";
import { sum } from "./rows";
import type { Folds } from "./scopes";
import { asDrawn, useFolds } from "./useFolds";

export const METRICS = {
  none: "Nothing",
  cycles: "Cycles",
  memory: "Bytes",
  exchange: "Exchange",
  error: "Error",
} as const;
export type Metric = keyof typeof METRICS;

export const useMetric = create<{ metric: Metric }>(() => ({ metric: "none" }));

type Precision = Answer<{ kind: "precision" }>;
export type Origin = Precision["origins"][number];

export interface Figure {
  text: string;
  colour: Colour;
}

interface Colouring {
  /** By the `nodeId` of each op and folded scope that is drawn. */
  byNode: Map<string, Figure>;
  title: string;
  low: string;
  high: string;
  /** Whether some op has the colour that lies outside the ramp. */
  alarmed?: boolean;
}

const AMOUNTS = {
  cycles: { field: "cycles", format: formatCycles, combine: sum },
  // Ops run one after another, so a scope needs what its neediest op does.
  memory: { field: "fullestTileBytes", format: formatBytes, combine: largest },
  exchange: { field: "exchangeBytes", format: formatBytes, combine: sum },
} as const;

/** The figures of ops as those of the nodes that are drawn. */
function ofNodes(byOp: Map<string, number>, folds: Folds, combine: (all: number[]) => number) {
  const nodes = [
    ...folds.ops.map((op) => [`op:${op.name}`, [op]] as const),
    ...folds.folded.map((scope) => [nodeId(placeOf(scope)), scope.ops] as const),
  ];
  return nodes.flatMap(([id, ops]) => {
    const figures = ops.flatMap(({ name }) => byOp.get(name) ?? []);
    return figures.length > 0 ? [[id, combine(figures)] as const] : [];
  });
}

function byAmount(
  ops: Answer<{ kind: "ops" }>,
  folds: Folds,
  metric: keyof typeof AMOUNTS,
  title: string,
) {
  const { field, format, combine } = AMOUNTS[metric];
  const amounts = ofNodes(new Map(ops.map((op) => [op.name, op[field]])), folds, combine);
  const most = largest(amounts.map(([, amount]) => amount));
  const paint = (amount: number) => ({
    text: format(amount),
    colour: alongRamp(AMOUNT_RAMP, most > 0 ? amount / most : 0),
  });
  const byNode = new Map(amounts.map(([id, amount]) => [id, paint(amount)]));
  return { byNode, title, low: "0", high: format(most) };
}

/** From about float32's rounding to no digit right, so that a colour means the same in any graph. */
const ERROR_DECADES = 8;

function byError({ tensors }: Precision, folds: Folds): Colouring {
  const measured = tensors.filter(({ op, error }) => op !== undefined && error !== undefined);
  const byOp = [...Map.groupBy(measured, ({ op }) => op ?? "")].map(
    ([op, rows]) => [op, largest(rows.map(({ error }) => error ?? 0))] as const,
  );
  const worst = ofNodes(new Map(byOp), folds, largest);
  const paint = (error: number) =>
    Number.isFinite(error)
      ? {
          text: error === 0 ? "exact" : `error ${formatError(error)}`,
          colour: alongRamp(AMOUNT_RAMP, 1 + Math.log10(error) / ERROR_DECADES),
        }
      : { text: "not finite", colour: ALARM_COLOUR };
  return {
    byNode: new Map(worst.map(([id, error]) => [id, paint(error)])),
    title: "Error against float64",
    low: `1e-${ERROR_DECADES}`,
    high: formatError(1),
    alarmed: worst.some(([, error]) => !Number.isFinite(error)),
  };
}

export const usePrecision = () => useResults(({ finished }) => finished?.precision);

function useColouring(folds: Folds): Colouring | undefined {
  const metric = useMetric((state) => state.metric);
  const precision = usePrecision();
  const tile = useCompiled()?.profile.memory.fullestTile;
  const { answer: ops } = useInspect(Object.hasOwn(AMOUNTS, metric) && { kind: "ops" });
  return useMemo(() => {
    if (metric === "none") return undefined;
    if (metric === "error") return precision?.compared ? byError(precision, folds) : undefined;
    const titles = {
      cycles: "Cycles",
      memory: `Bytes on the fullest tile (${tile})`,
      exchange: "Exchanged",
    };
    return ops && byAmount(ops, folds, metric, titles[metric]);
  }, [metric, precision, ops, tile, folds]);
}

/** The ops that work on any selected tile. It asks by tile or by op, whichever are fewer. */
function useOpsOnTiles(): ReadonlySet<string> | undefined {
  const selected = useSelectedTiles();
  return useAnswer(selected.length > 0 && selected, async (inspect, tiles) => {
    const ops = await inspect({ kind: "ops", tile: tiles[0] });
    const busy = new Set(ops.flatMap(({ name, tileCycles }) => (tileCycles ? name : [])));
    const others = ops.filter(({ name }) => !busy.has(name));
    if (tiles.length <= others.length) {
      for (const other of tiles.slice(1)) {
        for (const op of await inspect({ kind: "ops", tile: other })) {
          if (op.tileCycles) busy.add(op.name);
        }
      }
    } else if (tiles.length > 1) {
      for (const { name } of others) {
        const { cycles } = await inspect({ kind: "activity", op: name });
        if (tiles.some((one) => cycles[one])) busy.add(name);
      }
    }
    return busy;
  }).answer;
}

interface Paint {
  colouring?: Colouring;
  /** By the `nodeId` of the op, the input or weight, or the folded scope that hides it. */
  origins: ReadonlyMap<string, Origin>;
  /** Each folded scope's share of the cycles, by its `nodeId`. */
  shares: ReadonlyMap<string, number>;
  badges: ReadonlyMap<string, Badge>;
  /** Undefined while no tile is selected. */
  onTiles?: ReadonlySet<string>;
}

export const PaintContext = createContext<Paint>({
  origins: new Map(),
  shares: new Map(),
  badges: new Map(),
});

/** The ids of the parts that bear an origin's mark. */
function bearersOf({ op, tensor }: Origin, { hidden }: Folds): string[] {
  const subject = asDrawn(op ? { kind: "op", name: op } : { kind: "tensor", name: tensor });
  const [near] = subject.kind === "op" ? [subject] : consumersOf(currentDrawnGraph(), subject.name);
  const scope = near && hidden.get(near.name);
  return [nodeId(subject), ...(scope ? [nodeId(placeOf(scope))] : [])];
}

/** Enough to point the way. Finding each one's place takes a pass over the graph. */
const MOST_ORIGINS_MARKED = 100;

export function usePaintedFigures(): Paint {
  const folds = useFolds();
  const colouring = useColouring(folds);
  const precision = usePrecision();
  const onTiles = useOpsOnTiles();
  const badges = useBadges(folds);
  const profile = useCompiled()?.profile;
  return useMemo(() => {
    const places = (precision?.origins ?? [])
      .slice(0, MOST_ORIGINS_MARKED)
      .flatMap((one) => bearersOf(one, folds).map((id) => [id, one] as const));
    const ops = folds.folded.length > 0 ? (profile?.ops ?? []) : [];
    const share = (cycles: number) => cycles / (profile?.cycles.total || 1);
    const shares = ofNodes(
      new Map(ops.map(({ name, cycles }) => [name, share(cycles)])),
      folds,
      sum,
    );
    return {
      colouring,
      onTiles,
      badges,
      origins: new Map(places.reverse()),
      shares: new Map(shares),
    };
  }, [colouring, precision, onTiles, badges, folds, profile]);
}
