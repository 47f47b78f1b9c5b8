import "../ui/dialog.css";
import "./plans.css";
import { useState } from "react";
import { Button, Dialog, Heading } from "react-aria-components";
import { type Pin, pinOf } from "../document/plans";
import type { OpEntry } from "../document/types";
import { formatBytes, formatCycles, formatList, plural } from "../lib/format";
import { integerBetween, optional } from "../lib/parse";
import { currentGraph, useGraph } from "../state/document";
import { pinPlan } from "../state/pins";
import { type Compiled, useCompiled, useResults } from "../state/results";
import { useInspect } from "../state/useAnswer";
import { Delta, signedShare } from "../ui/Delta";
import { SelectField, TextField } from "../ui/fields";
import { Placeholder } from "../ui/Pane";
import { Refusal } from "../ui/Refusal";
import { PlanPlot } from "./PlanPlot";
import { fieldsOf, PlanTable } from "./PlanTable";
import { type PlanReport, type Weighed, wordsFor } from "./words";

const LISTED = 24;
const MOST_PARTS = 65536;

/** What the compiled program takes, against the last one in which the op had no pin. */
function Effect({ op, compiled }: { op: string; compiled: Compiled }) {
  const isStale = useResults(({ problems }) => problems.length > 0);
  const [before, setBefore] = useState(compiled);
  if (before !== compiled && !pinOf(compiled.graph, op)) setBefore(compiled);
  const figures: [string, (compiled: Compiled) => number, (value: number) => string][] = [
    [
      "This op",
      ({ profile }) => profile.ops.find(({ name }) => name === op)?.cycles ?? 0,
      formatCycles,
    ],
    ["The whole run", ({ profile }) => profile.cycles.total, formatCycles],
    ["Fullest tile", ({ profile }) => profile.memory.maxTileBytes, formatBytes],
  ];
  const against = pinOf(before.graph, op) ? "the earlier pin" : "the planner’s choice";
  const change = before !== compiled && `Changes are against ${against}.`;
  const remark = isStale ? "These are of the last plan that compiled." : change;
  return (
    <div className="plan-effect" role="status" aria-label="Effect">
      {figures.map(([title, read, format]) => {
        const [a, b] = [read(before), read(compiled)];
        return (
          <p key={title}>
            <span className="muted">{title}</span>
            <b>{format(b)}</b> <Delta of={b - a}>{signedShare({ a, difference: b - a })}</Delta>
          </p>
        );
      })}
      <p>
        <span className="muted">Verdict</span>
        <b data-fits={compiled.profile.fits}>{compiled.profile.fits ? "Fits" : "Does not fit"}</b>
      </p>
      {remark && <p className="muted">{remark}</p>}
    </div>
  );
}

/** The pin itself. The planner searches for the fields that are left empty. */
function PinFields({ op, report }: { op: OpEntry; report: PlanReport }) {
  const pin = pinOf(useGraph(), op.name) ?? {};
  const change = (fields: Pin) =>
    pinPlan(op.name, { ...pinOf(currentGraph(), op.name), ...fields });
  return (
    <fieldset className="toolbar pin-fields" aria-label="Your own plan">
      <b>Your own</b>
      {fieldsOf(report).map(
        (field) =>
          field !== "held" && (
            <TextField
              key={field}
              label={wordsFor(field).title}
              value={String(pin[field] ?? "")}
              placeholder="any"
              parse={optional(integerBetween(1, MOST_PARTS))}
              onCommit={(parts) => change({ [field]: parts })}
            />
          ),
      )}
      {op.op === "matmul" && (
        <SelectField
          label="Held"
          value={pin.held ?? "any"}
          options={["any", "lhs", "rhs"]}
          onChange={(held) => change({ held: held === "any" ? undefined : held })}
        />
      )}
    </fieldset>
  );
}

function summaryOf({ sizes: [batch, rows, inner, columns], total, boundBytes }: PlanReport) {
  const shape = (...sizes: number[]) => formatList(batch > 1 ? [batch, ...sizes] : sizes);
  const product = `${shape(rows, inner)} × ${shape(inner, columns)}`;
  return `${product}. The fastest and the leanest of ${plural(total, "plan")}. The planner takes the fastest whose temporaries are within ${formatBytes(boundBytes)}.`;
}

/** The plans that were weighed for an op, any of which can be pinned. */
export function PlansDialog({ op, onClose }: { op: OpEntry; onClose: () => void }) {
  const compiled = useCompiled();
  const { answer: report, problem: refusal } = useInspect({
    kind: "plans",
    op: op.name,
    limit: LISTED,
  });
  const [problem] = useResults((results) => results.problems);
  const isPinned = pinOf(useGraph(), op.name) !== undefined;
  const [hovered, setHovered] = useState<Weighed>();

  const isOther = ({ plan }: Weighed) =>
    JSON.stringify(plan) !== JSON.stringify(report?.chosen.plan);
  const listed = report?.plans.map((weighed) => (isOther(weighed) ? weighed : report.chosen)) ?? [];
  const shared = report && {
    report,
    plans: [...new Set([...listed, report.chosen])],
    onPin: ({ plan }: Weighed) => pinPlan(op.name, plan),
  };

  return (
    <Dialog className="wide-dialog plans-dialog">
      <div className="dialog-head">
        <div>
          <Heading slot="title">Plans for {op.name}</Heading>
          <p className="muted">{report ? summaryOf(report) : "\u00a0"}</p>
        </div>
      </div>
      {compiled && <Effect op={op.name} compiled={compiled} />}
      <div className="dialog-body">
        {shared ? (
          <>
            <div className="plan-list">
              <PlanTable {...shared} onHover={setHovered} />
            </div>
            <PlanPlot {...shared} hovered={hovered} />
          </>
        ) : (
          <Placeholder text={refusal?.message ?? "Weighing the plans…"} />
        )}
      </div>
      <div className="dialog-foot">
        <Refusal message={problem?.message} />
        {report && <PinFields op={op} report={report} />}
        <div className="row end">
          <Button
            className="button"
            isDisabled={!isPinned}
            onPress={() => pinPlan(op.name, undefined)}
          >
            Unpin
          </Button>
          <Button className="button primary" onPress={onClose}>
            Done
          </Button>
        </div>
      </div>
    </Dialog>
  );
}
