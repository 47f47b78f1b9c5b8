// Fetches the visible part of a tensor from the engine, already reduced to pixels.

import type { Answer, Query } from "tilescope";
import { type OwnerColours, ownerColours } from "../lib/palettes";
import type { Inspect } from "../state/useAnswer";
import type { Selection } from "../state/view";
import { type Arrangement, windowAxes } from "./arrangement";
import type { Frame, Ruler } from "./camera";
import { scaleOf, type ValueScale } from "./scale";
import type { Quantity } from "./settings";
import type { Summary } from "./summary";

/** Regions of one tile that are smaller than this are too small for colours of their own. */
const NEAR_REGION_PIXELS = 6;

export type Span = [begin: number, end: number];
type Brush = NonNullable<Selection["valueRange"]> & { of: Quantity };
type PictureRequest = ReturnType<typeof requestFor>;

export interface Picture {
  request: PictureRequest;
  summary: Summary;
  /** The owner of each sample, and how many cells a sample stands for. */
  owners: Answer<Extract<Query, { kind: "owners" }>>;
  /** Whether tiles' regions are large enough for borders. */
  near: boolean;
  values?: Float64Array;
  /** How many of each sample's elements lie in the brushed range. */
  matches?: Float64Array;
  /** What the colours mean: one or the other. */
  colours?: OwnerColours;
  scale?: ValueScale;
}

/** Samples begin at multiples of their step, so that the picture does not shimmer as it pans. */
function linesOf({ visible, cellSize, cells }: Ruler) {
  const step = Math.ceil(1 / cellSize - 1e-9);
  const [first, last] = [Math.floor(visible[0] / step), Math.ceil(visible[1] / step)];
  return { span: [first * step, Math.min(last * step, cells)] as Span, samples: last - first };
}

export function requestFor(
  arrangement: Arrangement,
  steps: readonly number[],
  { x, y }: Frame,
  brush?: Brush,
) {
  const [rows, columns] = [linesOf(y), linesOf(x)];
  const axes = windowAxes(arrangement, steps);
  const window = {
    ...axes,
    rows: rows.span,
    columns: columns.span,
    maxWidth: columns.samples,
    maxHeight: rows.samples,
    peaks: true,
  };
  const length = ({ span }: { span: Span }) => span[1] - span[0];
  return {
    window,
    brush,
    cell: { width: x.cellSize, height: y.cellSize },
    /** Pictures of one plane can be laid over each other. */
    plane: JSON.stringify(axes),
    isWhole: length(rows) === y.cells && length(columns) === x.cells,
  };
}

function regionsAreNear(
  { width, height, rowStep, columnStep, data }: Picture["owners"],
  cell: PictureRequest["cell"],
) {
  let [across, down] = [height, width];
  for (let row = 0; row < height; row++) {
    const [first, end] = [row * width, (row + 1) * width];
    for (let at = first + 1; at < end; at++) if (data[at] !== data[at - 1]) across++;
    for (let at = first; row > 0 && at < end; at++) if (data[at] !== data[at - width]) down++;
  }
  // A tensor that is a sliver on screen does not make its regions small.
  const isWide = (samples: number, regions: number, size: number) =>
    regions * samples === width * height ||
    ((width * height) / regions) * size >= NEAR_REGION_PIXELS;
  return (
    isWide(width, across, columnStep * cell.width) && isWide(height, down, rowStep * cell.height)
  );
}

export async function fetchPicture(
  inspect: Inspect,
  request: PictureRequest,
  summary: Summary,
): Promise<Picture> {
  const { window, cell, brush } = request;
  const { name: tensor, of } = summary;
  const scale = scaleOf(summary);
  const [owners, values, matches] = await Promise.all([
    inspect({ kind: "owners", tensor, window }),
    scale && inspect({ kind: "values", tensor, window, of }),
    brush && inspect({ kind: "matches", tensor, window, ...brush }),
  ]);
  const near = regionsAreNear(owners, cell);
  const colours = scale ? undefined : ownerColours(summary.elements, near);
  return {
    request,
    summary,
    owners,
    near,
    scale,
    colours,
    values: values?.data,
    matches: matches?.data,
  };
}
