import { getViewportForBounds, useReactFlow } from "@xyflow/react";
import { useEffect, useEffectEvent, useMemo, useRef, useState } from "react";
import type { Point } from "../document/types";
import { clamp, largestBy } from "../lib/collections";
import { useDocument } from "../state/document";
import { useFolding } from "../state/folding";
import { useView } from "../state/view";
import { type Box, boundsOf, useSize } from "../ui/canvas";
import type { Stop } from "./cursor";
import { boxOf } from "./layout";
import { flowId } from "./parts";
import type { Drawing } from "./useDrawing";

/** A graph that is too large for this can be zoomed out until it is all in view. */
const LEAST_ZOOM = 0.15;
/** A graph that would be smaller than this is shown in part. */
const LEAST_READABLE_ZOOM = 0.5;
/** And then there is no reason for it to be hard to read. */
const LEAST_ZOOM_IN_PART = 0.65;
const PADDING = { x: "14px", top: "20px", bottom: "44px" } as const;
const MARGIN = 16;
const MOST_IN_A_SCREENFUL = 200;

const NEAR_ZOOM = 0.75;
const FAR_ZOOM = 0.3;
/** Beyond this, only the nodes and wires in view are mounted. */
export const MOST_NODES_MOUNTED = 40;

/** Whether the graph is drawn as one picture, and not as nodes. */
export const isFar = (nodeCount: number, zoom: number) =>
  nodeCount > MOST_NODES_MOUNTED && zoom < FAR_ZOOM;

/** How far to move a span so that it lies within `room`, or failing that so that it starts there. */
function shiftInto(start: number, length: number, room: number) {
  if (start >= 0 && start + length <= room) return 0;
  if (start + length < 0 || start > room) return Math.max((room - length) / 2, MARGIN) - start;
  return Math.max(MARGIN - start, Math.min(room - 3 * MARGIN - length - start, 0));
}

/** Keeps the graph in view until the user takes over, and what has their attention always. */
export function useFraming({ nodes, bounds, stops }: Drawing, attended: Stop | undefined) {
  const frame = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(frame);
  const flow = useReactFlow();
  // The title too, because undo can bring back another document.
  const opened = `${useView((view) => `${view.opened} ${view.inside}`)} ${useDocument(({ graph }) => graph.ui.title)}`;
  const [steeredIn, setSteeredIn] = useState<string>();

  const viewOf = (box: Box) => getViewportForBounds(box, width, height, 0, 1, PADDING);
  const leastZoom = Math.min(LEAST_ZOOM, (width > 0 && viewOf(bounds).zoom) || LEAST_ZOOM);

  /** `first` and the nodes nearest to it, as many as stay readable. */
  function screenfulAround(first: Box) {
    const distance = ({ x, y }: Box) => Math.hypot(x - first.x, y - first.y);
    let shown = first;
    const nearest = nodes.map(boxOf).sort((a, b) => distance(a) - distance(b));
    for (const box of nearest.slice(0, MOST_IN_A_SCREENFUL)) {
      const wider = boundsOf([shown, box]);
      if (viewOf(wider).zoom >= LEAST_ZOOM_IN_PART) shown = wider;
    }
    return shown;
  }

  const follow = useEffectEvent(() => {
    // In a wide graph an input may lie far from all else, so the view starts at the topmost op.
    const ops = nodes.filter(({ type }) => type === "op" || type === "folded").map(boxOf);
    const first = attended?.box ?? largestBy(ops, ({ y }) => -y) ?? stops[0]?.box;
    if (steeredIn === opened || !first || width === 0) return;
    const whole = viewOf(bounds);
    void flow.setViewport(
      whole.zoom >= LEAST_READABLE_ZOOM ? whole : viewOf(screenfulAround(first)),
    );
  });

  /** Comes near enough to read what lies around a point. */
  function approach({ x, y }: Point) {
    setSteeredIn(opened);
    void flow.setCenter(x, y, { zoom: NEAR_ZOOM });
  }

  const toggled = useFolding((folding) => folding.toggled);
  const last = useRef({ nodes, toggled });
  /** A scope that folds or unfolds keeps its top edge where it was, and is zoomed to fit across. */
  const holdToggled = useEffectEvent(() => {
    const before = last.current;
    last.current = { nodes, toggled };
    if (!toggled || toggled === before.toggled) return false;
    const id = flowId({ kind: "scope", name: toggled.id });
    const [from, to] = [before.nodes, nodes].map((all) => all.find((node) => node.id === id));
    if (!from || !to) return false;
    const [was, box, view] = [boxOf(from), boxOf(to), flow.getViewport()];
    const zoom = Math.min(
      view.zoom,
      Math.max((width - 2 * MARGIN) / box.width, LEAST_READABLE_ZOOM),
    );
    const left = (was.x + was.width / 2) * view.zoom + view.x - (box.width * zoom) / 2;
    const top = Math.min(Math.max(was.y * view.zoom + view.y, 2 * MARGIN), height / 2);
    const inView = clamp(left, MARGIN, width - MARGIN - box.width * zoom);
    setSteeredIn(opened);
    void flow.setViewport({ x: inView - box.x * zoom, y: top - box.y * zoom, zoom });
    return true;
  });

  function reveal({ box }: Stop) {
    if (width === 0) return;
    const { x, y, zoom } = flow.getViewport();
    if (isFar(nodes.length, zoom)) return approach({ x: box.x + box.width / 2, y: box.y });
    const across = shiftInto(box.x * zoom + x, box.width * zoom, width);
    const down = shiftInto(box.y * zoom + y, box.height * zoom, height);
    if (across !== 0 || down !== 0) void flow.setViewport({ x: x + across, y: y + down, zoom });
  }
  const revealAttended = useEffectEvent(() => attended && reveal(attended));

  const arrangement = useMemo(() => JSON.stringify(nodes.map(boxOf)), [nodes]);

  // biome-ignore-start lint/correctness/useExhaustiveDependencies: these are the triggers
  useEffect(() => revealAttended(), [attended?.id]);
  useEffect(() => void (holdToggled() || follow()), [arrangement, width, height, opened]);
  // biome-ignore-end lint/correctness/useExhaustiveDependencies: these are the triggers

  return {
    frame,
    leastZoom,
    reveal,
    approach,
    steer: () => setSteeredIn(opened),
    release: () => setSteeredIn(undefined),
    showAll() {
      const view = viewOf(bounds);
      setSteeredIn(view.zoom < LEAST_READABLE_ZOOM ? opened : undefined);
      void flow.setViewport(view);
    },
  };
}
