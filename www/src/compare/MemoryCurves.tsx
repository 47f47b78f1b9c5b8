import { useMemo } from "react";
import type { Profile } from "tilescope";
import { cssColour, FARTHEST_LIMIT, type Frame, viewOf } from "../charts/axes";
import { Figure } from "../charts/Figure";
import { Swatch } from "../charts/Legend";
import { columnItems, Plot } from "../charts/Plot";
import type { Column } from "../charts/table";
import { type Span, useZoom } from "../charts/zoom";
import { largest } from "../lib/collections";
import { exactBytes, formatBytes } from "../lib/format";
import { useTile } from "../state/results";
import { hoverTile, selectTile, useView } from "../state/view";
import { signed } from "../ui/Delta";

/** A stepped line. A pixel column that covers several tiles shows the fullest. */
function traceCurve(context: CanvasRenderingContext2D, frame: Frame, view: Span, bytes: number[]) {
  const [first, end] = [Math.floor(view[0]), Math.min(Math.ceil(view[1]), bytes.length)];
  const stride = Math.ceil((view[1] - view[0]) / frame.width);
  context.beginPath();
  for (let tile = first; tile < end; tile += stride) {
    const next = Math.min(tile + stride, end);
    const y = Math.min(frame.yScale(largest(bytes.slice(tile, next))), frame.y + frame.height - 1);
    context.lineTo(frame.xScale(tile), y);
    context.lineTo(frame.xScale(next), y);
  }
  context.stroke();
}

export function MemoryCurves({ a, b }: Record<"a" | "b", Profile>) {
  const [before, after] = [a.memory.bytesByTile, b.memory.bytesByTile];
  const count = Math.max(before.length, after.length);
  const tiles = useMemo(() => Array.from({ length: count }, (_, tile) => tile), [count]);
  const zoom = useZoom([0, count], 4);
  const selected = useTile();
  const previewed = useView((view) => view.hover?.tile);

  const limit = b.target.bytesPerTile;
  const most = Math.max(a.memory.maxTileBytes, b.memory.maxTileBytes, 1);
  const showsLimit = limit <= FARTHEST_LIMIT * most;
  const x = { label: "Tile", kind: "index", domain: [0, count] as Span, zoom } as const;
  const difference = (tile: number) =>
    tile < Math.min(before.length, after.length)
      ? (after[tile] ?? 0) - (before[tile] ?? 0)
      : undefined;
  const columns: Column<number>[] = [
    { heading: "Tile", unit: "index", value: (tile) => tile },
    { heading: "A", unit: "bytes", value: (tile) => before[tile] },
    { heading: "B", unit: "bytes", value: (tile) => after[tile] },
    { heading: "B − A", unit: "bytes", value: difference },
  ];
  const onSelect = (tile: number) => tile < after.length && selectTile(tile);

  function describe(tile: number) {
    const held = (bytes?: number) => (bytes === undefined ? "no such tile" : exactBytes(bytes));
    const change = difference(tile);
    const both = `Tile ${tile}: A ${held(before[tile])}, B ${held(after[tile])}`;
    return change ? `${both}, ${signed(change, exactBytes)}` : both;
  }

  return (
    <Figure
      name="Memory in A and B"
      finding={
        <>
          <b>
            The peak is {formatBytes(a.memory.maxTileBytes)} in A and{" "}
            {formatBytes(b.memory.maxTileBytes)} in B.
          </b>{" "}
          {!showsLimit && `The limit, ${formatBytes(limit)}, is far above the axis.`}
        </>
      }
      legend={
        <>
          <Swatch line colour="var(--run-a)">
            A, pinned
          </Swatch>
          <Swatch line colour="var(--text)">
            B, live
          </Swatch>
          {showsLimit && (
            <Swatch line colour="var(--bad)">
              limit (dashed)
            </Swatch>
          )}
        </>
      }
      zooms={[zoom]}
      table={{
        label: "Memory in A and B",
        columns,
        rows: tiles,
        onSelect,
        isSelected: (tile) => tile === selected,
      }}
    >
      <Plot
        name="Peak memory of each tile in A and B"
        x={x}
        y={{
          label: "Peak bytes",
          kind: "bytes",
          domain: [0, 1.06 * Math.max(most, showsLimit ? limit : 0)],
        }}
        items={columnItems(count)}
        {...{ describe, selected, previewed, onSelect }}
        onHover={(tile) =>
          hoverTile(tile !== undefined && tile < after.length ? tile : undefined, "report")
        }
        paint={(context, theme, frame) => {
          context.lineJoin = "round";
          // A is wider, so that it shows where B lies on it.
          context.strokeStyle = cssColour(context, "--run-a");
          context.lineWidth = 4;
          traceCurve(context, frame, viewOf(x), before);
          context.strokeStyle = theme.text;
          context.lineWidth = 1.25;
          traceCurve(context, frame, viewOf(x), after);
          context.strokeStyle = cssColour(context, "--bad");
          context.setLineDash([4, 3]);
          if (showsLimit) traceCurve(context, frame, [0, count], Array(count).fill(limit));
        }}
      />
    </Figure>
  );
}
