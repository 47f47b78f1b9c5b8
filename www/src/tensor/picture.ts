// Fetches the visible part of a tensor from the engine, already reduced to pixels.

import type { Answer, Query } from "tilescope";
import {
  AMOUNT_RAMP,
  type OwnerColours,
  ownerColours,
  type Palette,
  SIGNED_RAMP,
} from "../lib/palettes";
import type { Inspect } from "../state/useAnswer";
import { type Arrangement, windowAxes } from "./arrangement";
import type { Frame } from "./camera";

/** Regions of one tile that are smaller than this are too small for colours of their own. */
const NEAR_REGION_PIXELS = 6;

export type Statistics = Answer<{ kind: "statistics"; tensor: string }>;

export interface ValueScale {
  ramp: Palette;
  range: [low: number, high: number];
}

export type PictureRequest = ReturnType<typeof requestFor>;

export interface Picture {
  request: PictureRequest;
  image: OffscreenCanvas;
  /** The owner of each pixel of `image`, and how many cells a pixel stands for. */
  owners: Answer<Extract<Query, { kind: "owners" }>>;
  values?: ArrayLike<number>;
  /** What the colours mean: one or the other. */
  colours?: OwnerColours;
  scale?: ValueScale;
}

export function requestFor(
  tensor: string,
  arrangement: Arrangement,
  steps: number[],
  { x, y }: Frame,
) {
  const [rows, columns] = [y.visible, x.visible];
  const pixels = ([begin, end]: [number, number], cellSize: number) =>
    Math.max(Math.ceil((end - begin) * Math.min(cellSize, 1)), 1);
  const window = {
    ...windowAxes(arrangement, steps),
    rows,
    columns,
    maxWidth: pixels(columns, x.cellSize),
    maxHeight: pixels(rows, y.cellSize),
    peaks: true,
  };
  return { tensor, window, cell: { width: x.cellSize, height: y.cellSize } };
}

/** Signed values diverge from zero. Values of one sign run from the least to the greatest. */
function scaleFor({ min, max }: Statistics): ValueScale {
  const [low, high] = Number.isNaN(min) ? [0, 0] : [min, max];
  const reach = Math.max(-low, high);
  if (low < 0 && high > 0) return { ramp: SIGNED_RAMP, range: [-reach, reach] };
  if (low < high) return { ramp: AMOUNT_RAMP, range: [low, high] };
  return { ramp: AMOUNT_RAMP, range: low === 0 ? [0, 1] : [Math.min(low, 0), Math.max(high, 0)] };
}

function regionsAreNear(
  { width, height, rowStep, columnStep, data }: Picture["owners"],
  cell: PictureRequest["cell"],
) {
  let [across, down] = [height, width];
  for (let at = 0; at < width * height; at++) {
    if (at % width > 0 && data[at] !== data[at - 1]) across++;
    if (at >= width && data[at] !== data[at - width]) down++;
  }
  const meanWidth = ((width * height) / across) * columnStep * cell.width;
  const meanHeight = ((width * height) / down) * rowStep * cell.height;
  return Math.min(meanWidth, meanHeight) >= NEAR_REGION_PIXELS;
}

function toImage(pixels: ImageData) {
  const image = new OffscreenCanvas(pixels.width, pixels.height);
  image.getContext("2d")?.putImageData(pixels, 0, 0);
  return image;
}

export async function fetchPicture(
  inspect: Inspect,
  request: PictureRequest,
  about: { elements: Float64Array; tilesUsed: number; statistics?: Statistics },
): Promise<Picture> {
  const { tensor, window, cell } = request;
  const owners = await inspect({ kind: "owners", tensor, window });
  if (about.statistics) {
    const scale = scaleFor(about.statistics);
    const [values, pixels] = await Promise.all([
      inspect({ kind: "values", tensor, window }),
      inspect({
        kind: "picture",
        tensor,
        window,
        show: "values",
        palette: scale.ramp,
        range: scale.range,
      }),
    ]);
    return { request, owners, scale, values: values.data, image: toImage(pixels) };
  }
  const colours = ownerColours(
    about.elements,
    about.tilesUsed === 1 || regionsAreNear(owners, cell),
  );
  const pixels = await inspect({
    kind: "picture",
    tensor,
    window,
    show: "owners",
    palette: colours.palette,
  });
  return { request, owners, colours, image: toImage(pixels) };
}
