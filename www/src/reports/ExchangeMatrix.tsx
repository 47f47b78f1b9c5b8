import type { Answer } from "tilescope";
import { cssColour, smallFont } from "../charts/axes";
import { boxOf, fill, outline, shade } from "../charts/marks";
import {
  type Axis,
  type Frame,
  type ItemBox,
  type Items,
  Plot,
  type PlotPainter,
  type PlotProps,
} from "../charts/Plot";
import type { Span, Zoom } from "../charts/zoom";
import { clamp, largest } from "../lib/collections";
import { exactBytes, formatBytes } from "../lib/format";
import { type Machine, tileLabel } from "../lib/machine";
import { AMOUNT_RAMP, alongRamp, inkOn, logShare, toCss } from "../lib/palettes";
import { hoverTile, useView } from "../state/view";
import { atLeast, type Size } from "../ui/canvas";
import { ipuTicks, paintIpuEdges } from "./ipuAxis";
import { pickTile } from "./selection";

/** The engine's answer, with the tiles that it covers. */
export type Matrix = Answer<{ kind: "exchange"; maxSize: number }> &
  Record<"senders" | "receivers", Span>;

/** A cell, by the first tiles of its row and column. A total in a margin has only one of them. */
interface Spot {
  sender?: number;
  receiver?: number;
}

const TOTALS = 20;
const MARGINS = { left: 46, right: TOTALS + 6, top: TOTALS + 6 };

/** The least and the most bytes in a cell that has any. */
export function extentOf({ data }: Matrix): Span {
  const least = data.reduce((low, bytes) => (bytes > 0 ? Math.min(low, bytes) : low), Infinity);
  return [least, largest(data)];
}

/** The rows or the columns of a matrix: runs of tiles, each with its total. */
class Bins {
  readonly totals: number[];
  readonly #tiles: Span;
  readonly #size: number;
  readonly #bytes: Float64Array;

