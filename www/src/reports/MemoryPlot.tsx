import type { Answer } from "tilescope";
import { barAt, barsOf, boxOf, fill, hatching, outline, shade } from "../charts/marks";
import { type Frame, moveAlong, Plot, type PlotPainter, type PlotProps } from "../charts/Plot";
import type { Zoom } from "../charts/zoom";
import { exactBytes, formatBytes } from "../lib/format";
import { type Machine, tileLabel } from "../lib/machine";
import { ALARM } from "../lib/palettes";
import { hoverTile, useView } from "../state/view";
import { atLeast, cross } from "../ui/canvas";
import {
  BYTES_MARGINS,
  bytesAxis,
  CATEGORIES,
  type Category,
  categoryColours,
  paintLimit,
} from "./bytes";
import { ipuTicks, paintIpuEdges } from "./ipuAxis";
import { pickTile } from "./selection";

export type Memory = Answer<{ kind: "memory" }>;

/** The selected tensor's bytes on each tile, where it is live, and the layer that they lie in. */
export interface Share {
  tensor: string;
  category: Category;
  bytes: Float64Array;
}

interface Props {
  memory: Memory;
  machine: Machine;
  share?: Share;
  /** The tiles from left to right, if not in tile order. */
  order?: number[];
  /** The top of the data, which stays put from step to step. */
  most: number;
  limit: number;
  zoom: Zoom;
  tile: number;
  tiles: number[];
}

/** Apart from its parent, so that a pointer on the chip moves a mark and repaints nothing. */
function PlotOfTiles(props: PlotProps<number>) {
  return <Plot {...props} previewed={useView((view) => view.hover?.tile)} />;
}

export function MemoryPlot(props: Props) {
  const { memory, machine, share, order, most, limit, zoom, tile, tiles } = props;
  const count = memory.bytes.length;
  const places = new Map(order?.map((one, place) => [one, place]));
  const placeOf = (one: number) => places.get(one) ?? one;
  const tileAt = (place: number | undefined) =>
    place === undefined ? undefined : (order?.[place] ?? place);
  const bytesOf = (one: number) => memory.bytes[one] ?? 0;
  const heightAt = (place: number) => bytesOf(order?.[place] ?? place);
  const columnOf = (one: number, frame: Frame) => boxOf(frame, [placeOf(one), placeOf(one) + 1]);
  const barOf = (one: number, frame: Frame) =>
    boxOf(frame, [placeOf(one), placeOf(one) + 1], [0, bytesOf(one)]);

  const paint: PlotPainter = (context, theme, frame) => {
    const colours = categoryColours(context);
    const stripes = hatching(context);
    // Columns that share a pixel are shaded once, or a large selection would turn black.
    const columns = (tiles.length > 1 ? tiles : []).map((one) => columnOf(one, frame));
    const shaded = new Map(columns.map((column) => [Math.round(column.x / 2), column]));
    for (const column of shaded.values()) shade(context, theme, column);
    const bars = barsOf(frame.xScale, count, heightAt);
    // A spike goes on top, and is wide enough to see.
    const spikes = bars
      .filter(({ index, width }) => width < 3 && heightAt(index) > limit)
      .map((bar) => ({ ...bar, x: bar.x - 1, width: 3 }));
    for (const { index, x, width } of [...bars, ...spikes]) {
      const one = order?.[index] ?? index;
      const layer = (from: number, bytes: number) => ({
        ...boxOf(frame, [0, 0], [from, from + bytes]),
        x,
        width,
      });
      let base = 0;
      for (const category of CATEGORIES) {
        const bytes = memory.byCategory[category][one] ?? 0;
        if (bytes > 0) fill(context, layer(base, bytes), colours[category]);
        if (share?.category === category) {
          fill(context, layer(base, Math.min(share.bytes[one] ?? 0, bytes)), stripes);
        }
        base += bytes;
      }
    }
    if (!order) paintIpuEdges(context, theme, frame, machine, "x");
  };

  const annotate: PlotPainter = (context, theme, frame) => {
    const bars = barsOf(frame.xScale, count, heightAt);
    const shown = bars.find(({ index, width }) => width >= 3 && index === placeOf(tile));
    const bar = barOf(tile, frame);
    outline(
      context,
      theme,
      shown ? { ...bar, x: shown.x, width: shown.width } : atLeast(bar, 3),
      frame,
    );
    let free = 0;
    for (const { index, x, width } of bars) {
      if (heightAt(index) <= limit || x < free || x + width / 2 < frame.x) continue;
      const y = frame.yScale(heightAt(index)) - 14;
      const badge = { x: x + width / 2 - 5, y, width: 10, height: 10 };
      fill(context, badge, ALARM);
      cross(context, badge, "#fff");
      free = x + 13;
    }
    paintLimit(context, theme, frame, limit, bar.x);
  };

  const describe = (one: number) => (
    <>
      <b>Tile {tileLabel(machine, one)}</b>, {exactBytes(bytesOf(one))}
      {bytesOf(one) > limit && ", over the limit"}:{" "}
      {CATEGORIES.map((category) => ({ category, bytes: memory.byCategory[category][one] ?? 0 }))
        .filter(({ bytes }) => bytes > 0)
        .sort((a, b) => b.bytes - a.bytes)
        .map(({ category, bytes }) => `${category} ${formatBytes(bytes)}`)
        .join(", ")}
    </>
  );

  return (
    <PlotOfTiles
      name="Bytes on each tile"
      x={{
        label: order ? "Rank" : "Tile",
        kind: "index",
        domain: [0, count],
        ticks: order ? undefined : ipuTicks(machine, zoom),
        counted: order !== undefined,
        zoom,
      }}
      y={bytesAxis("Bytes", most, limit)}
      margins={BYTES_MARGINS}
      items={{
        at: ({ x }, { xScale }) => tileAt(barAt(xScale, x, count, heightAt)),
        move: (key, from) =>
          tileAt(moveAlong(key, from === undefined ? from : placeOf(from), count)),
        box: columnOf,
      }}
      selected={tile}
      onHover={(one) => hoverTile(one, "report")}
      onSelect={pickTile}
      {...{ paint, annotate, describe }}
    />
  );
}
