import { getViewportForBounds, useReactFlow } from "@xyflow/react";
import { useEffect, useEffectEvent, useRef, useState } from "react";
import { useDocument } from "../state/document";
import { useView } from "../state/view";
import { type Box, useSize } from "../ui/canvas";
import type { Stop } from "./cursor";
import { boundsOf, boxOf } from "./layout";
import type { GraphNode } from "./model";

export const LEAST_ZOOM = 0.15;
/** A graph that would be smaller than this is shown in part. */
const LEAST_READABLE_ZOOM = 0.5;
const PADDING = { x: "14px", top: "20px", bottom: "44px" } as const;
const MARGIN = 16;

/** How far to move a span so that it lies within `room`, or failing that so that it starts there. */
function shiftInto(start: number, length: number, room: number) {
  if (start >= 0 && start + length <= room) return 0;
  if (start + length < 0 || start > room) return Math.max((room - length) / 2, MARGIN) - start;
  return Math.max(MARGIN - start, Math.min(room - 3 * MARGIN - length - start, 0));
}

/** Keeps the graph in view until the user takes over, and what has their attention always. */
export function useFraming(nodes: GraphNode[], attended: Stop | undefined) {
  const frame = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(frame);
  const flow = useReactFlow();
  // The title too, because undo can bring back another document.
  const opened = `${useView((view) => view.opened)} ${useDocument(({ graph }) => graph.ui.title)}`;
  const [steeredIn, setSteeredIn] = useState<string>();

  const viewOf = (bounds: Box) =>
    getViewportForBounds(bounds, width, height, LEAST_ZOOM, 1, PADDING);

  /** `first` and the nodes nearest to it, as many as stay readable. */
  function screenfulAround(first: Box) {
    const distance = ({ x, y }: Box) => Math.hypot(x - first.x, y - first.y);
    let shown = first;
    for (const box of nodes.map(boxOf).sort((a, b) => distance(a) - distance(b))) {
      const wider = boundsOf([shown, box]);
      if (viewOf(wider).zoom >= LEAST_READABLE_ZOOM) shown = wider;
    }
    return shown;
  }

  const follow = useEffectEvent(() => {
    const first = attended?.box ?? (nodes[0] && boxOf(nodes[0]));
    if (steeredIn === opened || !first || width === 0) return;
    void flow.setViewport(viewOf(screenfulAround(first)));
  });

  function reveal({ box }: Stop) {
    if (width === 0) return;
    const { x, y, zoom } = flow.getViewport();
    const across = shiftInto(box.x * zoom + x, box.width * zoom, width);
    const down = shiftInto(box.y * zoom + y, box.height * zoom, height);
    if (across !== 0 || down !== 0) void flow.setViewport({ x: x + across, y: y + down, zoom });
  }
  const revealAttended = useEffectEvent(() => attended && reveal(attended));

  // biome-ignore-start lint/correctness/useExhaustiveDependencies: these are the triggers
  useEffect(() => revealAttended(), [attended?.id]);
  useEffect(() => follow(), [JSON.stringify(nodes.map(boxOf)), width, height, opened]);
  // biome-ignore-end lint/correctness/useExhaustiveDependencies: these are the triggers

  return {
    frame,
    reveal,
    steer: () => setSteeredIn(opened),
    release: () => setSteeredIn(undefined),
    showAll() {
      const view = viewOf(boundsOf(nodes.map(boxOf)));
      setSteeredIn(view.zoom < LEAST_READABLE_ZOOM ? opened : undefined);
      void flow.setViewport(view);
    },
  };
}
