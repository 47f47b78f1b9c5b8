// A scope as one card while it is folded, and as a frame while it is not.

import { Handle, type NodeProps, Position } from "@xyflow/react";
import { type CSSProperties, use } from "react";
import { nodeId } from "../document/queries";
import { formatCount, formatShare, plural } from "../lib/format";
import { toggleScope } from "../state/folding";
import { useResults } from "../state/results";
import { useView } from "../state/view";
import { Icon } from "../ui/Icon";
import { IpuBadge } from "./badges";
import { focusPart, useStop } from "./cursor";
import { FOLDED_HEIGHT, handleId, OTHERS_WIDTH } from "./measure";
import { fillOf, marks, OriginMark, Results, useHandlePositions } from "./nodes";
import { PaintContext } from "./paint";
import type { FoldedNode, FrameNode, ScopePart } from "./parts";

function Toggle({ part, isOpen, detail }: { part: ScopePart; isOpen: boolean; detail?: string }) {
  const { subject, scope, derived, problem } = part;
  const origin = use(PaintContext).origins.get(nodeId(subject));
  const name = `${scope.path}${derived ? ", backward" : ""}`;
  const lines = [
    name,
    detail,
    problem,
    origin?.summary,
    isOpen ? "Click to fold" : "Click to unfold",
  ];
  return (
    <button
      type="button"
      {...useStop(nodeId(subject))}
      aria-label={`Scope ${name}`}
      aria-expanded={isOpen}
      title={lines.filter(Boolean).join("\n")}
      data-origin={origin?.cause}
      onClick={() => {
        toggleScope(scope.id, !isOpen);
        focusPart(subject);
      }}
    />
  );
}

export function FoldedView({ id, data, width = 0 }: NodeProps<FoldedNode>) {
  const { subject, scope, results, others, problem } = data;
  const { colouring, onTiles, shares, badges } = use(PaintContext);
  const badge = badges.get(nodeId(subject));
  const holds = (op: string | undefined) =>
    op !== undefined && scope.ops.some(({ name }) => name === op);
  const step = useView((view) => view.step);
  const stepOp = useResults(({ compiled }) => compiled?.steps[step ?? -1]?.op);
  const selectedOp = useView((view) =>
    view.subject?.kind === "op" ? view.subject.name : undefined,
  );
  const isOnTile = onTiles && scope.ops.some(({ name }) => onTiles.has(name));
  const figure = problem === undefined ? colouring?.byNode.get(nodeId(subject)) : undefined;
  const fill = figure && isOnTile !== false && fillOf(figure);
  const share = shares.get(nodeId(subject));
  const cost = share === undefined ? "" : ` · ${formatShare(share, 1)} of cycles`;
  const summary = `${plural(scope.ops.length, "op")}${cost}`;
  useHandlePositions(id, [width, others.length > 0, ...results.map((part) => part.width)]);
  return (
    <div className="op-node" style={{ width }}>
      <div
        className="part op-card scope-card"
        style={{ width: data.width, height: FOLDED_HEIGHT, ...fill } as CSSProperties}
        {...marks(data)}
        data-at-work={holds(stepOp) || holds(selectedOp) || undefined}
        data-on-tile={isOnTile}
        data-painted={fill ? "" : undefined}
      >
        <Toggle
          part={data}
          isOpen={false}
          detail={[summary, badge?.text, figure?.text].filter(Boolean).join("\n")}
        />
        <span className="node-title">
          <Icon name={problem === undefined ? "next" : "warning"} />
          <b>{scope.label}</b>
        </span>
        <span className="node-detail">{figure?.text ?? summary}</span>
        <Handle type="target" position={Position.Top} id={handleId(0)} isConnectable={false} />
        <IpuBadge badge={badge} />
        <OriginMark of={data} />
      </div>
      <Results results={results}>
        {others.length > 0 && (
          <div className="tensor-node" style={{ width: OTHERS_WIDTH }}>
            <span className="others">{formatCount(others.length)} more</span>
            <Handle
              type="source"
              position={Position.Bottom}
              id={handleId(results.length)}
              isConnectable={false}
            />
          </div>
        )}
      </Results>
    </div>
  );
}

export const FrameView = ({ data, width, height }: NodeProps<FrameNode>) => (
  <div className="scope-frame" style={{ width, height }} data-derived={data.derived || undefined}>
    <div className="part scope-label" style={{ width: data.width }}>
      <Toggle part={data} isOpen detail={plural(data.scope.ops.length, "op")} />
      <span className="node-title">
        <Icon name="down" />
        <b>{data.scope.label}</b>
      </span>
    </div>
  </div>
);
