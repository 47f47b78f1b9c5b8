import {
  BaseEdge,
  type EdgeProps,
  Handle,
  type NodeProps,
  Position,
  useUpdateNodeInternals,
} from "@xyflow/react";
import { type CSSProperties, use, useEffect, useRef } from "react";
import { nodeId } from "../document/queries";
import type { Subject } from "../document/types";
import { inkOn, toCss } from "../lib/palettes";
import { useResults } from "../state/results";
import { useView } from "../state/view";
import { Icon } from "../ui/Icon";
import { Face } from "./Face";
import { handleId } from "./measure";
import type { OpNode, Part, Port, SourceNode, TensorPart, Wire } from "./model";
import { type Origin, PaintContext } from "./paint";

const CAUSES: Record<Origin["cause"], string> = {
  overflow: "overflow",
  nonFinite: "NaN or ∞",
  underflow: "underflow",
  digits: "lost digits",
};

const marks = ({ problem, derived }: Part) => ({
  "data-faulty": problem !== undefined || undefined,
  "data-derived": derived || undefined,
});

function OriginMark({ of }: { of: Part }) {
  const origin = use(PaintContext).origins.get(nodeId(of.subject));
  return origin && <span className="origin-mark">origin: {CAUSES[origin.cause]}</span>;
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

/** A tensor's name, and under it the start of its edge, which bears its type and shape. */
function TensorView({ tensor, index }: { tensor: TensorPart; index: number }) {
  const { subject, text, type, tag, width, derived } = tensor;
  return (
    <div className="tensor-node" style={{ width }}>
      <div className="part pill" {...marks(tensor)}>
        <Face part={tensor} detail={type} />
        <span className="node-title">
          <b>{text}</b>
          {tag && <small>{tag}</small>}
        </span>
        <OriginMark of={tensor} />
      </div>
      <span className="edge-type">{type ?? "?"}</span>
      <Handle
        type="source"
        position={Position.Bottom}
        id={handleId(index)}
        isConnectable={!derived}
        title={derived ? undefined : `Wire ${subject.name}`}
      />
    </div>
  );
}

function SourceView({ id, data }: NodeProps<SourceNode>) {
  useHandlePositions(id, data.width);
  return <TensorView tensor={data} index={0} />;
}

function KeptName({ name }: { name: string }) {
  const lit = useView(({ subject }) => subject?.kind === "tensor" && subject.name === name);
  return (
    <span className="kept" data-lit={lit || undefined}>
      {name}
    </span>
  );
}

function PortView({ port, index, op }: { port: Port; index: number; op: Part }) {
  const { name, state, width, weight, kept } = port;
  return (
    <div className="port" style={{ width }} data-state={weight || kept ? "folded" : state}>
      <Handle
        type="target"
        position={Position.Top}
        id={handleId(index)}
        isConnectable={!op.derived}
        title={`${name} of ${op.subject.name}`}
      />
      {name}
      {kept !== undefined && <KeptName name={kept} />}
      {weight && (
        <div className="part weight" style={{ width: weight.width }} {...marks(weight)}>
          <Face part={weight} detail={`${weight.tag} ${weight.type}`} />
          <span className="node-title">
            <b>{weight.text}</b>
          </span>
          <OriginMark of={weight} />
        </div>
      )}
    </div>
  );
}

function OpView({ id, data, width = 0 }: NodeProps<OpNode>) {
  const { entry, summary, ports, results, problem, height } = data;
  const step = useView((view) => view.step);
  const atWork = useResults(({ compiled }) => compiled?.steps[step ?? -1]?.op === entry.name);
  const { colouring, onTiles } = use(PaintContext);
  const figure = problem === undefined ? colouring?.byOp.get(entry.name) : undefined;
  const fill = figure &&
    onTiles?.has(entry.name) !== false && {
      "--fill": toCss(figure.colour),
      "--ink": inkOn(figure.colour),
    };
  useHandlePositions(id, [height, ...[...ports, ...results].map((part) => part.width)]);
  return (
    <div className="op-node" style={{ width }}>
      <div
        className="part op-card"
        style={{ width: data.width, height, ...fill } as CSSProperties}
        {...marks(data)}
        data-at-work={atWork || undefined}
        data-on-tile={onTiles?.has(entry.name)}
        data-painted={fill ? "" : undefined}
      >
        <Face part={data} detail={[summary, figure?.text].filter(Boolean).join("\n")} />
        <span className="node-title">
          {problem !== undefined && <Icon name="warning" />}
          <b>{entry.op}</b>
        </span>
        {(figure || summary) && <span className="node-detail">{figure?.text ?? summary}</span>}
        <div className="ports">
          {ports.map((port, index) => (
            <PortView key={port.name} port={port} index={index} op={data} />
          ))}
        </div>
        <OriginMark of={data} />
      </div>
      <div className="results">
        {results.map((tensor, index) => (
          <TensorView key={tensor.subject.name} tensor={tensor} index={index} />
        ))}
      </div>
    </div>
  );
}

/** Leaves and meets each point vertically. */
function WireView({ sourceX, sourceY, targetX, targetY, data }: EdgeProps<Wire>) {
  const touches = (subject?: Subject) => !!subject && data?.[subject.kind] === subject.name;
  const light = useView(({ subject, hoveredSubject }) =>
    touches(subject) ? "lit" : touches(hoveredSubject) ? "previewed" : undefined,
  );
  let from = { x: sourceX, y: sourceY };
  let path = `M${from.x} ${from.y}`;
  for (const to of [...(data?.via ?? []), { x: targetX, y: targetY }]) {
    const reach = to.y > from.y ? (to.y - from.y) / 2 : 60;
    path += `C${from.x} ${from.y + reach} ${to.x} ${to.y - reach} ${to.x} ${to.y}`;
    from = to;
  }
  return <BaseEdge path={path} className={light} />;
}

export const EDGE_TYPES = { default: WireView };
export const NODE_TYPES = { source: SourceView, op: OpView };
