// Colours a picture's samples, one pixel each, and finds those that need more than a pixel.

import { alongRamp, type Colour, entryOf, type Palette, parseColour } from "../lib/palettes";
import { MARKS, type MarkKind } from "./marks";
import type { Picture } from "./picture";
import type { ValueScale } from "./scale";

/** The least size of a mark on screen. */
export const MARK_PIXELS = 3;
/** More marks than this would be slow to draw one by one. */
const MOST_SIGNED = 1000;
/** More lit samples than this are a pattern, which shows without help. */
const MOST_SPOTS = 400;
/** A dimmed sample keeps a quarter of its opacity. */
const DIMMING_SHIFT = 2;
/** An exact value's cell is a faint grey, on a page of either theme. */
const EXACT = Uint8Array.of(128, 134, 146, 46);
export const EXACT_CSS = `rgb(${EXACT.slice(0, 3).join(" ")} / ${(EXACT[3] ?? 0) / 255})`;

export interface Coloured extends Picture {
  pixels: Uint32Array;
  /** The marked samples, if they are few. */
  marks: { sample: number; kind: MarkKind }[];
}

export interface Sheet extends Coloured {
  image: OffscreenCanvas;
  isLit: (sample: number) => boolean;
  /** The samples in the brushed range, if they are few. */
  spots: number[];
}

/** Pixels as words, whatever the machine's byte order. */
const words = (rgba: Palette) => new Uint32Array(rgba.slice().buffer);
const markColour = (kind: MarkKind) => parseColour(MARKS[kind].colour);
const MARK_WORDS = Object.fromEntries(
  (Object.keys(MARKS) as MarkKind[]).map((kind) => [
    kind,
    words(Uint8Array.of(...markColour(kind), 255))[0],
  ]),
);

/** Undefined for a sample that lets the page show through. */
export function colourAt(
  { owners, values, scale, colours, isLit }: Sheet,
  sample: number,
): Colour | undefined {
  if (!isLit(sample)) return undefined;
  if (colours) return entryOf(colours.palette, owners.data[sample] ?? 0);
  const share = scale?.place(values?.[sample] ?? 0);
  return scale && share !== undefined ? alongRamp(scale.ramp, share) : undefined;
}

function fillOwners(pixels: Uint32Array, { owners }: Picture, palette: Palette) {
  const entries = words(palette);
  for (let at = 0; at < pixels.length; at++) {
    pixels[at] = entries[(owners.data[at] ?? 0) % entries.length] ?? 0;
  }
}

/** Returns the samples that need a mark. */
function fillValues(pixels: Uint32Array, values: Float64Array, scale: ValueScale) {
  const [entries, exact = 0] = [words(scale.ramp), words(EXACT)[0]];
  const marked = new Uint32Array(pixels.length);
  let count = 0;
  for (let sample = 0; sample < pixels.length; sample++) {
    const value = values[sample] ?? 0;
    if (scale.markOf(value)) marked[count++] = sample;
    else {
      const share = scale.place(value);
      const entry = share === undefined ? exact : entries[Math.round(share * (entries.length - 1))];
      pixels[sample] = entry ?? entries[0] ?? 0;
    }
  }
  return marked.subarray(0, count);
}

/** Few marks are returned, to be drawn with their signs. Many are blocks of the image instead. */
function placeMarks(pixels: Uint32Array, picture: Picture, marked: Uint32Array): Coloured["marks"] {
  const { values, scale, request, owners } = picture;
  const { width, height } = owners;
  const kindAt = (sample: number) => scale?.markOf(values?.[sample] ?? 0) ?? "nan";
  for (const sample of marked) pixels[sample] = MARK_WORDS[kindAt(sample)] ?? 0;
  if (marked.length <= MOST_SIGNED) {
    return Array.from(marked, (sample) => ({ sample, kind: kindAt(sample) }));
  }
  const across = Math.ceil(MARK_PIXELS / (owners.columnStep * request.cell.width));
  const down = Math.ceil(MARK_PIXELS / (owners.rowStep * request.cell.height));
  const filled = new Uint8Array(pixels.length);
  for (const sample of marked) {
    if (filled[sample]) continue;
    const left = Math.max(Math.min(sample % width, width - across), 0);
    const top = Math.max(Math.min(Math.floor(sample / width), height - down), 0);
    for (let y = top; y < Math.min(top + down, height); y++) {
      for (let at = y * width + left; at < y * width + Math.min(left + across, width); at++) {
        pixels[at] = pixels[sample] ?? 0;
        filled[at] = 1;
      }
    }
  }
  return [];
}

export function colourIn(picture: Picture): Coloured {
  const pixels = new Uint32Array(picture.owners.data.length);
  const { colours, values, scale } = picture;
  if (colours) fillOwners(pixels, picture, colours.palette);
  const marks =
    values && scale ? placeMarks(pixels, picture, fillValues(pixels, values, scale)) : [];
  return { ...picture, pixels, marks };
}

/** Elements outside `litTiles`, or outside the brushed range, are dimmed. */
export function sheetOf(coloured: Coloured, litTiles: readonly number[]): Sheet {
  const { owners, matches, summary, pixels } = coloured;
  const rgba = new Uint8ClampedArray(pixels.slice().buffer);
  const shown = new Uint8Array(summary.elements.length).fill(litTiles.length === 0 ? 1 : 0);
  for (const tile of litTiles) shown[tile] = 1;
  const isLit = (sample: number) =>
    shown[owners.data[sample] ?? 0] === 1 && matches?.[sample] !== 0;
  const spots: number[] = [];
  const count = matches || litTiles.length > 0 ? pixels.length : 0;
  for (let sample = 0; sample < count; sample++) {
    const alpha = 4 * sample + 3;
    if (!isLit(sample)) rgba[alpha] = (rgba[alpha] ?? 0) >> DIMMING_SHIFT;
    else if (matches && spots.length <= MOST_SPOTS) spots.push(sample);
  }

  const data = new ImageData(rgba, owners.width, owners.height);
  const image = new OffscreenCanvas(data.width, data.height);
  image.getContext("2d")?.putImageData(data, 0, 0);
  return { ...coloured, image, isLit, spots: spots.length > MOST_SPOTS ? [] : spots };
}
