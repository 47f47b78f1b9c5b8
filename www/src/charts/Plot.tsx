import {
  type KeyboardEvent,
  type ReactNode,
  use,
  useCallback,
  useEffect,
  useEffectEvent,
  useMemo,
  useRef,
  useState,
} from "react";
import { createPortal } from "react-dom";
import { clamp } from "../lib/collections";
import { atLeast, type Box, type Painter, type Theme, usePaint, useSize } from "../ui/canvas";
import { type Axis, type Frame, frameOf, type Margins, paintAxes } from "./axes";
import { ReadoutSlot } from "./Figure";
import { type Point, useGestures } from "./gestures";
import { type Span, ZOOM_STEP } from "./zoom";

export type { Axis, Frame } from "./axes";
export type PlotPainter = (context: CanvasRenderingContext2D, theme: Theme, frame: Frame) => void;

/** An item in a margin is `beside` that axis, and takes no part in the other's zoom. */
export type ItemBox = Box & { beside?: "x" | "y" };

/** The things in a plot that can be pointed at. An item is plain data, often an index. */
export interface Items<Item> {
  at: (point: Point, frame: Frame) => Item | undefined;
  /** Where a key takes the cursor, or undefined if it is not a key that moves. */
  move: (key: string, from: Item | undefined) => Item | undefined;
  box: (item: Item, frame: Frame) => ItemBox;
}

export interface PlotProps<Item> {
  name: string;
  x: Axis;
  y: Axis;
  margins?: Partial<Margins>;
  /** Draws the data, clipped to the frame. */
  paint: PlotPainter;
  /** Draws over it, and may use the margins. */
  annotate?: PlotPainter;
  items: Items<Item>;
  /** The readout. */
  describe: (item: Item) => ReactNode;
  /** The cursor starts here, and the readout rests here. Painting it is for the painter. */
  selected?: Item;
  /** What is pointed at in another view. */
  previewed?: Item;
  onHover?: (item: Item | undefined) => void;
  /** `extend` is set by Shift, with a click or an arrow key. */
  onSelect?: (item: Item, extend: boolean) => void;
  /** Gives the frame, for data that is fetched to suit it. */
  onResize?: (frame: Box) => void;
  /** A drag then marks a range of x, and does not pan. */
  onBrush?: (span: Span) => void;
}

/** Where a key moves a cursor along `count` items in a row. */
export function moveAlong(key: string, from: number | undefined, count: number) {
  const page = Math.ceil(count / 10);
  const moves = { ArrowLeft: -1, ArrowRight: 1, PageUp: -page, PageDown: page };
  const by = { ...moves, Home: -count, End: count }[key];
  if (by === undefined || count === 0) return undefined;
  return from === undefined && key !== "End" ? 0 : clamp((from ?? 0) + by, 0, count - 1);
}

/** The items of an x axis of indices: each is a column of the plot. */
export const columnItems = (count: number): Items<number> => ({
  at: ({ x }, { xScale, ...frame }) => {
    if (x >= frame.x + frame.width) return undefined;
    const index = Math.floor(xScale.invert(x));
    return index >= 0 && index < count ? index : undefined;
  },
  move: (key, from) => moveAlong(key, from, count),
  box: (index, { xScale, y, height }) => ({
    x: xScale(index),
    y,
    width: xScale(index + 1) - xScale(index),
    height,
  }),
});

function Mark({ box, frame, kind }: { box: ItemBox; frame: Frame; kind: string }) {
  const { x, y, width, height } = atLeast(box, 3);
  const within = (axis: "x" | "y", from: number, to: number, length: number): Span =>
    box.beside && box.beside !== axis
      ? [from, to]
      : [Math.max(from, frame[axis] - 1), Math.min(to, frame[axis] + length + 1)];
  const [left, right] = within("x", x, x + width, frame.width);
  const [top, bottom] = within("y", y, y + height, frame.height);
  if (!(right > left && bottom > top)) return null;
  return <i className={kind} style={{ left, top, width: right - left, height: bottom - top }} />;
}

const identity = (item: unknown) => JSON.stringify(item);

