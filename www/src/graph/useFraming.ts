import { getViewportForBounds, useReactFlow } from "@xyflow/react";
import { useEffect, useEffectEvent, useRef, useState } from "react";
import { useDocument } from "../state/document";
import { useView } from "../state/view";
import { useSize } from "../ui/canvas";
import { boundsOf } from "./layout";
import type { GraphNode } from "./model";

export const LEAST_ZOOM = 0.1;
/** A graph that would be smaller than this is shown in part. */
const LEAST_READABLE_ZOOM = 0.6;
const PADDING = { x: "14px", top: "16px", bottom: "44px" } as const;

/** Keeps the graph in view until the user takes over, and the selection in view always. */
export function useFraming(nodes: GraphNode[], selected: GraphNode | undefined) {
  const frame = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(frame);
  const flow = useReactFlow();
  // The title too, because undo can bring back another document.
  const opened = `${useView((view) => view.opened)} ${useDocument(({ graph }) => graph.ui.title)}`;
  const [steeredIn, setSteeredIn] = useState<string>();

  const viewOf = (some: GraphNode[]) =>
    getViewportForBounds(boundsOf(some), width, height, LEAST_ZOOM, 1, PADDING);

  /** The nodes nearest to `first`, by their top edges, for as long as they stay readable. */
  function screenfulAround(first: GraphNode) {
    const distance = ({ position }: GraphNode) => Math.abs(position.y - first.position.y);
    const shown = [first];
    for (const node of nodes.toSorted((a, b) => distance(a) - distance(b))) {
      if (viewOf([...shown, node]).zoom < LEAST_READABLE_ZOOM) break;
      shown.push(node);
    }
    return shown;
  }

  const follow = useEffectEvent(() => {
    const first = selected ?? nodes[0];
    if (steeredIn === opened || !first || width === 0) return;
    void flow.setViewport(viewOf(screenfulAround(first)));
  });
  const reveal = useEffectEvent(() => {
    if (!selected || width === 0) return;
    const { x, y, zoom } = flow.getViewport();
    const box = boundsOf([selected]);
    const middle = { x: (box.x + box.width / 2) * zoom, y: (box.y + box.height / 2) * zoom };
    const hidden = (at: number, room: number) => at < 0 || at > room;
    if (!hidden(middle.x + x, width) && !hidden(middle.y + y, height)) return;
    const centred = { x: width / 2 - middle.x, y: height / 2 - middle.y, zoom };
    void flow.setViewport(steeredIn === opened ? centred : viewOf(screenfulAround(selected)));
  });
  // biome-ignore-start lint/correctness/useExhaustiveDependencies: these are the triggers
  useEffect(() => follow(), [nodes, width, height, opened]);
  useEffect(() => reveal(), [selected?.id]);
  // biome-ignore-end lint/correctness/useExhaustiveDependencies: these are the triggers

  const steer = () => setSteeredIn(opened);
  return {
    frame,
    steer,
    release: () => setSteeredIn(undefined),
    showAll() {
      const view = viewOf(nodes);
      setSteeredIn(view.zoom < LEAST_READABLE_ZOOM ? opened : undefined);
      void flow.setViewport(view);
    },
  };
}
