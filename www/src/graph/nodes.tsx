import {
  BaseEdge,
  type EdgeProps,
  Handle,
  type NodeProps,
  Position,
  useUpdateNodeInternals,
} from "@xyflow/react";
import { useEffect, useRef } from "react";
import type { Subject } from "../document/types";
import { sentenceCase } from "../lib/format";
import { useResults } from "../state/results";
import { select, useView } from "../state/view";
import { Icon } from "../ui/Icon";
import { handleId, type OpNode, type SourceNode, type TensorLabel, type Wire } from "./model";

/** The button that fills a node, under its text and its handles. */
function Face({ subject: { kind, name }, title }: { subject: Subject; title?: string }) {
  const selected = useView(({ subject }) => subject?.kind === kind && subject.name === name);
  return (
    <button
      type="button"
      aria-label={`${sentenceCase(kind)} ${name}`}
      aria-pressed={selected}
      title={title}
      onClick={() => select({ kind, name })}
    />
  );
}

/** React Flow must be told when a node's handles move. */
function useHandlePositions(id: string, arrangement: unknown) {
  const remeasure = useUpdateNodeInternals();
  const key = JSON.stringify(arrangement);
  const measured = useRef(key);
  useEffect(() => {
    if (measured.current !== key) remeasure(id);
    measured.current = key;
  }, [id, key, remeasure]);
}

function TensorPill({ tensor, index }: { tensor: TensorLabel; index: number }) {
  const { name, type, kind, faulty, width } = tensor;
  return (
    <div className="tensor-node" style={{ width }} data-faulty={faulty || undefined}>
      <Face subject={{ kind: "tensor", name }} title={`${name} ${type ?? ""}`} />
      <span className="node-title">
        <b>{name}</b>
        {kind && <small>{kind}</small>}
      </span>
      <span className="node-detail">{type ?? "?"}</span>
      <Handle
        type="source"
        position={Position.Bottom}
        id={handleId(index)}
        title={`Wire ${name}`}
      />
    </div>
  );
}

function SourceView({ id, data }: NodeProps<SourceNode>) {
  useHandlePositions(id, data.width);
  return <TensorPill tensor={data} index={0} />;
}

function OpView({ id, data, width = 0 }: NodeProps<OpNode>) {
  const { entry, summary, ports, results, faulty, cardWidth } = data;
  const step = useView((view) => view.step);
  const atWork = useResults(({ compiled }) => compiled?.steps[step ?? -1]?.op === entry.name);
  useHandlePositions(id, [cardWidth, ports.length, results.map((result) => result.width)]);
  return (
    <div className="op-node" style={{ width }}>
      <div
        className="op-card"
        style={{ width: cardWidth }}
        data-faulty={faulty || undefined}
        data-at-work={atWork || undefined}
      >
        <Face subject={{ kind: "op", name: entry.name }} title={summary || undefined} />
        <span className="node-title">
          {faulty && <Icon name="warning" />}
          <b>{entry.op}</b>
        </span>
        {summary && <span className="node-detail">{summary}</span>}
        <div className="ports">
          {ports.map(({ name, wired, optional }, index) => (
            <span key={name} data-state={wired ? "wired" : optional ? "optional" : "missing"}>
              <Handle
                type="target"
                position={Position.Top}
                id={handleId(index)}
                title={`${name} of ${entry.name}`}
              />
              {name}
            </span>
          ))}
        </div>
      </div>
      <div className="results">
        {results.map((tensor, index) => (
          <TensorPill key={tensor.name} tensor={tensor} index={index} />
        ))}
      </div>
    </div>
  );
}

/** Leaves and meets each point vertically. */
function WireView({ sourceX, sourceY, targetX, targetY, data }: EdgeProps<Wire>) {
  let from = { x: sourceX, y: sourceY };
  let path = `M${from.x} ${from.y}`;
  for (const to of [...(data?.via ?? []), { x: targetX, y: targetY }]) {
    const reach = to.y > from.y ? (to.y - from.y) / 2 : 60;
    path += `C${from.x} ${from.y + reach} ${to.x} ${to.y - reach} ${to.x} ${to.y}`;
    from = to;
  }
  return <BaseEdge path={path} />;
}

export const EDGE_TYPES = { default: WireView };
export const NODE_TYPES = { source: SourceView, op: OpView };
