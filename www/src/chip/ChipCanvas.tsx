import {
  type ReactNode,
  useCallback,
  useEffect,
  useEffectEvent,
  useMemo,
  useRef,
  useState,
} from "react";
import type { Target } from "tilescope";
import { formatShare, plural } from "../lib/format";
import { tileLabel } from "../lib/machine";
import { useTile } from "../state/results";
import { useView } from "../state/view";
import { type Painter, useLayers, useSize } from "../ui/canvas";
import { useWheelZoom, ZoomControls } from "../ui/viewer";
import { formatAmount } from "./figures";
import { ChipGrid, WHOLE_CHIP } from "./grid";
import { type ChipScene, paintChip, paintRings } from "./paint";
import { useChipControls } from "./useChipControls";

interface Props extends Omit<ChipScene, "grid"> {
  target: Target;
  /** The tile that holds the selected element. */
  owner?: number;
  /** The limit, if figures are shown as shares of it. */
  shareOf?: number;
  /** The legend and its switches. */
  children: ReactNode;
}

function Readout({ target, tiles, figures, overLimit, shareOf }: Props & { tiles: number[] }) {
  const [tile = 0] = tiles;
  const amount = tiles.reduce((sum, one) => sum + (figures.amounts[one] ?? 0), 0);
  const several = tiles.length > 1;
  const isWhole = figures.colouring === "peakMemory" || figures.colouring === "stepMemory";
  const share = shareOf === undefined ? "" : `, ${formatShare(amount, shareOf)} of the limit`;
  return (
    <>
      <b>{several ? plural(tiles.length, "tile") : `Tile ${tileLabel(target, tile)}`}</b>,{" "}
      <span className="amount">{formatAmount(amount, figures)}</span>
      {several
        ? " in all"
        : overLimit.has(tile)
          ? isWhole
            ? ", over the limit"
            : "; the tile is over its limit"
          : share}
    </>
  );
}

/** Its key must name the shape of the machine: position and zoom last as long as that does. */
export function ChipCanvas(props: Props) {
  const { target, figures, scale, overLimit, arrows, links, owner } = props;
  const canvas = useRef<HTMLCanvasElement>(null);
  const size = useSize(canvas);
  const [camera, setCamera] = useState(WHOLE_CHIP);
  const grid = useMemo(() => new ChipGrid(target, size, camera), [target, size, camera]);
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
    (context, theme) =>
      paintChip(context, theme, { grid, figures, scale, overLimit, arrows, links, lit }),
    [grid, figures, scale, overLimit, arrows, links, lit],
  );
  const overlay = useCallback<Painter>(
    (context, theme) => paintRings(context, theme, grid, { selected, owner, previewed, overLimit }),
    [grid, selected, owner, previewed, overLimit],
  );
  useLayers(canvas, size, paint, overlay);

  const read = (
    previewed !== undefined
      ? [previewed]
      : selected.length > 0 || owner === undefined
        ? selected
        : [owner]
  ).filter((one) => one < grid.tiles);
  const order =
    target.exchange === "mesh"
      ? `A floor plan of the ${grid.columns}\u00a0×\u00a0${grid.rows} mesh`
      : "Tiles in order, not a floor plan";
  const caption = isZoomed ? "Alt-drag or arrow keys pan" : order;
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
          {read.length > 0 ? <Readout {...props} tiles={read} /> : caption}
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
