import type { Answer } from "tilescope";
import { cssColour, smallFont } from "../charts/axes";
import {
  barAt,
  barsOf,
  boxOf,
  fill,
  hatching,
  labelBox,
  note,
  outline,
  shade,
  zigzag,
} from "../charts/marks";
import {
  type Axis,
  columnItems,
  type Frame,
  type Items,
  moveAlong,
  Plot,
  type PlotPainter,
} from "../charts/Plot";
import type { Span, Zoom } from "../charts/zoom";
import type { Subject } from "../document/types";
import { largestBy } from "../lib/collections";
import { exactBytes, formatBytes, formatCount } from "../lib/format";
import type { Step } from "../state/results";
import { hoverSubject, select, selectStep, useView } from "../state/view";
import { atLeast, type Box } from "../ui/canvas";
import { BYTES_MARGINS, bytesAxis, categoryColours, ownName, paintLimit } from "./bytes";
import { belongsTo, ownerOf } from "./selection";

export type Liveness = Answer<{ kind: "liveness"; tile: number }>;
export type Lifetime = Liveness["variables"][number];

interface Props {
  liveness: Liveness;
  steps: Step[];
  step?: number;
  focus?: Subject;
  zoom: Zoom;
}

export const isLiveAt = ({ steps: [begin, end] }: Lifetime, step: number) =>
  step >= begin && step < end;

function lifetimeText({ alwaysLive, steps: [begin, end] }: Lifetime) {
  if (alwaysLive) return "always live";
  return end - begin === 1 ? `step ${end}` : `steps ${begin + 1} to ${end}`;
}

/** The variable that is the selected tensor, rather than a copy of some of it. */
export const variableOf = ({ variables }: Liveness, focus: Subject | undefined) =>
  focus?.kind === "tensor"
    ? variables.find((one) => belongsTo(one, focus) && one.category !== "message")
    : undefined;

const stepAxis = ({ liveness, zoom }: Props): Axis => ({
  label: "Step",
  kind: "index",
  domain: [0, liveness.bytes.length],
  counted: true,
  zoom,
});

function stepsOfOp({ steps, focus }: Props): Span | undefined {
  const isOfOp = ({ op }: Step) => focus?.kind === "op" && op === focus.name;
  const first = steps.findIndex(isOfOp);
  return first < 0 ? undefined : [first, steps.findLastIndex(isOfOp) + 1];
}

export function LiveBytes(props: Props & { limit: number }) {
  const { liveness, steps, step, focus, limit } = props;
  const { bytes, overheadBytes, alwaysLiveBytes, peakStep } = liveness;
  const bytesAt = (index: number) => bytes[index] ?? 0;
  const base = overheadBytes + alwaysLiveBytes;
  // An overhead that dwarfs the variables would flatten them, so the axis then breaks within it.
  const data = bytesAt(peakStep) - overheadBytes;
  const least = data > 0 && overheadBytes > 3 * data ? overheadBytes - data / 3 : 0;

  const paint: PlotPainter = (context, theme, frame) => {
    const ofOp = stepsOfOp(props);
    const own = variableOf(liveness, focus);
    if (ofOp) shade(context, theme, boxOf(frame, ofOp));
    const [passing, stripes] = [cssColour(context, "--memory-live"), hatching(context)];
    const run: Span = [0, bytes.length];
    fill(context, boxOf(frame, run, [0, base]), cssColour(context, "--memory-overhead"));
    if (least > 0)
      zigzag(context, theme, { ...frame, y: frame.yScale((least + overheadBytes) / 2), height: 0 });
    for (const { index, x, width } of barsOf(frame.xScale, bytes.length, bytesAt)) {
      const layer = (rows: Span) => ({ ...boxOf(frame, run, rows), x, width });
      fill(context, layer([base, bytesAt(index)]), passing);
      if (!own || !isLiveAt(own, index)) continue;
      const from = own.alwaysLive ? overheadBytes : base;
      fill(context, layer([from, from + own.bytes]), stripes);
    }
  };

  const annotate: PlotPainter = (context, theme, frame) => {
    if (step !== undefined) outline(context, theme, boxOf(frame, [step, step + 1]), frame);
    const x = frame.xScale(peakStep + 0.5);
    paintLimit(context, theme, frame, limit, x);
    if (x < frame.x || x > frame.x + frame.width) return;
    const y = frame.yScale(bytesAt(peakStep)) - 8;
    const side = x > frame.x + frame.width - 50 ? -1 : 1;
    note(context, theme, frame, "▾", { x, y: y + 2 });
    note(context, theme, frame, "Peak", { x: x + 21 * side, y });
  };

  return (
    <Plot
      name="Live bytes in each step"
      x={{ ...stepAxis(props), hidden: true }}
      y={bytesAxis("Live bytes", bytesAt(peakStep), limit, least)}
      margins={BYTES_MARGINS}
      items={{
        ...columnItems(bytes.length),
        at: ({ x }, { xScale }) => barAt(xScale, x, bytes.length, bytesAt),
      }}
      describe={(index) => (
        <>
          <b>Step {index + 1}</b>, {steps[index]?.name}: {exactBytes(bytesAt(index))} live
          {index === peakStep && ", the peak"}
          {bytesAt(index) > limit && ", over the limit"}
        </>
      )}
      selected={step ?? peakStep}
      onSelect={(index) => selectStep(index)}
      {...{ paint, annotate }}
    />
  );
}

