// What results add to the nodes: a figure and its colour, the origins of faults, a tile's ops.

import { createContext, useMemo } from "react";
import type { Answer } from "tilescope";
import { create } from "zustand";
import { largest } from "../lib/collections";
import { formatBytes, formatCycles } from "../lib/format";
import { ALARM_COLOUR, AMOUNT_RAMP, alongRamp, type Colour } from "../lib/palettes";
import { formatError } from "../state/findings";
import { useCompiled, useResults } from "../state/results";
import { useAnswer, useInspect } from "../state/useAnswer";
import { useSelectedTiles } from "../state/useTiles";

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

export interface Colouring {
  byOp: Map<string, { text: string; colour: Colour }>;
  title: string;
  low: string;
  high: string;
  /** Whether some op has the colour that lies outside the ramp. */
  alarmed?: boolean;
}

const AMOUNTS = {
  cycles: { field: "cycles", format: formatCycles },
  memory: { field: "fullestTileBytes", format: formatBytes },
  exchange: { field: "exchangeBytes", format: formatBytes },
} as const;

function byAmount(ops: Answer<{ kind: "ops" }>, metric: keyof typeof AMOUNTS, title: string) {
  const { field, format } = AMOUNTS[metric];
  const most = largest(ops.map((op) => op[field]));
  const paint = (amount: number) => ({
    text: format(amount),
    colour: alongRamp(AMOUNT_RAMP, most > 0 ? amount / most : 0),
  });
  const byOp = new Map(ops.map((op) => [op.name, paint(op[field])]));
  return { byOp, title, low: "0", high: format(most) };
}

/** From about float32's rounding to no digit right, so that a colour means the same in any graph. */
const ERROR_DECADES = 8;

function byError({ tensors }: Precision): Colouring {
  const measured = tensors.filter(({ op, error }) => op !== undefined && error !== undefined);
  const worst = [...Map.groupBy(measured, ({ op }) => op ?? "")].map(
    ([op, rows]) => [op, largest(rows.map(({ error }) => error ?? 0))] as const,
  );
  const paint = (error: number) =>
    Number.isFinite(error)
      ? {
          text: error === 0 ? "exact" : `error ${formatError(error)}`,
          colour: alongRamp(AMOUNT_RAMP, 1 + Math.log10(error) / ERROR_DECADES),
        }
      : { text: "not finite", colour: ALARM_COLOUR };
  return {
    byOp: new Map(worst.map(([op, error]) => [op, paint(error)])),
    title: "Error against float64",
    low: `1e-${ERROR_DECADES}`,
    high: formatError(1),
    alarmed: worst.some(([, error]) => !Number.isFinite(error)),
  };
}

export const usePrecision = () => useResults(({ finished }) => finished?.precision);

function useColouring(): Colouring | undefined {
  const metric = useMetric((state) => state.metric);
  const precision = usePrecision();
  const tile = useCompiled()?.profile.memory.fullestTile;
  const { answer: ops } = useInspect(Object.hasOwn(AMOUNTS, metric) && { kind: "ops" });
  return useMemo(() => {
    if (metric === "none") return undefined;
    if (metric === "error") return precision?.compared ? byError(precision) : undefined;
    const titles = {
      cycles: "Cycles",
      memory: `Bytes on the fullest tile (${tile})`,
      exchange: "Exchanged",
    };
    return ops && byAmount(ops, metric, titles[metric]);
  }, [metric, precision, ops, tile]);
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

export interface Paint {
  colouring?: Colouring;
  /** By the `nodeId` of the op, or of the input or weight. */
  origins: ReadonlyMap<string, Origin>;
  /** Undefined while no tile is selected. */
  onTiles?: ReadonlySet<string>;
}

export const PaintContext = createContext<Paint>({ origins: new Map() });

export function usePaintedFigures(): Paint {
  const colouring = useColouring();
  const precision = usePrecision();
  const onTiles = useOpsOnTiles();
  return useMemo(() => {
    const places = (precision?.origins ?? []).map(
      (one) => [one.op ? `op:${one.op}` : `tensor:${one.tensor}`, one] as const,
    );
    return { colouring, onTiles, origins: new Map(places.reverse()) };
  }, [colouring, precision, onTiles]);
}
