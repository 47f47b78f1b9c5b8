import { type KeyboardEvent, useCallback, useMemo, useRef } from "react";
import { hoverTile, selectTile, useView } from "../state/view";
import { moveOnGrid, type Painter, pointIn, usePaint, useSize } from "../ui/canvas";
import { ChipGrid } from "./grid";
import { type ChipScene, paintChip } from "./paint";

type Props = Pick<ChipScene, "figures" | "overLimit" | "arrows"> & {
  tile?: number;
  /** The tile that holds the selected element. */
  owner?: number;
};

export function ChipCanvas({ figures, overLimit, arrows, tile, owner }: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const size = useSize(canvas);
  const hovered = useView((view) => view.hover?.tile);
  const grid = useMemo(() => new ChipGrid(figures.amounts.length, size), [figures, size]);

  const paint = useCallback<Painter>(
    (context, theme) => {
      const onChip = (...tiles: (number | undefined)[]) =>
        tiles.filter((one): one is number => one !== undefined && one < grid.tiles);
      const [selected, previewed] = [onChip(tile, owner), onChip(hovered)];
      paintChip(context, theme, { grid, figures, overLimit, arrows, selected, previewed });
    },
    [grid, figures, overLimit, arrows, tile, owner, hovered],
  );
  usePaint(canvas, size, paint);

  function onKeyDown(event: KeyboardEvent) {
    const from = tile ?? 0;
    const { columns } = grid;
    const to = moveOnGrid(event.key, Math.floor(from / columns), from % columns, columns);
    if (!to) return;
    event.preventDefault();
    hoverTile(undefined, "chip");
    selectTile(tile === undefined ? 0 : (grid.tileIn(to.row, to.column) ?? tile));
  }

  return (
    <div className="canvas-frame">
      {/* biome-ignore lint/a11y/noInteractiveElementToNoninteractiveRole: it takes the arrow keys */}
      <canvas
        ref={canvas}
        role="application"
        aria-label="Tiles. Arrow keys select one."
        tabIndex={0}
        style={{ cursor: hovered === undefined ? undefined : "pointer" }}
        onKeyDown={onKeyDown}
        onPointerMove={(event) =>
          hoverTile(grid.tileAt(pointIn(event.currentTarget, event)), "chip")
        }
        onPointerLeave={() => hoverTile(undefined, "chip")}
        onPointerUp={(event) => {
          if (event.button !== 0) return;
          const clicked = grid.tileAt(pointIn(event.currentTarget, event));
          selectTile(clicked === tile ? undefined : clicked);
        }}
      />
    </div>
  );
}