const rectangleOf = ({ steps, address, bytes }: Lifetime, frame: Frame) =>
  boxOf(frame, steps, [address, address + bytes]);

const holds = (box: Box, x: number, y: number) =>
  x >= box.x && x <= box.x + box.width && y >= box.y && y <= box.y + box.height;

/** Left and right go through the variables as they are written; up and down, by address. */
function variableItems(variables: Lifetime[]): Items<Lifetime> {
  const inOrder = (first: (one: Lifetime) => number, second: (one: Lifetime) => number) =>
    variables.toSorted((a, b) => first(a) - first(b) || second(a) - second(b));
  const [birth, address] = [(one: Lifetime) => one.steps[0], (one: Lifetime) => one.address];
  return {
    at({ x, y }, frame) {
      const under = variables.filter((one) => holds(atLeast(rectangleOf(one, frame), 4), x, y));
      return largestBy(under, ({ bytes }) => -bytes);
    },
    move(key, from) {
      const along = { ArrowUp: "ArrowRight", ArrowDown: "ArrowLeft" }[key];
      const order = along ? inOrder(address, birth) : inOrder(birth, address);
      const at = from ? order.indexOf(from) : -1;
      return order[moveAlong(along ?? key, at < 0 ? undefined : at, order.length) ?? -1];
    },
    box: rectangleOf,
  };
}

export function AddressMap(props: Props & { addresses: Zoom }) {
  const { liveness, step, focus, addresses } = props;
  const { variables, addressBytes } = liveness;
  const hovered = useView((view) => view.hoveredSubject);

  const paint: PlotPainter = (context, theme, frame) => {
    const colours = categoryColours(context);
    const ofOp = stepsOfOp(props);
    if (ofOp) shade(context, theme, boxOf(frame, ofOp));
    const x = Math.round(frame.xScale((step ?? liveness.peakStep) + 0.5));
    context.fillStyle = theme.text;
    for (let y = 0; y < frame.y + frame.height; y += 5) context.fillRect(x, y, 1, 2);
    context.font = smallFont(theme, 500);
    // The small ones go on top, and none is thinner than can be seen.
    for (const one of variables.toSorted((a, b) => b.bytes - a.bytes)) {
      const box = rectangleOf(one, frame);
      const inset = (size: number) => (size > 4 ? size - 1 : size);
      const drawn = atLeast({ ...box, width: inset(box.width), height: inset(box.height) }, 2);
      const dimmed = step !== undefined && !isLiveAt(one, step);
      context.globalAlpha = dimmed ? 0.3 : 1;
      fill(context, drawn, colours[one.category]);
      context.globalAlpha = 1;
      const top = Math.max(drawn.y, frame.y);
      const height = Math.min(drawn.y + drawn.height, frame.y + frame.height) - top;
      labelBox(
        context,
        frame,
        { ...drawn, y: top, height },
        ownName(one),
        dimmed ? theme.muted : "#000",
      );
    }
  };

  const annotate: PlotPainter = (context, theme, frame) => {
    for (const one of variables.filter((variable) => belongsTo(variable, focus))) {
      outline(context, theme, rectangleOf(one, frame), frame);
    }
  };

  return (
    <Plot
      name="Address map"
      x={stepAxis(props)}
      y={{
        label: "Address",
        kind: "bytes",
        domain: [0, Math.max(addressBytes, 1)],
        zoom: addresses,
      }}
      items={variableItems(variables)}
      describe={(one) => (
        <>
          <b>{one.name}</b>, {one.category}: {formatBytes(one.bytes)} at address{" "}
          {formatCount(one.address)}, {lifetimeText(one)}
        </>
      )}
      selected={variableOf(liveness, focus)}
      previewed={variableOf(liveness, hovered)}
      onHover={(one) => hoverSubject(one && ownerOf(one))}
      onSelect={(one) => select(ownerOf(one))}
      {...{ paint, annotate }}
    />
  );
}
