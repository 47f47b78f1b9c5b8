import {
  BaseEdge,
  type EdgeProps,
  Handle,
  type NodeProps,
  Position,
  useUpdateNodeInternals,
} from "@xyflow/react";
import { type CSSProperties, type ReactNode, use, useEffect, useRef } from "react";
import { GRAPH_ATTRIBUTES } from "../document/bodies";
import { nodeId } from "../document/queries";
import type { Subject } from "../document/types";
import { own } from "../lib/collections";
import { inkOn, toCss } from "../lib/palettes";
import { useResults } from "../state/results";
import { setView, useView } from "../state/view";
import { Icon } from "../ui/Icon";
import { IpuBadge } from "./badges";
import { Face } from "./Face";
import { handleId } from "./measure";
import { type Figure, type Origin, PaintContext } from "./paint";
import type { OpNode, Part, Place, Port, SourceNode, TensorPart, Wire } from "./parts";

const CAUSES: Record<Origin["cause"], string> = {
  overflow: "overflow",
  nonFinite: "NaN or ∞",
  underflow: "underflow",
  digits: "lost digits",
};

export const marks = ({ problem, derived }: Pick<Part, "problem" | "derived">) => ({
  "data-faulty": problem !== undefined || undefined,
  "data-derived": derived || undefined,
});

export function OriginMark({ of }: { of: { subject: Place } }) {
  const origin = use(PaintContext).origins.get(nodeId(of.subject));
  return origin && <span className="origin-mark">origin: {CAUSES[origin.cause]}</span>;
}

/** React Flow must be told when a node's handles move. */
export function useHandlePositions(id: string, arrangement: unknown) {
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

export function SourceView({ id, data }: NodeProps<SourceNode>) {
  useHandlePositions(id, data.width);
  return <TensorView tensor={data} index={0} />;
}

function KeptName({ name, text }: { name?: string; text: string }) {
  const lit = useView(({ subject }) => subject?.kind === "tensor" && subject.name === name);
  return (
    <span className="kept" data-lit={lit || undefined}>
      {text}
    </span>
  );
}

function PortView({ port, index, op }: { port: Port; index: number; op: Part }) {
  const { operand, at, label, tensor, state, width, weight, kept } = port;
  return (
    <div className="port" style={{ width }} data-state={weight || kept ? "folded" : state}>
      <Handle
        type="target"
        position={Position.Top}
        id={handleId(index)}
        isConnectable={!op.derived}
        title={`${operand}${at === undefined ? "" : ` ${at}`} of ${op.subject.name}`}
      />
      {label}
      {kept !== undefined && <KeptName name={tensor} text={kept} />}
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

export const fillOf = ({ colour }: Figure) => ({ "--fill": toCss(colour), "--ink": inkOn(colour) });

export const Results = ({ results, children }: { results: TensorPart[]; children?: ReactNode }) =>
  results.length > 0 && (
    <div className="results">
      {results.map((tensor, index) => (
        <TensorView key={tensor.subject.name} tensor={tensor} index={index} />
      ))}
      {children}
    </div>
  );

export function OpView({ id, data, width = 0 }: NodeProps<OpNode>) {
  const { entry, title, summary, ports, results, problem, height } = data;
  const step = useView((view) => view.step);
  const atWork = useResults(({ compiled }) => compiled?.steps[step ?? -1]?.op === entry.name);
  const { colouring, onTiles, badges } = use(PaintContext);
  const badge = badges.get(nodeId(data.subject));
  const figure = problem === undefined ? colouring?.byNode.get(nodeId(data.subject)) : undefined;
  const fill = figure && onTiles?.has(entry.name) !== false && fillOf(figure);
  const called = GRAPH_ATTRIBUTES.flatMap((key) => own(entry.attrs, key) ?? []).map(String);
  useHandlePositions(id, [height, ...[...ports, ...results].map((part) => part.width)]);
  return (
    <div className="op-node" style={{ width }}>
      <div
        className="part op-card"
        style={{ width: data.width, height, ...fill } as CSSProperties}
        {...marks(data)}
        data-unsupported={entry.op === "opaque" || undefined}
        data-at-work={atWork || undefined}
        data-on-tile={onTiles?.has(entry.name)}
        data-painted={fill ? "" : undefined}
      >
        <Face
          part={data}
          detail={[summary, badge?.text, figure?.text].filter(Boolean).join("\n")}
        />
        <span className="node-title">
          {problem !== undefined && <Icon name="warning" />}
          <b>{title}</b>
        </span>
        {(figure || summary) && <span className="node-detail">{figure?.text ?? summary}</span>}
        <div className="ports">
          {ports.map((port, index) => (
            <PortView key={`${port.operand} ${port.at}`} port={port} index={index} op={data} />
          ))}
        </div>
        <IpuBadge badge={badge} />
        <OriginMark of={data} />
        {called[0] !== undefined && (
          <button
            type="button"
            className="enter nodrag"
            tabIndex={-1}
            aria-label={`Show the graph ${called[0]}`}
            title={`Show the graph ${called[0]}`}
            onClick={() => setView({ inside: called[0] })}
          >
            <Icon name="next" />
          </button>
        )}
      </div>
      <Results results={results} />
    </div>
  );
}

/** Leaves and meets each point vertically. */
export function WireView({ sourceX, sourceY, targetX, targetY, data }: EdgeProps<Wire>) {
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
