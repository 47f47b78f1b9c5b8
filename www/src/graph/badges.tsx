// The mark on a node that says which IPU it is on.

import { useMemo } from "react";
import { isCopy, resultLocation } from "../document/placement";
import { nodeId } from "../document/queries";
import type { OpEntry } from "../document/types";
import { describeIpus } from "../lib/machine";
import { type Colour, entryOf, NEAR_OWNERS, toCss } from "../lib/palettes";
import { useDrawnGraph } from "../state/document";
import { useAutomaticSplit } from "../state/placing";
import { placeOf } from "./parts";
import type { Folds } from "./scopes";

export interface Badge {
  text: string;
  /** A scope that lies on several IPUs has none. */
  colour?: Colour;
}

/** By `nodeId`. There are none while every op is on the compute tiles of one IPU. */
export function useBadges(folds: Folds): ReadonlyMap<string, Badge> {
  const graph = useDrawnGraph();
  const split = useAutomaticSplit();
  return useMemo(() => {
    const chosen = new Map(split?.map(({ name, ipu }) => [name, ipu]));
    const locate = (op: OpEntry) => {
      const location = resultLocation(graph, op);
      return { ...location, ipu: chosen.get(op.name) ?? location.ipu };
    };
    const nodes = [
      ...folds.ops.map((op) => ({ id: nodeId({ kind: "op", name: op.name }), ops: [op] })),
      ...folds.folded.map((scope) => ({ id: nodeId(placeOf(scope)), ops: scope.ops })),
    ].map((node) => ({ ...node, locations: node.ops.map(locate) }));
    const isSpread = nodes.some(({ locations }) => locations.some((at) => at.ipu > 0 || at.isIo));
    if (!isSpread && !split && !graph.ops.some(isCopy)) return new Map();

    const badges = nodes.map(({ id, ops, locations }) => {
      const ipus = [...new Set(locations.map(({ ipu }) => ipu))].sort((a, b) => a - b);
      const onIo = locations.every(({ isIo }) => isIo) ? " I/O" : "";
      const text = `${ops.every(({ op }) => op === "ipu_copy") ? "to " : ""}${describeIpus(ipus)}${onIo}`;
      const colour = ipus.length === 1 ? entryOf(NEAR_OWNERS, ipus[0] ?? 0) : undefined;
      return [id, { text, colour }] as const;
    });
    return new Map(badges);
  }, [graph, split, folds]);
}

export const IpuBadge = ({ badge }: { badge?: Badge }) =>
  badge && (
    <span className="ipu-badge">
      {badge.colour && <i style={{ background: toCss(badge.colour) }} />}
      {badge.text}
    </span>
  );
