import {
  type PointerEvent,
  type RefObject,
  useEffect,
  useEffectEvent,
  useMemo,
  useRef,
  useState,
} from "react";
import { clamp } from "../lib/collections";
import { pointIn, useSize } from "../ui/canvas";
import type { Arrangement, Cell } from "./arrangement";
import { cameraHolding, frameFor, WHOLE } from "./camera";

type Pixel = { x: number; y: number };

/** A press that travels less than this many pixels is a click. */
const DRAG_PIXELS = 4;

/** Zoom by wheel and pan by drag, on a canvas. */
export function useCamera(canvas: RefObject<HTMLCanvasElement | null>, arrangement: Arrangement) {
  const size = useSize(canvas);
  const [camera, setCamera] = useState(WHOLE);
  const frame = useMemo(() => frameFor(arrangement, size, camera), [arrangement, size, camera]);
  const press = useRef<{ at: Pixel; held: Cell; dragged: boolean }>(undefined);

  const middle = { x: frame.x.middle, y: frame.y.middle };
  const under = ({ x, y }: Pixel) => ({
    row: frame.y.positionAt(y),
    column: frame.x.positionAt(x),
  });

  function zoomBy(factor: number, at = middle, held = under(at)) {
    const zoom = clamp(camera.zoom * factor, 1, frame.largestZoom);
    setCamera(cameraHolding(frameFor(arrangement, size, { ...camera, zoom }), zoom, held, at));
  }

  const onWheel = useEffectEvent((event: WheelEvent) => {
    event.preventDefault();
    // A pinch arrives as a wheel with Ctrl, in much smaller steps.
    const perUnit = event.deltaMode > 0 ? 0.1 : event.ctrlKey ? 0.015 : 0.004;
    zoomBy(2 ** clamp(-event.deltaY * perUnit, -1, 1), pointIn(event.target as Element, event));
  });
  useEffect(() => {
    // React's own wheel listener is passive, and so cannot stop the page from scrolling.
    const element = canvas.current;
    const listener = (event: WheelEvent) => onWheel(event);
    element?.addEventListener("wheel", listener, { passive: false });
    return () => element?.removeEventListener("wheel", listener);
  }, [canvas]);

  return {
    size,
    frame,
    canZoomIn: camera.zoom < frame.largestZoom,
    canZoomOut: camera.zoom > 1,
    /** Zooms about a cell, or about the middle of the view. */
    zoom: (factor: number, cell?: Cell) =>
      zoomBy(factor, middle, cell && { row: cell.row + 0.5, column: cell.column + 0.5 }),
    fit: () => setCamera(WHOLE),
    reveal({ row, column }: Cell) {
      const outside = (cell: number, [begin, end]: [number, number]) =>
        cell <= begin || cell >= end - 1;
      setCamera({
        zoom: camera.zoom,
        row: outside(row, frame.y.visible) ? row : camera.row,
        column: outside(column, frame.x.visible) ? column : camera.column,
      });
    },
    press(event: PointerEvent) {
      if (event.button !== 0) return;
      const at = pointIn(event.currentTarget, event);
      press.current = { at, held: under(at), dragged: false };
      event.currentTarget.setPointerCapture(event.pointerId);
    },
    /** Whether the move is part of a drag. */
    drag(event: PointerEvent): boolean {
      const began = press.current;
      if (!began || event.buttons !== 1) return false;
      const at = pointIn(event.currentTarget, event);
      began.dragged ||= Math.hypot(at.x - began.at.x, at.y - began.at.y) > DRAG_PIXELS;
      if (began.dragged) setCamera(cameraHolding(frame, camera.zoom, began.held, at));
      return began.dragged;
    },
    /** Whether the press was a click. A click event would round the pointer's position. */
    release(): boolean {
      const began = press.current;
      press.current = undefined;
      return began?.dragged === false;
    },
  };
}
