import {
  entryOf,
  gradient,
  NEAR_OWNERS,
  OWNER_RAMP,
  type OwnerColours,
  type Palette,
  toCss,
} from "../lib/palettes";

interface ScaleLegendProps {
  ramp: Palette;
  low: string;
  high: string;
  note?: string;
}

/** A ramp with its ends named beneath it. */
export const ScaleLegend = ({ ramp, low, high, note }: ScaleLegendProps) => (
  <span className="legend scale-legend">
    <span className="legend-ramp" style={{ background: gradient(ramp) }} />
    <span>{low}</span>
    {note && <span>{note}</span>}
    <span>{high}</span>
  </span>
);

export const OwnersLegend = ({ near, first, last }: OwnerColours) =>
  near ? (
    <span className="legend scale-legend">
      <span className="legend-swatches">
        {[0, 1, 2, 3, 4, 5, 6].map((tile) => (
          <i key={tile} style={{ background: toCss(entryOf(NEAR_OWNERS, tile)) }} />
        ))}
      </span>
      <span>tile number mod 7</span>
    </span>
  ) : (
    <ScaleLegend ramp={OWNER_RAMP} low={`tile ${first}`} high={String(last)} />
  );
