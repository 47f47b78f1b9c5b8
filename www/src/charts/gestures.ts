import {
  type PointerEvent,
  type RefObject,
  useEffect,
  useEffectEvent,
  useRef,
  useState,
} from "react";
import { clamp } from "../lib/collections";
import { pointIn } from "../ui/canvas";
import type { Axis, Frame, Scale } from "./axes";
import type { Span } from "./zoom";

export interface Point {
  x: number;
  y: number;
}

interface Gestures {
  frame: Frame;
  x: Axis;
  y: Axis;
  onPoint: (point: Point | undefined) => void;
  onClick: (point: Point, extend: boolean) => void;
  onBrush?: (span: Span) => void;
}

/** A press that travels further than this is a drag. */
const SLACK = 4;

function pan({ zoom }: Axis, scale: Scale, pixels: number) {
  const [from = 0, to = 0] = scale.range().map((edge) => scale.invert(edge - pixels));
  zoom?.show([from, to]);
}

/** Hover and click; the wheel zooms, and a drag brushes or else pans. */
export function useGestures(canvas: RefObject<HTMLCanvasElement | null>, gestures: Gestures) {
  const { frame, x, y, onPoint, onClick, onBrush } = gestures;
  const press = useRef<{ from: Point; frame: Frame; dragged: boolean }>(undefined);
  const [brush, setBrush] = useState<Span>();

  const onWheel = useEffectEvent((event: WheelEvent) => {
    const point = pointIn(event.currentTarget as Element, event);
    const sideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
    // Over the y labels, the wheel zooms that axis alone; with Shift, the x axis alone.
    const axes = point.x < frame.x && y.zoom ? [y] : event.shiftKey || y.apart ? [x] : [x, y];
    const moves = ({ zoom }: Axis) =>
      event.deltaY < 0 && !sideways ? zoom?.canZoomIn || zoom?.isZoomed : zoom?.isZoomed;
    if (!axes.some(moves)) return;
    event.preventDefault();
    if (sideways) return pan(x, frame.xScale, -event.deltaX);
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
    const factor = 2 ** clamp(-pixels / (event.ctrlKey ? 80 : 240), -1, 1);
    for (const axis of axes) {
      const about = axis === x ? frame.xScale.invert(point.x) : frame.yScale.invert(point.y);
      axis.zoom?.scale(factor, about);
    }
  });
  useEffect(() => {
    // React's own wheel listeners are passive, and could not keep the page from scrolling.
    const listening = new AbortController();
    const options = { passive: false, signal: listening.signal };
    canvas.current?.addEventListener("wheel", (event) => onWheel(event), options);
    return () => listening.abort();
  }, [canvas]);

  const pointOf = (event: PointerEvent) => pointIn(event.currentTarget, event);
  function end() {
    press.current = undefined;
    setBrush(undefined);
  }

  const handlers = {
    onPointerDown(event: PointerEvent) {
      if (event.button !== 0) return;
      press.current = { from: pointOf(event), frame, dragged: false };
      event.currentTarget.setPointerCapture(event.pointerId);
    },
    onPointerMove(event: PointerEvent) {
      const [point, held] = [pointOf(event), press.current];
      if (!held) return onPoint(point);
      const [across, down] = [point.x - held.from.x, point.y - held.from.y];
      held.dragged ||= Math.hypot(across, down) > SLACK;
      if (!held.dragged) return;
      onPoint(undefined);
      if (onBrush) {
        const edges = [held.from.x, point.x].map((at) => clamp(at, frame.x, frame.x + frame.width));
        return setBrush([Math.min(...edges), Math.max(...edges)]);
      }
      pan(x, held.frame.xScale, across);
      pan(y, held.frame.yScale, down);
    },
    onPointerUp(event: PointerEvent) {
      if (press.current?.dragged === false) onClick(pointOf(event), event.shiftKey);
      if (brush) onBrush?.([frame.xScale.invert(brush[0]), frame.xScale.invert(brush[1])]);
      end();
    },
    onPointerCancel: end,
    onPointerLeave: () => onPoint(undefined),
  };
  return { handlers, brush };
}
