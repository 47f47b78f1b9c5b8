// The tables of the Exchange report.

import { useState } from "react";
import type { Answer } from "tilescope";
import { DataTable, type Table } from "../charts/DataTable";
import { ipuColumns } from "../charts/tileColumns";
import { plural } from "../lib/format";
import type { Machine } from "../lib/machine";
import type { Compiled, Step } from "../state/results";
import { type Inspect, inspectorOf, useAnswer, useInspect } from "../state/useAnswer";
import { hoverTile, select, selectStep, selectTile } from "../state/view";
import { Bytes, ROWS_PER_PAGE } from "../ui/data";
import type { Matrix } from "./ExchangeMatrix";
import { TextLink } from "./Report";
import { useFocus } from "./selection";
import { STEP_NUMBER } from "./steps";

/** One step, one op, or with neither the whole run. */
export interface Scope {
  step?: number;
  op?: string;
}

type Move = Answer<{ kind: "moves" }>["moves"][number];
type Pair = Pick<Move, "from" | "to" | "bytes">;
type Fetch<Row> = (
  inspect: Inspect,
  offset: number,
  limit: number,
) => Promise<{ total: number; rows: Row[] }>;

const MOST_EXPORTED = 50_000;

/** A list that the engine keeps, a page at a time. Another `filter` starts at the top. */
function usePages<Row>({ revision }: Compiled, filter: object, fetch: Fetch<Row>) {
  const key = JSON.stringify([filter, revision]);
  const [turned, setTurned] = useState({ key, first: 0 });
  const first = turned.key === key ? turned.first : 0;
  const { answer } = useAnswer({ filter, first }, async (inspect) => ({
    first,
    ...(await fetch(inspect, first, ROWS_PER_PAGE)),
  }));
  return {
    rows: answer?.rows ?? [],
    isEmpty: answer?.total === 0,
    page: {
      first: answer?.first ?? 0,
      total: answer?.total ?? 0,
      onPage: (row: number) => setTurned({ key, first: row }),
      all: async () => (await fetch(inspectorOf(revision), 0, MOST_EXPORTED)).rows,
    },
  };
}

const PAIR_COLUMNS: Table<Pair>["columns"] = [
  { heading: "From", unit: "index", value: ({ from }) => from },
  { heading: "To", unit: "index", value: ({ to }) => to },
  { heading: "Bytes", unit: "bytes", value: ({ bytes }) => bytes },
];

const previewSender = (pair: Pair | undefined) => hoverTile(pair?.from, "report");

/** The cells of the matrix, which are also the arrows on the chip. */
export function usePairs(compiled: Compiled, filter: Scope & { tile?: number }): Table<Pair> {
  const pages = usePages<Pair>(compiled, filter, async (inspect, offset, limit) => {
    const { from, to, bytes, total } = await inspect({
      kind: "transfers",
      ...filter,
      limit: offset + limit,
    });
    const pair = (sender: number, at: number) => ({
      from: sender,
      to: to[offset + at] ?? 0,
      bytes: bytes[offset + at] ?? 0,
    });
    return { total, rows: Array.from(from.subarray(offset), pair) };
  });
  return {
    ...pages,
    label: "Pairs of tiles",
    columns: PAIR_COLUMNS,
    onSelect: ({ from }) => selectTile(from),
    onHover: previewSender,
  };
}

export function useMoves(compiled: Compiled, filter: Scope & { tile?: number; tensor?: string }) {
  const focus = useFocus();
  const { isEmpty, ...pages } = usePages<Move>(compiled, filter, async (inspect, offset, limit) => {
    const { total, moves } = await inspect({ kind: "moves", ...filter, offset, limit });
    return { total, rows: moves };
  });
  const table: Table<Move> = {
    ...pages,
    label: "Transfers between tiles",
    columns: [
      {
        heading: "Tensor",
        value: ({ tensor, variable }) => tensor ?? variable,
        // The op's name, in front of a temporary's, would leave no room for what tells them apart.
        show: ({ tensor, variable }) => tensor ?? variable.slice(variable.lastIndexOf("/") + 1),
      },
      { heading: "Slice", value: ({ slice }) => slice },
      ...PAIR_COLUMNS,
    ],
    canSelect: ({ tensor }) => tensor !== undefined,
    onSelect: ({ tensor }) => tensor !== undefined && select({ kind: "tensor", name: tensor }),
    onHover: previewSender,
    isSelected: ({ tensor }) =>
      filter.tensor === undefined && focus?.kind === "tensor" && focus.name === tensor,
  };
  if (filter.step === undefined) {
    table.columns.push({
      heading: "Step",
      unit: "index",
      value: ({ step }) => step + 1,
      show: ({ step }) => <TextLink onPress={() => selectStep(step)}>{step + 1}</TextLink>,
    });
  }
  return { table, isEmpty };
}

