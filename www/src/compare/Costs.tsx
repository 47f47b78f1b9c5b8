import type { Answer, ProfileComparison } from "tilescope";
import { Figure } from "../charts/Figure";
import type { Column } from "../charts/table";
import { largest } from "../lib/collections";
import { exactBytes, formatBytes, formatCount, formatCycles, plural } from "../lib/format";
import { useInspect } from "../state/useAnswer";
import { hoverSubject, select, useSubject } from "../state/view";
import { Delta, signed, signedShare } from "../ui/Delta";

type Change = ProfileComparison["totals"]["cycles"];
type Activity = Answer<{ kind: "activity" }>;
type Total = Change & { name: string; format: (figure: number) => string };

/** What each run's busiest sender sends, in both. */
function senders(a: Activity, b: Activity): Total[] {
  const busiest = [a, b].flatMap(({ sentBytes }) => {
    const most = largest(sentBytes);
    return most > 0 ? [sentBytes.indexOf(most)] : [];
  });
  return Array.from(new Set(busiest), (tile) => {
    const [before = 0, after = 0] = [a.sentBytes[tile], b.sentBytes[tile]];
    const change = { a: before, b: after, difference: after - before };
    return { name: `Sent by tile ${tile}`, format: exactBytes, ...change };
  });
}

const TOTAL_COLUMNS: Column<Total>[] = [
  { heading: "Total", value: ({ name }) => name },
  { heading: "A", unit: "count", value: ({ a }) => a, show: ({ a, format }) => format(a) },
  { heading: "B", unit: "count", value: ({ b }) => b, show: ({ b, format }) => format(b) },
  {
    heading: "B − A",
    unit: "count",
    value: ({ difference }) => difference,
    show: ({ difference, format }) => <Delta of={difference}>{signed(difference, format)}</Delta>,
  },
  {
    heading: "Change",
    unit: "share",
    value: ({ a, difference }) => (a === 0 ? undefined : difference / a),
    show: signedShare,
  },
];

function findingOn({ maxTileBytes, cycles }: ProfileComparison["totals"]): string {
  const [bytes, time] = [maxTileBytes.difference, cycles.difference];
  const memory = bytes
    ? `The fullest tile needs ${formatBytes(Math.abs(bytes))} ${bytes < 0 ? "less" : "more"}.`
    : "The fullest tile is as full as before.";
  const speed = time
    ? `The run is ${formatCycles(Math.abs(time))} ${time < 0 ? "shorter" : "longer"}.`
    : "The cycles are unchanged.";
  return `${memory} ${speed}`;
}

export function Totals({
  totals,
  activity,
}: {
  totals: ProfileComparison["totals"];
  activity?: Activity;
}) {
  const live = useInspect(activity && { kind: "activity" }).answer;
  const row = (name: string, change: Change, format = formatCount) => ({ name, format, ...change });
  const rows = [
    row("Fullest tile", totals.maxTileBytes, exactBytes),
    row("All tiles", totals.totalBytes, exactBytes),
    row("Estimated cycles", totals.cycles),
    row("≈ Cycles of compute", totals.computeCycles),
    row("≈ Cycles of exchange", totals.exchangeCycles),
    row("≈ Cycles of sync", totals.syncCycles),
    row("≈ Cycles of host transfers", totals.hostCycles),
    row("Exchanged", totals.exchangeBytes, exactBytes),
    ...(activity && live ? senders(activity, live) : []),
  ];
  return (
    <Figure
      name="Totals"
      finding={<b>{findingOn(totals)}</b>}
      table={{ label: "Totals", columns: TOTAL_COLUMNS, rows }}
    />
  );
}

type Op = ProfileComparison["ops"][number];

function opColumns(heading: string, of: "cycles" | "exchangeBytes"): Column<Op>[] {
  const [unit, format] =
    of === "cycles" ? (["count", formatCount] as const) : (["bytes", exactBytes] as const);
  return [
    { heading: `${heading} A`, unit, value: (op) => (op.in === "b" ? undefined : op[of].a) },
    { heading: `${heading} B`, unit, value: (op) => (op.in === "a" ? undefined : op[of].b) },
    {
      heading: `${heading} B − A`,
      unit,
      value: (op) => op[of].difference,
      show: (op) => <Delta of={op[of].difference}>{signed(op[of].difference, format)}</Delta>,
    },
  ];
}

const opName = ({ name, in: where }: Op) =>
  where === "both" ? name : `${name} (only in ${where.toUpperCase()})`;

const OP_COLUMNS: Column<Op>[] = [
  { heading: "Op", value: opName },
  ...opColumns("≈ Cycles", "cycles"),
  ...opColumns("Moved", "exchangeBytes"),
];

export function OpCosts({ ops }: { ops: Op[] }) {
  const subject = useSubject();
  const changed = ops.filter((op) => op.cycles.difference || op.exchangeBytes.difference).length;
  const unmatched = ops.filter((op) => op.in !== "both").length;
  const inB = (op: Op) => op.in !== "a";
  return (
    <Figure
      name="Ops in A and B"
      finding={
        <>
          <b>
            {changed === 0
              ? "Every op costs the same."
              : `The cost changes for ${formatCount(changed)} of ${plural(ops.length, "op")}.`}
          </b>{" "}
          Ops are matched by name{unmatched > 0 && `, and ${formatCount(unmatched)} found no match`}
          .
        </>
      }
      table={{
        label: "Ops in A and B",
        columns: OP_COLUMNS,
        rows: ops,
        canSelect: inB,
        onSelect: ({ name }) => select({ kind: "op", name }),
        onHover: (op) => hoverSubject(op && inB(op) ? { kind: "op", name: op.name } : undefined),
        isSelected: ({ name }) => subject?.kind === "op" && subject.name === name,
      }}
    />
  );
}
