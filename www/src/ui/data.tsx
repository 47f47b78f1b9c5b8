import type { ReactNode } from "react";
import { exactBytes, formatBytes, formatCount, formatCycles } from "../lib/format";
import { ALARM, gradient, type Palette } from "../lib/palettes";
import { IconButton } from "./buttons";
import { Icon } from "./Icon";
import "./data.css";

export const Bytes = ({ count }: { count: number }) => (
  <span className="amount" title={exactBytes(count)}>
    {formatBytes(count)}
  </span>
);

export const Cycles = ({ count }: { count: number }) => (
  <span className="amount">{formatCycles(count)}</span>
);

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

export const AlarmLegend = ({ text }: { text: string }) => (
  <span className="legend">
    <span className="legend-alarm" style={{ background: ALARM }}>
      <Icon name="close" />
    </span>
    {text}
  </span>
);

/** A name that is cut short at its start, since a path's end is what tells it from others. */
export const Name = ({ text }: { text: string }) =>
  /[/.]/.test(text) ? (
    <span className="tail">
      <bdi>{text}</bdi>
    </span>
  ) : (
    <bdi>{text}</bdi>
  );
