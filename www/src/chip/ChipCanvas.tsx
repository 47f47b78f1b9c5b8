import {
  type ReactNode,
  useCallback,
  useEffect,
  useEffectEvent,
  useMemo,
  useRef,
  useState,
} from "react";
import { useTile } from "../state/results";
import { useView } from "../state/view";
import { markDrawn, type Painter, useLayers, useSize } from "../ui/canvas";
import { useWheelZoom, ZoomControls } from "../ui/viewer";
import { ChipGrid, WHOLE_CHIP } from "./grid";
import { type ChipScene, paintChip, paintRings } from "./paint";
import { useChipControls } from "./useChipControls";

interface Props extends Omit<ChipScene, "grid"> {
  /** The tile that holds the selected element. */
  owner?: number;
  readout: ReactNode;
  /** The legend and its switches. */
  children: ReactNode;
}

/** Its key must be the number of tiles: position and zoom last as long as that does. */
export function ChipCanvas(props: Props) {
  const { figures, scale, overLimit, arrows, owner } = props;
  const canvas = useRef<HTMLCanvasElement>(null);
  const size = useSize(canvas);
  const [camera, setCamera] = useState(WHOLE_CHIP);
  const tiles = figures.amounts.length;
  const grid = useMemo(() => new ChipGrid(tiles, size, camera), [tiles, size, camera]);
  const isZoomed = camera.zoom > 1;
  const tile = useTile();
  const previewed = useView((view) => view.hover?.tile);

  function zoomBy(factor: number, about = tile) {
    const held = about === undefined ? grid.positionAt(grid.middle) : grid.centreOf(about);
    setCamera(grid.holding(held, grid.middle, camera.zoom * factor));
  }
  useWheelZoom(canvas, isZoomed, (factor, at) =>
    setCamera(grid.holding(grid.positionAt(at), at, camera.zoom * factor)),
  );
  const reveal = useEffectEvent((one?: number) => {
    if (one !== undefined && isZoomed) setCamera(grid.revealing(one));
  });
  useEffect(() => reveal(owner), [owner]);
  useEffect(() => reveal(tile), [tile]);

  const { selected, handlers } = useChipControls(grid, setCamera, zoomBy);
  // Beside one ringed tile, amounts keep their colours, so that they can be compared with it.
  const dims = selected.length > (scale.owners ? 0 : 1);
  const lit = useMemo(
    () => props.lit ?? (dims ? new Set(selected) : undefined),
    [props.lit, dims, selected],
  );

  const paint = useCallback<Painter>(
    (context, theme) => {
      paintChip(context, theme, { grid, figures, scale, overLimit, arrows, lit });
      markDrawn("chip-drawn", figures.revision);
    },
    [grid, figures, scale, overLimit, arrows, lit],
  );
  const overlay = useCallback<Painter>(
    (context, theme) => paintRings(context, theme, grid, { selected, owner, previewed, overLimit }),
    [grid, selected, owner, previewed, overLimit],
  );
  useLayers(canvas, size, paint, overlay);

  return (
    <div className="viewer">
      <div className="canvas-frame">
        {/* biome-ignore lint/a11y/noInteractiveElementToNoninteractiveRole: it takes the arrow keys */}
        <canvas
          ref={canvas}
          role="application"
          aria-label="Tiles. Arrow keys move, Enter selects, Shift extends, plus and minus zoom."
          tabIndex={0}
          style={{
            cursor: previewed === undefined ? undefined : "pointer",
            touchAction: isZoomed ? "none" : "pan-y",
          }}
          {...handlers}
        />
      </div>
      <div className="viewer-side chip-side">
        <p className="chip-readout" role="status" aria-label="Tile readout">
          {props.readout ??
            (isZoomed ? "Alt-drag or arrow keys pan" : "Tiles in order, not a floor plan")}
        </p>
        {props.children}
        {grid.largestZoom > 1 && (
          <ZoomControls
            of="chip"
            canZoomIn={camera.zoom < grid.largestZoom}
            canZoomOut={isZoomed}
            zoomBy={zoomBy}
          />
        )}
      </div>
    </div>
  );
}
