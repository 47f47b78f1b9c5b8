// A layout in rows that takes linear time, for graphs on which dagre would hold the page up.

import type { Point } from "../document/types";
import { largest } from "../lib/collections";
import type { Size } from "../ui/canvas";

export const NODE_GAP = 16;
export const RANK_GAP = 40;
/** A wire that passes more rows than this goes round the outside. */
const LONGEST_LANE = 8;
const LANE_WIDTH = 8;
const OUTER_LANES = 12;

export const sum = (values: number[]) => values.reduce((a, b) => a + b, 0);

/** A gate, where a wire crosses a frame, keeps to that frame's top or bottom. */
export type Sized = Size & { id: string; gate?: "top" | "bottom" };
export interface Link {
  source: string;
  target: string;
}

export interface Layout {
  positions: Map<string, Point>;
  /** The points that take a wire round the nodes in its way. */
  route?: (link: Link) => Point[];
  /** The foot of a node's row, down to which its wires can go without meeting another node. */
  floorOf?: (id: string) => number;
}

/** A node, or the room that a wire needs in a row. */
interface Cell extends Size {
  rank: number;
  above: Cell[];
  centre: number;
}

/** Each node is under all that it reads, and one that reads nothing is just above its first use. */
function ranksOf(nodes: Sized[], links: Link[]): Map<string, number> {
  const outgoing = Map.groupBy(links, ({ source }) => source);
  const waiting = new Map(nodes.map(({ id }) => [id, 0]));
  for (const { target } of links) waiting.set(target, (waiting.get(target) ?? 0) + 1);
  const roots = nodes.flatMap(({ id }) => (waiting.get(id) === 0 ? id : []));
  const ranks = new Map(nodes.map(({ id, gate }) => [id, gate === "top" ? 0 : 1]));
  const rankOf = (id: string) => ranks.get(id) ?? 0;
  const done = new Set<string>();
  // Folded scopes may feed each other. Then the first that is left goes ahead all the same.
  for (const first of [roots, ...nodes.map(({ id }) => [id])]) {
    const ready = first.filter((id) => !done.has(id));
    for (const id of ready) {
      done.add(id);
      for (const { target } of outgoing.get(id) ?? []) {
        if (done.has(target)) continue;
        ranks.set(target, Math.max(rankOf(target), rankOf(id) + 1));
        waiting.set(target, (waiting.get(target) ?? 0) - 1);
        if (waiting.get(target) === 0) ready.push(target);
      }
    }
  }
  const last = largest(nodes.flatMap(({ id, gate }) => (gate ? [] : rankOf(id))));
  for (const { id, gate } of nodes) if (gate === "bottom") ranks.set(id, last + 1);
  for (const id of roots) {
    const uses = outgoing.get(id)?.map(({ target }) => rankOf(target));
    if (uses && rankOf(id) > 0) ranks.set(id, uses.reduce((a, b) => Math.min(a, b)) - 1);
  }
  return ranks;
}

/** Puts each cell of a row as near to the middle of those above it as its neighbours allow. */
function spread(row: Cell[]) {
  const fed = row.filter(({ above }) => above.length > 0);
  for (const cell of fed) cell.centre = sum(cell.above.map((a) => a.centre)) / cell.above.length;
  const wanted = fed.length > 0 ? sum(fed.map(({ centre }) => centre)) / fed.length : 0;
  fed.sort((a, b) => a.centre - b.centre);
  let edge = Number.NEGATIVE_INFINITY;
  for (const cell of new Set([...fed, ...row])) {
    const least = edge + cell.width / 2;
    cell.centre =
      cell.above.length > 0 || !Number.isFinite(edge) ? Math.max(cell.centre, least) : least;
    edge = cell.centre + cell.width / 2 + NODE_GAP;
  }
  // Pulling each row part of the way back keeps a long graph from drifting sideways.
  const anchors = fed.length > 0 ? fed : row;
  const shift = wanted / 2 - sum(anchors.map(({ centre }) => centre)) / anchors.length;
  for (const cell of row) cell.centre += shift;
}

const linkKey = ({ source, target }: Link) => `${source} ${target}`;

export function inRows(nodes: Sized[], links: Link[]): Layout {
  const ranks = ranksOf(nodes, links);
  const cells = new Map(
    nodes.map(({ id, width, height }): [string, Cell] => [
      id,
      { width, height, rank: ranks.get(id) ?? 0, above: [], centre: 0 },
    ]),
  );
  const cellOf = (id: string) => cells.get(id) as Cell;
  const lanes = new Map<string, Cell[]>();
  const long: Link[] = [];
  for (const link of new Map(links.map((one) => [linkKey(one), one])).values()) {
    const to = cellOf(link.target);
    let from = cellOf(link.source);
    if (to.rank <= from.rank) continue;
    if (to.rank - from.rank > LONGEST_LANE + 1) {
      long.push(link);
      continue;
    }
    const lane: Cell[] = [];
    while (from.rank + 1 < to.rank) {
      from = { width: LANE_WIDTH, height: 0, rank: from.rank + 1, above: [from], centre: 0 };
      lane.push(from);
    }
    to.above.push(from);
    lanes.set(linkKey(link), lane);
  }

  const all = [...cells.values(), ...[...lanes.values()].flat()];
  const rows = [...Map.groupBy(all, ({ rank }) => rank)].sort(([a], [b]) => a - b);
  const bands = new Map<number, { top: number; bottom: number }>();
  let top = 0;
  for (const [rank, row] of rows) {
    spread(row);
    const bottom = top + largest(row.map(({ height }) => height));
    bands.set(rank, { top, bottom });
    top = bottom + RANK_GAP;
  }
  const down = (x: number, first: number, last: number) => [
    { x, y: bands.get(first)?.top ?? 0 },
    { x, y: bands.get(last)?.bottom ?? 0 },
  ];
  const routes = new Map(
    [...lanes].map(([key, lane]) => [key, lane.flatMap((c) => down(c.centre, c.rank, c.rank))]),
  );
  const outside = largest(all.map(({ centre, width }) => centre + width / 2)) + NODE_GAP;
  for (const [index, bundle] of [...Map.groupBy(long, ({ source }) => source).values()].entries()) {
    const x = outside + LANE_WIDTH * (index % OUTER_LANES);
    for (const link of bundle) {
      routes.set(
        linkKey(link),
        down(x, cellOf(link.source).rank + 1, cellOf(link.target).rank - 1),
      );
    }
  }
  const positions = new Map(
    [...cells].map(([id, { centre, width, rank }]) => [
      id,
      { x: Math.round(centre - width / 2), y: bands.get(rank)?.top ?? 0 },
    ]),
  );
  return {
    positions,
    route: (link) => routes.get(linkKey(link)) ?? [],
    floorOf: (id) => bands.get(cellOf(id).rank)?.bottom ?? 0,
  };
}
