import {
  type KeyboardEvent,
  type MouseEvent,
  type ReactNode,
  useCallback,
  useEffect,
  useEffectEvent,
  useMemo,
  useRef,
  useState,
} from "react";
import { ReadoutSlot } from "../charts/Figure";
import { clamp } from "../lib/collections";
import { elementCount } from "../lib/shape";
import { useElement } from "../state/useElement";
import { hoverTile, setView, useView } from "../state/view";
import { moveOnGrid, type Painter, pointIn, useLayers } from "../ui/canvas";
import { isChord, isSelectKey, ZoomControls, zoomFactorOf } from "../ui/viewer";
import { type Arrangement, type Cell, flatIndexOf, locate } from "./arrangement";
import { ElementReadout } from "./ElementReadout";
import { paintCursors, paintTensor } from "./paint";
import { Side } from "./Side";
import { useTensorView, useViewpoint } from "./settings";
import type { Summary } from "./summary";
import { useCamera } from "./useCamera";
import { useScene } from "./useScene";

function axesInWords({ shape, roles, cells }: Arrangement) {
  if (shape.length === 0) return "A scalar";
  if (!roles)
    return `${shape.length > 1 ? "All elements in order" : "A vector"}${cells[0] > 1 ? ", folded into rows" : ""}`;
  const parts = Object.entries({ down: roles.indexOf("rows"), across: roles.indexOf("columns") });
  const words = parts.filter(([, axis]) => axis >= 0).map(([way, axis]) => `axis ${axis} ${way}`);
  return words.join(", ").replace("a", "A");
}

/** Its key must be the tensor's shape and layout, on which its cursor depends. */
export function TensorGrid({ summary, histogram }: { summary: Summary; histogram?: ReactNode }) {
  const { arrangement, steps, move, ...viewpoint } = useViewpoint(summary.shape);
  const canvas = useRef<HTMLCanvasElement>(null);
  const camera = useCamera(canvas, arrangement, viewpoint.camera, (to) => move({ camera: to }));
  const { frame, size } = camera;
  const hasRoom = size.width > 0;
  const { scene, problem } = useScene(summary, { arrangement, steps, frame }, hasRoom);

  const element = useView((view) => view.element);
  const place = useMemo(
    () =>
      element !== undefined && element < elementCount(arrangement.shape)
        ? locate(arrangement, element)
        : undefined,
    [arrangement, element],
  );
  const selected = place?.steps.join() === steps.join() ? place : undefined;
  const [cursor, setCursor] = useState<Cell>();
  const bringIntoView = useEffectEvent((to: NonNullable<typeof place>) => {
    if (!selected) move({ steps: to.steps });
    if (cursor?.row === to.row && cursor.column === to.column) return;
    setCursor(undefined);
    camera.reveal(to);
  });
  useEffect(() => void (place && hasRoom && bringIntoView(place)), [place, hasRoom]);

  const read = useElement(summary, cursor ? flatIndexOf(arrangement, steps, cursor) : element);
  const pointedTile = cursor && read?.tile;
  useEffect(() => {
    if (pointedTile === undefined) return;
    hoverTile(pointedTile, "report");
    return () => hoverTile(undefined, "report");
  }, [pointedTile]);

  const paint = useCallback<Painter>(
    (context, theme) => scene && paintTensor(context, theme, scene),
    [scene],
  );
  const overlay = useCallback<Painter>(
    (context, theme) => paintCursors(context, theme, frame, selected, cursor),
    [frame, selected, cursor],
  );
  useLayers(canvas, size, paint, overlay);

  function cellUnder(event: MouseEvent): Cell | undefined {
    const { x, y } = pointIn(event.currentTarget, event);
    const inside = x >= frame.x.room[0] && y >= frame.y.room[0];
    const [row, column] = [frame.y.cellAt(y), frame.x.cellAt(x)];
    return inside && row !== undefined && column !== undefined ? { row, column } : undefined;
  }

  const choose = (cell: Cell | undefined) =>
    setView({ element: cell && flatIndexOf(arrangement, steps, cell) });
  const start = cursor ?? selected ?? { row: frame.y.visible[0], column: frame.x.visible[0] };

  function onKeyDown(event: KeyboardEvent) {
    if (isChord(event)) return;
    const to = moveOnGrid(event.key, start.row, start.column, frame.x.cells);
    const factor = zoomFactorOf(event);
    if (to) {
      const cell = {
        row: clamp(to.row, 0, frame.y.cells - 1),
        column: clamp(to.column, 0, frame.x.cells - 1),
      };
      setCursor(cell);
      camera.reveal(cell);
      if (event.shiftKey) choose(cell);
    } else if (isSelectKey(event)) choose(start);
    else if (factor !== undefined) camera.zoom(factor, cursor ?? selected);
    else return;
    event.preventDefault();
  }

  const measure = useTensorView((view) => view.measure);
  const [slot, setSlot] = useState<HTMLElement | null>(null);
  return (
    <>
      <div className="viewer">
        <div className="tensor-pictures">
          <div className="canvas-frame">
            {/* biome-ignore lint/a11y/noInteractiveElementToNoninteractiveRole: it takes the arrow keys */}
            <canvas
              ref={canvas}
              role="application"
              aria-label={`Elements of ${summary.name}. Arrow keys move, Enter selects, plus and minus zoom.`}
              tabIndex={0}
              style={{ cursor: "crosshair", touchAction: camera.canZoomOut ? "none" : undefined }}
              onKeyDown={onKeyDown}
              onFocus={({ target }) => target.matches(":focus-visible") && setCursor(start)}
              onBlur={() => setCursor(undefined)}
              onPointerDown={camera.press}
              onPointerMove={(event) =>
                setCursor(camera.drag(event) ? undefined : cellUnder(event))
              }
              onPointerLeave={() => setCursor(undefined)}
              onPointerUp={(event) => camera.release() && choose(cellUnder(event))}
            />
          </div>
          <ReadoutSlot value={slot}>{histogram}</ReadoutSlot>
        </div>
        <Side
          summary={summary}
          colours={scene?.sheet.colours}
          showsBorders={scene?.sheet.near ?? true}
        />
      </div>
      <footer className="tensor-foot">
        <div className="grow tensor-readouts">
          <p role="status" aria-label="Element readout">
            {problem?.message ??
              (read ? (
                <ElementReadout element={read} measure={measure} />
              ) : (
                <span className="muted">{axesInWords(arrangement)}</span>
              ))}
          </p>
          {histogram && <p role="status" aria-label="Histogram readout" ref={setSlot} />}
        </div>
        <ZoomControls
          of="tensor"
          canZoomIn={camera.canZoomIn}
          canZoomOut={camera.canZoomOut}
          zoomBy={(factor) => camera.zoom(factor, selected)}
        />
      </footer>
    </>
  );
}