type Flow = Answer<{ kind: "flows" }>[number];

const PURPOSES: Record<Flow["purpose"], [word: string, meaning: string]> = {
  operand: ["read", "A tile computes with elements that another tile holds"],
  partials: ["summed", "Parts of a sum go to the tile that adds them up"],
  layout: ["remapped", "A copy is made in another mapping"],
};

/** Totals by tensor and op, with the reason. */
export function useFlows(scope: Scope): Table<Flow> {
  const focus = useFocus();
  return {
    label: "What moves",
    rows: useInspect({ kind: "flows", ...scope }).answer ?? [],
    columns: [
      { heading: "Tensor", value: ({ name }) => name },
      { heading: "For", value: ({ op }) => op },
      {
        heading: "To be",
        value: ({ purpose }) => PURPOSES[purpose].join(": "),
        show: ({ purpose }) => PURPOSES[purpose][0],
      },
      {
        heading: "Bytes",
        unit: "bytes",
        value: ({ bytes }) => bytes,
        show: ({ bytes }) => <Bytes count={bytes} />,
      },
    ],
    onSelect: ({ step }) => selectStep(step),
    isSelected: ({ tensor }) => focus?.kind === "tensor" && focus.name === tensor,
  };
}

export const totalsTable = (
  matrix: Matrix,
  machine: Machine,
  selected: number[],
): Table<number> => ({
  label: "Totals by tile",
  rows: [...matrix.sentBytes.keys()],
  sorting: { heading: "Sent", descending: true },
  columns: [
    { heading: "Tile", unit: "index", value: (tile) => tile },
    ...ipuColumns(machine),
    { heading: "Sent", unit: "bytes", value: (tile) => matrix.sentBytes[tile] },
    { heading: "Received", unit: "bytes", value: (tile) => matrix.receivedBytes[tile] },
  ],
  onSelect: selectTile,
  onHover: (tile) => hoverTile(tile, "report"),
  isSelected: (tile) => selected.includes(tile),
});

export const hostTable = (steps: Step[], selected?: number): Table<Step> => ({
  label: "Host transfers",
  rows: steps.filter(({ hostBytes }) => hostBytes > 0),
  columns: [
    STEP_NUMBER,
    { heading: "Tensor", value: ({ name }) => name },
    {
      heading: "Direction",
      value: ({ kind }) => (kind === "hostWrite" ? "to the tiles" : "to the host"),
    },
    { heading: "Bytes", unit: "bytes", value: ({ hostBytes }) => hostBytes },
  ],
  onSelect: ({ index }) => selectStep(index),
  isSelected: ({ index }) => index === selected,
});

export const linkTable = (steps: Step[], selected?: number): Table<Step> => ({
  label: "Link transfers",
  rows: steps.filter(({ linkBytes }) => linkBytes > 0),
  columns: [
    STEP_NUMBER,
    { heading: "Tensor", value: ({ reads, name }) => reads.join(", ") || name },
    { heading: "IPUs", value: ({ ipus }) => ipus.join(", ") },
    { heading: "≈ Cycles", unit: "count", value: ({ cycles }) => cycles },
    { heading: "Bytes", unit: "bytes", value: ({ linkBytes }) => linkBytes },
  ],
  onSelect: ({ index }) => selectStep(index),
  isSelected: ({ index }) => index === selected,
});

/** Those of the whole run, whatever the scope, as the host's are. */
export function LinkTransfers({ table, bytes }: { table: Table<Step>; bytes: number }) {
  if (table.rows.length === 0) return null;
  return (
    <details className="other-transfers">
      <summary>
        <b>
          Over the links: <Bytes count={bytes} />
        </b>
        , in {plural(table.rows.length, "step")} of the run
      </summary>
      <DataTable {...table} />
    </details>
  );
}

export function HostTransfers({ table }: { table: Table<Step> }) {
  if (table.rows.length === 0) return null;
  const bytes = table.rows.reduce((sum, { hostBytes, repeats }) => sum + hostBytes * repeats, 0);
  return (
    <details className="other-transfers">
      <summary>
        Apart from these: {plural(table.rows.length, "host transfer")}, <Bytes count={bytes} />
      </summary>
      <DataTable {...table} />
    </details>
  );
}
