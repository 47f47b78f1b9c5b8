import { scaleLinear } from "d3-scale";
import { useRef } from "react";
import { cssColour, smallFont, type Tick } from "../charts/axes";
import { type Axis, type Items, moveAlong, Plot, type PlotPainter } from "../charts/Plot";
import { largest } from "../lib/collections";
import { formatCount, formatValue, plural } from "../lib/format";
import { snap, snapped } from "../ui/canvas";
import { exponentsOf, powerOfTwo } from "./bars";
import { FLOAT16, MARKS } from "./marks";
import { showsErrors } from "./summary";
import { brushBars, type Histogram, useBrushedBars } from "./useHistogram";

/** So that a lone bar still looks like one. */
const FEWEST_PLACES = 6;

/** Where the bars lie along x. A finite bar is 1 wide; zero and the marked bars stand apart. */
function placesOf({ bars, byPowers }: Histogram) {
  const finite = bars.filter(({ range }) => range).length;
  const apart = Math.max(finite / 30, 0.3);
  const wide = Math.max(finite / 20, 1);
  const offset = byPowers ? wide + apart : 0;
  let end = 0;
  const spans = bars.map(({ mark }, at) => {
    const isZero = byPowers && at === 0;
    const begin = end + (mark ? apart : 0);
    end = begin + (mark || isZero ? wide : 1);
    const span = [begin, end] as const;
    if (isZero) end = offset;
    return span;
  });
  return { spans, finite, offset, end: Math.max(end, FEWEST_PLACES) };
}

type Places = ReturnType<typeof placesOf>;

function ticksFor(histogram: Histogram, { spans, finite, offset }: Places, room: number): Tick[] {
  const { bars, byPowers, statistics, withFloat16 } = histogram;
  const named = (at: number) => ({
    at: ((spans[at]?.[0] ?? 0) + (spans[at]?.[1] ?? 0)) / 2,
    text: bars[at]?.label ?? "",
  });
  const marked = bars.flatMap(({ mark }, at) => (mark ? [named(at)] : []));
  // A tick at the very end would crowd out the name of the first marked bar.
  const clear = (ticks: Tick[]) =>
    ticks.filter(({ at }) => at < (marked[0]?.at ?? Number.POSITIVE_INFINITY) - finite / 10);
  if (byPowers) {
    const { first, end } = exponentsOf(statistics, withFloat16);
    const exponents = scaleLinear([first, end], [0, 1]).ticks(room).filter(Number.isInteger);
    const powers = exponents.map((exponent) => ({
      at: offset + exponent - first,
      text: powerOfTwo(exponent),
    }));
    return [named(0), ...clear(end > first ? powers : []), ...marked];
  }
  if (bars[0]?.range?.[0] === bars[0]?.range?.[1]) return bars.map((_, at) => named(at));
  const scale = scaleLinear([statistics.min, statistics.max], [0, finite]);
  const values = scale
    .ticks(room)
    .map((value) => ({ at: scale(value), text: formatValue(value, 12) }));
  return [...clear(values), ...marked];
}

/** The item that stands for all brushed bars, on which the readout rests. */
const BRUSHED = -1;

const LIMITS = [
  { exponent: FLOAT16.leastExponent, text: powerOfTwo(FLOAT16.leastExponent), align: "left" },
  {
    exponent: FLOAT16.leastNormalExponent,
    text: `${powerOfTwo(FLOAT16.leastNormalExponent)} normal`,
    align: "left",
  },
  {
    exponent: Math.log2(FLOAT16.largest),
    text: `float16 limit ${formatCount(FLOAT16.largest)}`,
    align: "right",
  },
] as const;