  constructor(tiles: Span, size: number, bytesByTile: Float64Array) {
    [this.#tiles, this.#size, this.#bytes] = [tiles, size, bytesByTile];
    this.totals = Array.from({ length: Math.ceil((tiles[1] - tiles[0]) / size) }, (_, bin) =>
      bytesByTile.subarray(...this.span(bin)).reduce((sum, bytes) => sum + bytes, 0),
    );
  }

  span(bin: number): Span {
    const first = this.#tiles[0] + bin * this.#size;
    return [first, Math.min(first + this.#size, this.#tiles[1])];
  }

  of = (tile: number) =>
    clamp(Math.floor((tile - this.#tiles[0]) / this.#size), 0, this.totals.length - 1);

  /** A tile that is out of view stands for itself. */
  around = (tile: number): Span =>
    tile < this.#tiles[0] || tile >= this.#tiles[1] ? [tile, tile + 1] : this.span(this.of(tile));

  busiest(tile: number) {
    const [first, end] = this.around(tile);
    const bytes = this.#bytes.subarray(first, end);
    return first + Math.max(bytes.indexOf(largest(bytes)), 0);
  }

  name(tile: number, machine: Machine) {
    const [first, end] = this.around(tile);
    return end - first === 1 ? `tile ${tileLabel(machine, first)}` : `tiles ${first} to ${end - 1}`;
  }

  /** Before the first tile comes the margin, as undefined. */
  move(tile: number | undefined, by: number) {
    if (tile === undefined) return by > 0 ? this.#tiles[0] : undefined;
    const [first, end] = this.around(tile);
    return by > 0
      ? Math.min(end, this.#bytes.length - 1)
      : first > 0
        ? this.around(first - 1)[0]
        : undefined;
  }
}

function spotItems(rows: Bins, columns: Bins, count: number): Items<Spot> {
  return {
    at({ x, y }, frame) {
      if (y > frame.y + frame.height) return undefined;
      const sender = y < frame.y ? undefined : rows.span(rows.of(frame.yScale.invert(y)))[0];
      const receiver =
        x >= frame.x + frame.width
          ? undefined
          : columns.span(columns.of(frame.xScale.invert(x)))[0];
      return sender === undefined && receiver === undefined ? undefined : { sender, receiver };
    },
    move(key, from = { sender: 0, receiver: 0 }) {
      const { sender, receiver } = from;
      const atRight = receiver === undefined || columns.around(receiver)[1] >= count;
      const to = {
        ArrowUp: { receiver, sender: rows.move(sender, -1) },
        ArrowDown: { receiver, sender: rows.move(sender, 1) },
        ArrowLeft: {
          sender,
          receiver: receiver === undefined ? count - 1 : (columns.move(receiver, -1) ?? 0),
        },
        ArrowRight: { sender, receiver: atRight ? undefined : columns.move(receiver, 1) },
        Home: { sender, receiver: 0 },
        End: { sender, receiver: count - 1 },
      }[key];
      return to && to.sender === undefined && to.receiver === undefined ? from : to;
    },
    box({ sender, receiver }, frame): ItemBox {
      const box = boxOf(frame, columns.around(receiver ?? 0), rows.around(sender ?? 0));
      if (sender === undefined)
        return { ...box, y: frame.y - TOTALS - 3, height: TOTALS, beside: "x" };
      if (receiver !== undefined) return box;
      return { ...box, x: frame.x + frame.width + 3, width: TOTALS, beside: "y" };
    },
  };
}

/** Apart from its parent, so that a pointer on the chip moves a mark and repaints nothing. */
function PlotOfPairs(props: PlotProps<Spot>) {
  const sender = useView(({ hover }) => (hover?.over === "report" ? undefined : hover?.tile));
  return <Plot {...props} previewed={sender === undefined ? undefined : { sender }} />;
}

interface Props {
  matrix: Matrix;
  machine: Machine;
  zooms: Record<"senders" | "receivers", Zoom>;
  tile?: number;
  tiles: number[];
  onResize: (size: Size) => void;
}

export function ExchangeMatrix({ matrix, machine, zooms, tile, tiles, onResize }: Props) {
  const count = matrix.sentBytes.length;
  const rows = new Bins(matrix.senders, matrix.rowStep, matrix.sentBytes);
  const columns = new Bins(matrix.receivers, matrix.columnStep, matrix.receivedBytes);
  const items = spotItems(rows, columns, count);
  const cross = (one: number, frame: Frame) => [
    boxOf(frame, [0, count], rows.around(one)),
    boxOf(frame, columns.around(one)),
  ];

  const paint: PlotPainter = (context, theme, frame) => {
    const extent = extentOf(matrix);
    fill(context, frame, cssColour(context, "--waiting"));
    for (const one of new Set(tiles.map((some) => rows.around(some)[0]))) {
      for (const box of cross(one, frame)) shade(context, theme, box);
    }
    for (const axis of ["x", "y"] as const) paintIpuEdges(context, theme, frame, machine, axis);
    context.font = smallFont(theme);
    context.textAlign = "center";
    context.textBaseline = "middle";
    matrix.data.forEach((bytes, at) => {
      if (bytes === 0) return;
      const box = boxOf(
        frame,
        columns.span(at % matrix.width),
        rows.span(Math.floor(at / matrix.width)),
      );
      const gap = Math.min(box.width, box.height) > 6 ? 1 : 0;
      const colour = alongRamp(AMOUNT_RAMP, logShare(bytes, ...extent));
      fill(
        context,
        atLeast({ ...box, width: box.width - gap, height: box.height - gap }, 2),
        toCss(colour),
      );
      if (box.width < 44 || box.height < 14) return;
      context.fillStyle = inkOn(colour);
      context.fillText(
        formatBytes(bytes),
        box.x + box.width / 2,
        box.y + box.height / 2,
        box.width - 4,
      );
    });
  };

  const annotate: PlotPainter = (context, theme, frame) => {
    const colour = cssColour(context, "--exchange");
    const [right, bottom] = [frame.x + frame.width, frame.y + frame.height];
    const bars = ({ totals }: Bins) => {
      const most = largest(totals);
      return totals.map((bytes) => (bytes > 0 ? Math.max((TOTALS * bytes) / most, 1) : 0));
    };
    const inside = (edges: Span, low: number, high: number): Span => {
      const [from = 0, to = 0] = edges.map((edge) => clamp(edge, low, high));
      return [from, to - from > 6 ? to - from - 1 : to - from];
    };
    for (const [bin, width] of bars(rows).entries()) {
      const [first, end] = rows.span(bin);
      const [y, height] = inside([frame.yScale(first), frame.yScale(end)], frame.y, bottom);
      fill(context, { x: right + 3, y, width, height }, colour);
    }
    for (const [bin, height] of bars(columns).entries()) {
      const [first, end] = columns.span(bin);
      const [x, width] = inside([frame.xScale(first), frame.xScale(end)], frame.x, right);
      fill(context, { x, y: frame.y - 3 - height, width, height }, colour);
    }
    const [row] = tile === undefined ? [] : cross(tile, frame);
    if (row) outline(context, theme, row, frame);
  };

  function describe({ sender, receiver }: Spot) {
    if (sender === undefined || receiver === undefined) {
      const [bins, one, verb] =
        sender === undefined ? [columns, receiver ?? 0, "Received"] : [rows, sender, "Sent"];
      return (
        <>
          <b>
            {verb} by {bins.name(one, machine)}
          </b>
          : {exactBytes(bins.totals[bins.of(one)] ?? 0)} in all
        </>
      );
    }
    return (
      <>
        <b>
          From {rows.name(sender, machine)}, to {columns.name(receiver, machine)}
        </b>
        : {exactBytes(matrix.data[rows.of(sender) * matrix.width + columns.of(receiver)] ?? 0)}
      </>
    );
  }

  const tileOf = ({ sender, receiver = 0 }: Spot) =>
    sender === undefined ? columns.busiest(receiver) : rows.busiest(sender);
  const axis = (label: string, zoom: Zoom): Axis => ({
    label,
    kind: "index",
    domain: [0, count],
    ticks: ipuTicks(machine, zoom),
    zoom,
  });
  return (
    <PlotOfPairs
      name="Bytes from each sender to each receiver"
      x={axis("Receiver", zooms.receivers)}
      y={{ ...axis("Sender", zooms.senders), down: true }}
      margins={machine.ipus > 1 ? { ...MARGINS, left: 54 } : MARGINS}
      selected={{ sender: tile ?? matrix.sentBytes.indexOf(largest(matrix.sentBytes)) }}
      onHover={(spot) => hoverTile(spot && tileOf(spot), "report")}
      onSelect={(spot, extend) => pickTile(tileOf(spot), extend)}
      {...{ items, paint, annotate, describe, onResize }}
    />
  );
}
