import type { ReactNode } from "react";
import { exactBytes, formatBytes, formatCount, formatCycles } from "../lib/format";
import {
  ALARM,
  entryOf,
  gradient,
  NEAR_OWNERS,
  OWNER_RAMP,
  type OwnerColours,
  type Palette,
  toCss,
} from "../lib/palettes";
import { IconButton } from "./buttons";
import { Icon } from "./Icon";

export const Bytes = ({ count }: { count: number }) => (
  <span className="amount" title={exactBytes(count)}>{formatBytes(count)}</span>
);

export const Cycles = ({ count }: { count: number }) => <span className="amount">{formatCycles(count)}</span>;

/** Named figures. One that is undefined or false is left out. */
export const Facts = ({ of, inline }: { of: Record<string, ReactNode>; inline?: boolean }) => (
  <dl className={inline ? "facts inline" : "facts"}>
    {Object.entries(of)
      .filter(([, value]) => value !== undefined && value !== false)
      .map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
  </dl>
);

export const RampLegend = ({ ramp, low, high }: { ramp: Palette; low: string; high: string }) => (
  <span className="legend">
    {low}
    <span className="legend-ramp" style={{ background: gradient(ramp) }} />
    {high}
  </span>
);

export const ROWS_PER_PAGE = 100;

interface PagerProps {
  first: number;
  total: number;
  onPage: (first: number) => void;
}

export const Pager = ({ first, total, onPage }: PagerProps) =>
  total > ROWS_PER_PAGE && (
    <footer>
      <span className="grow">
        Rows {formatCount(first + 1)} to {formatCount(Math.min(first + ROWS_PER_PAGE, total))} of{" "}
        {formatCount(total)}
      </span>
      <IconButton
        icon="previous"
        label="Previous rows"
        isDisabled={first === 0}
        onPress={() => onPage(Math.max(first - ROWS_PER_PAGE, 0))}
      />
      <IconButton
        icon="next"
        label="Next rows"
        isDisabled={first + ROWS_PER_PAGE >= total}
        onPress={() => onPage(first + ROWS_PER_PAGE)}
      />
    </footer>
  );

interface PagedTableProps extends PagerProps {
  label: string;
  columns: string[];
  /** The rows from `first` on. The first cell of each is unique. */
  rows: string[][];
}

/** A picture's data as text. */
export const PagedTable = ({ label, columns, rows, first, total, onPage }: PagedTableProps) => (
  <>
    {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
    <div className="table-scroll" tabIndex={0}>
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column}>{column}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={row[0]}>
              {columns.map((column, index) => (
                <td key={column}>{row[index]}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
    <Pager {...{ first, total, onPage }} />
  </>
);

export const OwnerLegend = ({ colours: { near, first, last } }: { colours: OwnerColours }) =>
  near ? (
    <span className="legend">
      <span className="legend-swatches">
        {[0, 1, 2, 3, 4, 5, 6].map((tile) => (
          <i key={tile} style={{ background: toCss(entryOf(NEAR_OWNERS, tile)) }} />
        ))}
      </span>
      tile mod 7
    </span>
  ) : (
    <RampLegend ramp={OWNER_RAMP} low={`tile ${first}`} high={String(last)} />
  );

export const AlarmLegend = ({ text }: { text: string }) => (
  <span className="legend">
    <span className="legend-alarm" style={{ background: ALARM }}>
      <Icon name="close" />
    </span>
    {text}
  </span>
);