export function HistogramPlot({ histogram }: { histogram: Histogram }) {
  const { bars, expected, byPowers, withFloat16, statistics, summary } = histogram;
  const isBrushed = useBrushedBars(histogram);
  const places = placesOf(histogram);
  const spanOf = (at: number) => places.spans[at] ?? ([0, 0] as const);
  const tallest = largest([
    1,
    ...bars.map(({ count }) => count),
    ...(expected ?? []).map((count) => count ?? 0),
  ]);
  const x: Axis = {
    label: showsErrors(summary) ? "Error" : byPowers ? "|Value|" : "Value",
    domain: [0, places.end],
    ticks: (_, room) => ticksFor(histogram, places, room),
  };
  const y: Axis = { label: "Elements", domain: [0, tallest * 1.05], kind: "count" };

  const paint: PlotPainter = (context, theme, { xScale, yScale }) => {
    const [base, plain] = [yScale(0), cssColour(context, "--wire")];
    for (const [at, bar] of bars.entries()) {
      if (bar.count === 0) continue;
      const [left = 0, right = 0] = spanOf(at).map((edge) => xScale(edge));
      // One element among millions still has a bar.
      const height = Math.max(base - yScale(bar.count), bar.mark ? 4 : 2);
      const box = snapped({ x: left, y: base - height, width: right - left, height });
      context.fillStyle = bar.mark
        ? MARKS[bar.mark].colour
        : !isBrushed
          ? plain
          : isBrushed(bar)
            ? theme.text
            : theme.line;
      context.fillRect(box.x, box.y, Math.max(box.width - (box.width > 3 ? 1 : 0), 1), box.height);
    }
    context.beginPath();
    for (const [at, count] of (expected ?? []).entries()) {
      if (count !== undefined)
        context.lineTo(xScale((spanOf(at)[0] + spanOf(at)[1]) / 2), yScale(count));
    }
    Object.assign(context, {
      strokeStyle: theme.surface,
      lineWidth: 3.5,
      lineJoin: "round",
    }).stroke();
    Object.assign(context, { strokeStyle: theme.text, lineWidth: 1.5 }).stroke();
  };

  const annotate: PlotPainter = (context, theme, frame) => {
    Object.assign(context, {
      font: smallFont(theme),
      textBaseline: "middle",
      textAlign: "center",
      fillStyle: theme.text,
    });
    for (const [at, { mark, count }] of bars.entries()) {
      const [left = 0, right = 0] = spanOf(at).map((edge) => frame.xScale(edge));
      const top = Math.min(frame.yScale(count), frame.yScale(0) - 4);
      if (mark)
        context.fillText(formatCount(count), (left + right) / 2, top - 7, (right - left) * 1.7);
    }
    context.fillStyle = theme.muted;
    if (expected && !withFloat16) {
      context.textAlign = "right";
      context.fillText("— expected", frame.x + frame.width, frame.y - 8);
    }
    if (!withFloat16) return;
    const { first } = exponentsOf(statistics, true);
    let free = 0;
    Object.assign(context, { strokeStyle: theme.muted, lineWidth: 1 }).setLineDash([3, 2]);
    for (const { exponent, text, align } of LIMITS) {
      const at = snap(frame.xScale(places.offset + exponent - first)) + 0.5;
      context.stroke(new Path2D(`M${at} ${frame.y - 13}V${frame.y + frame.height}`));
      const widthOf = (label: string) => context.measureText(label).width;
      const leftOf = (label: string) => (align === "left" ? at + 3 : at - 3 - widthOf(label));
      const label = [text, text.split(" ").at(-1) ?? ""].find((one) => leftOf(one) >= free);
      if (!label) continue;
      context.textAlign = "left";
      context.fillText(label, leftOf(label), frame.y - 8);
      free = leftOf(label) + widthOf(label) + 6;
    }
  };

  /** The bar at a place on x, or the next one after a gap. */
  const barAt = (place: number) => {
    const found = places.spans.findIndex(([, end]) => place < end);
    return found < 0 ? bars.length - 1 : found;
  };
  const brushed = isBrushed ? bars.filter(isBrushed) : [];
  const firstBrushed = isBrushed ? bars.findIndex(isBrushed) : -1;
  const items: Items<number> = {
    at: (point, { xScale }) => barAt(xScale.invert(point.x)),
    move: (key, from) => moveAlong(key, from === BRUSHED ? firstBrushed : from, bars.length),
    box(at, { xScale, y: top, height }) {
      const [left = 0, right = 0] = spanOf(at).map((edge) => xScale(edge));
      return { x: left, y: top, width: right - left - 1, height };
    },
  };

  // Shift extends from the bar that was chosen last or, at first, from the one that the cursor left.
  const trail = useRef<{ anchor?: number; cursor?: number; left?: number }>({});
  function select(at: number, extend: boolean) {
    if (at === BRUSHED) return;
    const { anchor, left } = trail.current;
    trail.current.anchor = extend ? ((isBrushed ? anchor : undefined) ?? left ?? at) : at;
    brushBars(histogram, trail.current.anchor, at);
  }

  function describe(at: number) {
    if (at === BRUSHED) {
      const total = brushed.reduce((sum, { count }) => sum + count, 0);
      return (
        <>
          <b>{plural(total, "element")}</b> lit, in {plural(brushed.length, "bar")}
        </>
      );
    }
    const [bar, likely] = [bars[at], expected?.[at]];
    if (!bar) return null;
    return (
      <>
        <b>{bar.label}</b>: {plural(bar.count, "element")}
        {likely !== undefined && `, ${formatValue(likely, 3)} expected`}
      </>
    );
  }

  return (
    <Plot
      name={`Histogram of ${summary.name}`}
      margins={{ top: 17 }}
      {...{ x, y, paint, annotate, items, describe }}
      selected={brushed.length > 0 ? BRUSHED : undefined}
      onHover={(cursor) => Object.assign(trail.current, { left: trail.current.cursor, cursor })}
      onSelect={select}
      onBrush={([from, to]) => {
        trail.current.anchor = barAt(from);
        brushBars(histogram, barAt(from), barAt(to));
      }}
    />
  );
}
