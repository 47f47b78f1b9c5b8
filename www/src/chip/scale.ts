// Turns the chip's figures into colours.

import { largest } from "../lib/collections";
import { formatBytes, formatCount, formatShare } from "../lib/format";
import {
  AMOUNT_RAMP,
  alongRamp,
  type Colour,
  entryOf,
  logShare,
  type OwnerColours,
  ownerColours,
  type Palette,
  SIGNED_RAMP,
} from "../lib/palettes";
import { type ChipFigures, formatAmount, takesMemory } from "./figures";

export interface ScaleOptions {
  log: boolean;
  /** The ramp ends at a tile's limit, not at the largest figure. */
  ofLimit: boolean;
}

export interface ChipScale {
  /** Undefined for a tile that has nothing to show. */
  colourOf: (tile: number) => Colour | undefined;
  /** A figure, short enough for a cell. */
  write: (amount: number) => string;
  owners?: OwnerColours;
  legend?: { ramp: Palette; low: string; high: string };
}

export function scaleFor(
  figures: ChipFigures,
  options: ScaleOptions,
  { limit, near }: { limit: number; near: boolean },
): ChipScale {
  const { amounts, colouring, unit } = figures;
  const ofLimit = options.ofLimit && takesMemory(figures);
  const write = (amount: number) => {
    if (ofLimit) return formatShare(amount, limit);
    if (unit === "bytes") return formatAmount(amount, figures);
    return `${unit === "cycles" ? "≈ " : ""}${formatCount(amount)}`;
  };
  const where = (colour: (amount: number, tile: number) => Colour) => (tile: number) => {
    const amount = amounts[tile];
    return amount ? colour(amount, tile) : undefined;
  };
  if (colouring === "owners") {
    const owners = ownerColours(Float64Array.from(amounts), near);
    return { write, owners, colourOf: where((_, tile) => entryOf(owners.palette, tile)) };
  }

  const sizes = Array.from(amounts, Math.abs).filter((size) => size > 0);
  const most = ofLimit ? limit : largest(sizes);
  // A power of two below the least figure, so that even that one is clear of the ramp's end.
  const least =
    2 ** Math.max(Math.ceil(Math.log2(sizes.reduce((a, b) => Math.min(a, b), most))) - 1, 0);
  const share = (size: number) => (options.log ? logShare(size, least, most) : size / most);
  if (colouring === "difference") {
    const place = (amount: number) => (1 + Math.sign(amount) * share(Math.abs(amount))) / 2;
    return {
      write,
      colourOf: where((amount) => alongRamp(SIGNED_RAMP, place(amount))),
      legend: most > 0 ? { ramp: SIGNED_RAMP, low: write(-most), high: write(most) } : undefined,
    };
  }
  const low = options.log ? (ofLimit ? formatBytes(least) : write(least)) : "0";
  const high =
    ofLimit && !options.log
      ? `100% of ${formatBytes(limit)}`
      : ofLimit
        ? formatBytes(limit)
        : write(most);
  return {
    write,
    colourOf: where((amount) => alongRamp(AMOUNT_RAMP, share(amount))),
    legend: sizes.length > 0 ? { ramp: AMOUNT_RAMP, low, high } : undefined,
  };
}
