import { useMemo } from "react";
import type { Answer } from "tilescope";
import type { Column } from "../charts/DataTable";
import { Figure } from "../charts/Figure";
import { largestBy } from "../lib/collections";
import { formatCount, formatShare } from "../lib/format";
import { UNCALIBRATED } from "../state/findings";
import { type Compiled, useStep, useTile } from "../state/results";
import { useAnswer } from "../state/useAnswer";
import { hoverSubject, select } from "../state/view";
import { Cycles, Name } from "../ui/data";
import { bytesColumn, ShareBar } from "./columns";
import { Report, Unanswered } from "./Report";
import { touches, useFocus } from "./selection";

type Op = Answer<{ kind: "ops" }>[number] & { ipu?: number; calibrated?: boolean };

const COLUMNS: Column<Op>[] = [
  {
    heading: "Op",
    value: ({ name }) => name,
    show: ({ name, op }) =>
      name.includes("/") ? (
        <Name text={name} />
      ) : (
        <>
          {name}
          {!name.includes(op) && <span className="muted"> {op}</span>}
        </>
      ),
  },
  {
    heading: "≈ Cycles",
    unit: "count",
    value: ({ cycles }) => cycles,
    show: ({ cycles, calibrated }) => (
      <>
        {formatCount(cycles)}
        {calibrated === false && (
          <span
            className="uncalibrated"
            role="img"
            aria-label={UNCALIBRATED}
            title={UNCALIBRATED}
          />
        )}
      </>
    ),
  },
  {
    heading: "Share",
    unit: "share",
    value: ({ share }) => share,
    show: ({ share }) => <ShareBar share={share} />,
  },
  {
    heading: "Balance",
    help: "The tiles’ mean busy cycles over the slowest tile’s",
    unit: "share",
    value: ({ balance }) => balance,
  },
  bytesColumn("Exchange", "Bytes that tiles receive for it", (op) => op.exchangeBytes),
  bytesColumn("Temporary", "Bytes that it needs only while it runs", (op) => op.temporaryBytes),
  { heading: "Tiles used", unit: "count", value: ({ tiles }) => tiles },
];

const IPU: Column<Op> = { heading: "IPU", unit: "index", value: ({ ipu }) => ipu };

function Finding({ ops }: { ops: Op[] }) {
  const slowest = largestBy(ops, ({ cycles }) => cycles);
  if (!slowest) return <b>The graph has no ops.</b>;
  if (slowest.cycles === 0) return <b>No op takes any cycles.</b>;
  return (
    <>
      <b>
        {slowest.name} {ops.length > 1 ? "takes the most cycles" : "is the only op"}:
      </b>{" "}
      <Cycles count={slowest.cycles} />, {formatShare(slowest.share, 1)} of the run.
    </>
  );
}

const subjectOf = (op: Op | undefined) => op && { kind: "op" as const, name: op.name };

function Body({ compiled }: { compiled: Compiled }) {
  const [focus, step, tile] = [useFocus(), useStep(), useTile()];
  const { answer, problem } = useAnswer({ tile }, async (inspect) => ({
    tile,
    ops: await inspect({ kind: "ops", tile }),
  }));
  const { profile } = compiled;
  const ops = useMemo(() => {
    const profiled = new Map(
      profile.ops.map(({ name, ipu, calibrated }) => [name, { ipu, calibrated }]),
    );
    return answer?.ops.map((op) => ({ ...op, ...profiled.get(op.name) })) ?? [];
  }, [answer, profile]);
  if (!answer) return <Unanswered problem={problem} />;

  const concerned = compiled.steps.filter((one) =>
    step ? one === step : focus && touches(one, focus),
  );
  const marked = new Set(focus?.kind === "op" ? [focus.name] : concerned.map(({ op }) => op));
  const onTile: Column<Op> = {
    heading: `≈ On tile ${answer.tile}`,
    help: "The cycles for which the selected tile is busy with it",
    unit: "count",
    value: ({ tileCycles }) => tileCycles,
  };
  const columns = profile.target.ipus > 1 ? COLUMNS.toSpliced(1, 0, IPU) : COLUMNS;
  return (
    <>
      <Figure
        name="Ops"
        finding={<Finding ops={ops} />}
        table={{
          label: "Ops",
          rows: ops,
          columns: answer.tile === undefined ? columns : [...columns, onTile],
          sorting: { heading: "≈ Cycles", descending: true },
          onSelect: (op) => select(subjectOf(op)),
          onHover: (op) => hoverSubject(subjectOf(op)),
          isSelected: ({ name }) => marked.has(name),
        }}
      />
      {ops.some(({ calibrated }) => calibrated === false) && (
        <p className="report-note">* {UNCALIBRATED}</p>
      )}
    </>
  );
}

export const OpsReport = () => (
  <Report name="ops" promise="what each op costs in cycles, exchange and memory" body={Body} />
);
