import { useMemo, useState } from "react";
import type { Table } from "../charts/DataTable";
import type { Subject } from "../document/types";
import { formatCount } from "../lib/format";
import type { Step } from "../state/results";
import { STEP_KINDS } from "../state/steps";
import { hoverSubject, select, selectStep } from "../state/view";
import { Icon } from "../ui/Icon";
import { colourNameOf, durationOf, groupByOp } from "./steps";

/** An op has the first of its steps. */
interface Node {
  level: "op" | "step" | "vertex";
  step: Step;
  cycles: number;
}

/** A program with more steps than this starts with its ops folded. */
const MOST_STEPS_UNFOLDED = 40;

const opOf = (node: Node | undefined): Subject | undefined =>
  node?.level === "op" && node.step.op !== undefined
    ? { kind: "op", name: node.step.op }
    : undefined;

function nameOf({ level, step }: Node) {
  if (level === "op") return step.op;
  return level === "step"
    ? `${step.index + 1}. ${step.name}`
    : `${step.vertex} × ${formatCount(step.vertices)}`;
}

function nodesOf(step: Step): Node[] {
  const node = { level: "step" as const, step, cycles: durationOf(step) };
  return step.vertex === undefined ? [node] : [node, { ...node, level: "vertex" }];
}

/** The program as a tree of ops, their steps and those steps' vertices. */
export function useProgramTree(
  steps: Step[],
  selected: number | undefined,
  focus: Subject | undefined,
): Table<Node> {
  const groups = useMemo(() => groupByOp(steps), [steps]);
  const [chosen, setChosen] = useState(new Map<string | undefined, boolean>());
  const current = selected === undefined ? undefined : steps[selected]?.op;
  const isOpen = (op?: string) =>
    chosen.get(op) ?? (steps.length <= MOST_STEPS_UNFOLDED || op === current);

  const rows = groups.flatMap((group): Node[] => {
    const [step] = group;
    if (step?.op === undefined) return group.flatMap(nodesOf);
    const cycles = group.reduce((sum, one) => sum + durationOf(one), 0);
    return [{ level: "op", step, cycles }, ...(isOpen(step.op) ? group.flatMap(nodesOf) : [])];
  });
  const ofStep = (value: (step: Step) => number | undefined) => (node: Node) =>
    node.level === "step" ? value(node.step) : undefined;

  return {
    label: "Program",
    rows,
    ordered: true,
    lead: ({ level, step }) =>
      level === "op" ? (
        <button
          type="button"
          className="fold"
          aria-label={`Steps of ${step.op}`}
          aria-expanded={isOpen(step.op)}
          onClick={() => setChosen(new Map(chosen).set(step.op, !isOpen(step.op)))}
        >
          <Icon name={isOpen(step.op) ? "down" : "next"} />
        </button>
      ) : (
        <i
          className="swatch lead"
          data-depth={step.op === undefined ? 0 : level === "step" ? 1 : 2}
          style={{ backgroundColor: level === "step" ? `var(--${colourNameOf(step)})` : undefined }}
        />
      ),
    columns: [
      { heading: "Op, step, vertex", value: nameOf },
      {
        heading: "Kind",
        value: ({ level, step }) =>
          level === "step" ? STEP_KINDS[step.kind].label : level === "op" ? "Op" : "Vertex",
      },
      {
        heading: "≈ Cycles",
        unit: "count",
        value: ({ level, cycles }) => (level === "vertex" ? undefined : cycles),
      },
      { heading: "Slowest tile", unit: "index", value: ofStep((step) => step.slowestTile) },
      { heading: "Balance", unit: "share", value: ofStep((step) => step.balance) },
    ],
    canSelect: ({ level }) => level !== "vertex",
    onSelect: (node) => (opOf(node) ? select(opOf(node)) : selectStep(node.step.index)),
    onHover: (node) => hoverSubject(opOf(node)),
    isSelected: ({ level, step }) =>
      level === "op"
        ? focus?.kind === "op" && focus.name === step.op
        : level === "step" && step.index === selected,
  };
}
