// From far away a large graph is one picture, as mounting all its nodes would hold the page up.

import { useViewport } from "@xyflow/react";
import { use, useCallback, useRef } from "react";
import { cssColour } from "../charts/axes";
import { toCss } from "../lib/palettes";
import { atLeast, type Box, type Painter, ring, usePaint, useSize } from "../ui/canvas";
import type { Stop } from "./cursor";
import { boxOf } from "./layout";
import { PaintContext } from "./paint";
import { positionKey } from "./parts";
import type { Drawing } from "./useDrawing";

const LINE_HEIGHT = 15;

export function FarView({ drawing, attended }: { drawing: Drawing; attended?: Stop }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const size = useSize(canvas);
  const { x, y, zoom } = useViewport();
  const { colouring, badges } = use(PaintContext);

  const paint = useCallback<Painter>(
    (context, theme) => {
      const onScreen = (box: Box) => ({
        x: box.x * zoom + x,
        y: box.y * zoom + y,
        width: box.width * zoom,
        height: box.height * zoom,
      });
      const boxes = new Map(drawing.nodes.map((node) => [node.id, onScreen(boxOf(node))]));
      context.strokeStyle = theme.line;
      context.beginPath();
      for (const { source, target, data } of drawing.wires) {
        const [from, to] = [boxes.get(source), boxes.get(target)];
        if (!from || !to || data?.faint) continue;
        context.moveTo(from.x + from.width / 2, from.y + from.height);
        for (const point of data?.via ?? []) context.lineTo(point.x * zoom + x, point.y * zoom + y);
        context.lineTo(to.x + to.width / 2, to.y);
      }
      context.stroke();

      const plain = cssColour(context, "--wire");
      const labelled = new Set<number>();
      context.font = `600 11px ${theme.font}`;
      context.textAlign = "right";
      context.textBaseline = "top";
      const left = Math.max(onScreen(drawing.bounds).x - 10, 130);
      for (const node of drawing.nodes) {
        const box = boxes.get(node.id) as Box;
        if (box.y > size.height || box.y + box.height < 0) continue;
        if (node.type === "frame") context.strokeRect(box.x, box.y, box.width, box.height);
        else {
          const colour = (colouring?.byNode ?? badges).get(positionKey(node))?.colour;
          const face = atLeast(
            onScreen({ ...boxOf(node), height: Math.min(node.height ?? 0, 70) }),
            1.5,
          );
          context.fillStyle = colour ? toCss(colour) : plain;
          context.fillRect(face.x, face.y, face.width, face.height);
        }
        // Outer scopes come first, and so get the room.
        const line = Math.round(box.y / LINE_HEIGHT);
        if (node.type !== "frame" || box.height < 2 * LINE_HEIGHT || labelled.has(line)) continue;
        labelled.add(line);
        context.fillStyle = theme.muted;
        context.fillText(node.data.scope.label, left, line * LINE_HEIGHT);
      }
      if (attended) ring(context, theme, atLeast(onScreen(attended.box), 6), 2);
    },
    [drawing, attended, colouring, badges, size, x, y, zoom],
  );
  usePaint(canvas, size, paint);
  return (
    <canvas
      className="far-view"
      ref={canvas}
      role="img"
      aria-label="The graph from afar. Click to zoom in."
    />
  );
}
