import { type PointerEvent, type RefObject, useMemo, useRef } from "react";
import { clamp } from "../lib/collections";
import { type Pixel, pointIn, useSize } from "../ui/canvas";
import { isDrag, useWheelZoom } from "../ui/viewer";
import type { Arrangement, Cell } from "./arrangement";
import { type Camera, cameraHolding, frameFor } from "./camera";

/** Zoom by wheel and pan by drag, on a canvas. */
export function useCamera(
  canvas: RefObject<HTMLCanvasElement | null>,
  arrangement: Arrangement,
  camera: Camera,
  setCamera: (camera: Camera) => void,
) {
  const size = useSize(canvas);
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

  useWheelZoom(canvas, camera.zoom > 1, zoomBy);

  return {
    size,
    frame,
    canZoomIn: camera.zoom < frame.largestZoom,
    canZoomOut: camera.zoom > 1,
    /** Zooms about a cell, or about the middle of the view. */
    zoom: (factor: number, cell?: Cell) =>
      zoomBy(factor, middle, cell && { row: cell.row + 0.5, column: cell.column + 0.5 }),
    reveal({ row, column }: Cell) {
      if (camera.zoom === 1) return;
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
      began.dragged ||= isDrag(began.at, at);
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
