import {
  interpolateBlues,
  interpolateCividis,
  interpolateOranges,
  interpolateViridis,
} from "d3-scale-chromatic";
import { clamp } from "./collections";

/** RGBA entries, the form in which the engine takes a palette. */
export type Palette = Uint8Array;
export type Colour = readonly [red: number, green: number, blue: number];

export function parseColour(css: string): Colour {
  const channels = css.startsWith("#")
    ? css.match(/\w\w/g)?.map((hex) => Number.parseInt(hex, 16))
    : css.match(/\d+/g)?.map(Number);
  const [red = 0, green = 0, blue = 0] = channels ?? [];
  return [red, green, blue];
}

const palette = (colours: string[]): Palette =>
  Uint8Array.from(colours.flatMap((css) => [...parseColour(css), 255]));

const sampled = (ramp: (share: number) => string, entries = 255) =>
  palette(Array.from({ length: entries }, (_, entry) => ramp(entry / (entries - 1))));

/**
 * Okabe and Ito's colours, ordered to keep neighbours apart for colour-blind readers. Seven is
 * prime, so power-of-two strides never repeat a colour.
 */
export const NEAR_OWNERS = palette([
  "#0072B2",
  "#D55E00",
  "#CC79A7",
  "#F0E442",
  "#009E73",
  "#56B4E9",
  "#E69F00",
]);

export const OWNER_RAMP = sampled(interpolateViridis);
/** Without its ends, which would vanish on a dark page and glare on a light one. */
export const AMOUNT_RAMP = sampled((share) => interpolateCividis(0.1 + 0.82 * share));
/** Blue through white to orange, with zero on the middle entry. */
export const SIGNED_RAMP = sampled((share) =>
  share <= 0.5 ? interpolateBlues((0.5 - share) * 1.7) : interpolateOranges((share - 0.5) * 1.7),
);

/** Outside every ramp: a tile over its limit, a value that is not finite. */
export const ALARM = "#d81272";
export const ALARM_COLOUR = parseColour(ALARM);

export function entryOf(entries: Palette, index: number): Colour {
  const at = 4 * (index % (entries.length / 4));
  return [entries[at] ?? 0, entries[at + 1] ?? 0, entries[at + 2] ?? 0];
}

export const alongRamp = (ramp: Palette, share: number) =>
  entryOf(ramp, Math.round(clamp(share, 0, 1) * (ramp.length / 4 - 1)));

/** One entry for each tile up to `last`, along a ramp that starts at `first`. */
function farOwners(first: number, last: number): Palette {
  const entries = new Uint8Array(4 * (last + 1)).fill(255);
  for (let tile = first; tile <= last; tile++) {
    entries.set(alongRamp(OWNER_RAMP, (tile - first) / Math.max(last - first, 1)), 4 * tile);
  }
  return entries;
}

export const toCss = (colour: Colour) => `rgb(${colour.join(" ")})`;

/** Where an amount lies from 0 to 1 on a log scale. One that is off the scale goes to its end. */
export const logShare = (amount: number, least: number, most: number) =>
  most > least
    ? clamp((Math.log(amount) - Math.log(least)) / (Math.log(most) - Math.log(least)), 0, 1)
    : 1;

export function gradient(ramp: Palette): string {
  const stops = Array.from({ length: 17 }, (_, stop) => toCss(alongRamp(ramp, stop / 16)));
  return `linear-gradient(to right, ${stops.join(", ")})`;
}

/** Black or white, whichever reads better on `colour`. */
export function inkOn([red, green, blue]: Colour): string {
  const light = (channel: number) => (channel / 255) ** 2.2;
  return 0.2126 * light(red) + 0.7152 * light(green) + 0.0722 * light(blue) > 0.19
    ? "#000"
    : "#fff";
}

/** The colours of a mapping, given the elements on each tile. Both chip and tensor use them. */
export function ownerColours(elementsByTile: Float64Array, near: boolean) {
  const first = Math.max(
    elementsByTile.findIndex((count) => count > 0),
    0,
  );
  const last = Math.max(
    elementsByTile.findLastIndex((count) => count > 0),
    0,
  );
  return { near, first, last, palette: near ? NEAR_OWNERS : farOwners(first, last) };
}

export type OwnerColours = ReturnType<typeof ownerColours>;