/** A canvas with axes, inside a `Figure`. It is one tab stop, with a cursor and a readout. */
export function Plot<Item>(props: PlotProps<Item>) {
  const { name, x, y, items, describe, selected, previewed, onHover, onSelect, onBrush } = props;
  const canvas = useRef<HTMLCanvasElement>(null);
  const size = useSize(canvas);
  const { margins, paint, annotate } = props;
  const frame = useMemo(() => frameOf(size, x, y, margins), [size, x, y, margins]);
  const slot = use(ReadoutSlot);

  // Moving the cursor changes none of these, and so paints nothing.
  const painter = useCallback<Painter>(
    (context, theme) => {
      paintAxes(context, theme, frame, { x, y });
      context.save();
      context.beginPath();
      context.rect(frame.x, frame.y, frame.width, frame.height);
      context.clip();
      paint(context, theme, frame);
      context.restore();
      annotate?.(context, theme, frame);
    },
    [frame, x, y, paint, annotate],
  );
  usePaint(canvas, size, painter);

  const resized = useEffectEvent(() => props.onResize?.(frame));
  useEffect(() => {
    if (size.width > 0) resized();
  }, [size]);

  const [cursor, setCursor] = useState<Item>();
  function point(item: Item | undefined) {
    if (identity(item) === identity(cursor)) return;
    setCursor(item);
    onHover?.(item);
  }
  const leave = useEffectEvent(() => point(undefined));
  useEffect(() => () => leave(), []);

  function reveal(item: Item) {
    const box = items.box(item, frame);
    const tops = [box.y, box.y + box.height].map(frame.yScale.invert);
    if (box.beside !== "y")
      x.zoom?.reveal([frame.xScale.invert(box.x), frame.xScale.invert(box.x + box.width)]);
    if (box.beside !== "x") y.zoom?.reveal([Math.min(...tops), Math.max(...tops)]);
  }
  const revealSelected = useEffectEvent(() => selected !== undefined && reveal(selected));
  const selection = identity(selected);
  useEffect(() => {
    if (selection !== undefined) revealSelected();
  }, [selection]);

  const { handlers, brush } = useGestures(canvas, {
    frame,
    x,
    y,
    onBrush,
    onPoint: (at) => point(at && itemAt(at)),
    onClick(at, extend) {
      const item = itemAt(at);
      if (item !== undefined) onSelect?.(item, extend);
    },
  });
  function itemAt(at: Point) {
    return at.x >= frame.x && at.x < size.width ? items.at(at, frame) : undefined;
  }

  function zoomBy(factor: number, item: Item | undefined) {
    const box: ItemBox = item === undefined ? frame : items.box(item, frame);
    x.zoom?.scale(factor, frame.xScale.invert(box.x + box.width / 2));
    if (y.apart && box.beside === "x") return;
    y.zoom?.scale(factor, frame.yScale.invert(box.y + box.height / 2));
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const { key, shiftKey } = event;
    const from = cursor ?? selected;
    const to = items.move(key, from);
    const factor = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP }[key];
    if (to !== undefined) {
      point(to);
      reveal(to);
      if (shiftKey) onSelect?.(to, true);
    } else if (factor) zoomBy(factor, from);
    else if (key === "0") for (const axis of [x, y]) axis.zoom?.fit();
    else if ((key === "Enter" || key === " ") && from !== undefined) onSelect?.(from, shiftKey);
    else return;
    event.preventDefault();
  }

  const marked = cursor ?? previewed;
  const read = marked ?? selected;
  const keys = `Arrow keys move${onSelect ? ", Enter selects" : ""}${x.zoom ? ", plus and minus zoom" : ""}.`;
  return (
    <div
      className="canvas-frame plot"
      data-zoomed={x.zoom?.isZoomed || y.zoom?.isZoomed || undefined}
    >
      {/* biome-ignore lint/a11y/noInteractiveElementToNoninteractiveRole: it takes the arrow keys */}
      <canvas
        ref={canvas}
        role="application"
        aria-label={`${name}. ${keys}`}
        tabIndex={0}
        data-selects={(cursor !== undefined && onSelect !== undefined) || undefined}
        onKeyDown={onKeyDown}
        onBlur={() => point(undefined)}
        {...handlers}
      />
      {marked !== undefined && (
        <Mark kind="plot-cursor" box={items.box(marked, frame)} frame={frame} />
      )}
      {brush && (
        <Mark
          kind="plot-brush"
          box={{ ...frame, x: brush[0], width: brush[1] - brush[0] }}
          frame={frame}
        />
      )}
      {slot &&
        read !== undefined &&
        createPortal(
          <span data-live={cursor !== undefined || undefined}>{describe(read)}</span>,
          slot,
        )}
    </div>
  );
}
