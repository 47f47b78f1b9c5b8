// The column beside the grid: the legend, the facts and the controls of each mode.

import type { ReactNode } from "react";
import { Button } from "react-aria-components";
import { formatCount, formatValue, plural } from "../lib/format";
import type { OwnerColours } from "../lib/palettes";
import { useSelectedTiles } from "../state/useTiles";
import { setView } from "../state/view";
import { Bytes, Facts } from "../ui/data";
import { SelectField } from "../ui/fields";
import { OwnersLegend, ScaleLegend } from "../ui/ScaleLegend";
import { Term } from "../ui/Term";
import { Toggle } from "../ui/viewer";
import { EXACT_CSS } from "./image";
import { limitOf, MARKS, type MarkKind } from "./marks";
import { Share } from "./Share";
import { scaleOf } from "./scale";
import { MEASURES, type Measure, setTensorView, useTensorView } from "./settings";
import { type Statistics, type Summary, showsErrors } from "./summary";

function MappingFacts({ summary }: { summary: Summary }) {
  const { name, tilesUsed, leastElements, meanElements, mostElements, bytes } = summary;
  const tiles = useSelectedTiles();
  const mean =
    Number.isInteger(meanElements) || meanElements >= 1000
      ? formatCount(meanElements)
      : meanElements.toFixed(1);
  return (
    <>
      <Facts of={{ Size: <Bytes count={bytes} />, "Tiles used": formatCount(tilesUsed) }} />
      {tiles.length > 0 && (
        <div className="tensor-share">
          <b>
            {tiles.length > 1 ? `${plural(tiles.length, "tile")} hold` : `Tile ${tiles[0]} holds`}
          </b>
          <Share tensor={name} tiles={tiles} />
        </div>
      )}
      <div>
        <b>Elements per tile</b>
        <Facts
          of={{ Least: formatCount(leastElements), Mean: mean, Most: formatCount(mostElements) }}
        />
      </div>
    </>
  );
}

const Key = ({ colour, sign }: { colour: string; sign?: string }) => (
  <span className="legend-alarm" style={{ background: colour }}>
    <svg className="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={sign} />
    </svg>
  </span>
);

/** A count that is also a line of the legend, if such elements have a mark or a colour. */
function Tally(props: { count: number; mark?: MarkKind; colour?: string; children: ReactNode }) {
  const { count, mark, colour, children } = props;
  const key = count > 0 && (mark ? MARKS[mark] : colour && { colour });
  return (
    <div data-found={(count > 0 && mark !== undefined) || undefined}>
      <dt className={key ? "legend" : undefined}>
        {key && <Key {...key} />}
        {children}
      </dt>
      <dd>{formatCount(count)}</dd>
    </div>
  );
}

function figureOf(value: number) {
  if (Number.isNaN(value)) return "none";
  return Math.abs(value) >= 1e3 && Math.abs(value) < 1e9
    ? formatCount(value)
    : formatValue(value, 4);
}

function ValueFacts({ statistics, dtype }: { statistics: Statistics; dtype: string }) {
  const { min, max, mean, std, nans, infinities, saturated, subnormals, zeros } = statistics;
  return (
    <>
      <Facts
        of={{
          Min: figureOf(min),
          Max: figureOf(max),
          Mean: figureOf(mean),
          "Std dev": figureOf(std),
        }}
      />
      <dl className="facts">
        {limitOf(dtype) !== undefined && (
          <>
            <Tally count={nans} mark="nan">
              NaN
            </Tally>
            <Tally count={infinities} mark="infinite">
              Infinite
            </Tally>
            <Tally count={saturated} mark="saturated">
              <Term of="saturate">Saturated</Term>
            </Tally>
            <Tally count={subnormals}>
              <Term of="subnormal">Subnormal</Term>
            </Tally>
          </>
        )}
        <Tally count={zeros}>Zero</Tally>
      </dl>
    </>
  );
}

function ErrorFacts({ statistics }: { statistics: Statistics }) {
  const { count, max, mean, nans, infinities, zeros, largestIndex } = statistics;
  return (
    <>
      <Facts of={{ Largest: figureOf(max), Mean: figureOf(mean) }} />
      <dl className="facts">
        <Tally count={zeros} colour={EXACT_CSS}>
          Exact
        </Tally>
        <Tally count={nans + infinities} mark="nan">
          Not finite
        </Tally>
      </dl>
      <Button
        className="button small"
        isDisabled={zeros === count}
        onPress={() => setView({ element: largestIndex })}
      >
        Go to worst
      </Button>
    </>
  );
}

function MeasureField() {
  const measure = useTensorView((view) => view.measure);
  return (
    <SelectField
      label="Measure"
      value={measure}
      options={Object.entries(MEASURES) as [Measure, string][]}
      onChange={(chosen) => setTensorView({ measure: chosen })}
    />
  );
}

interface SideProps {
  summary: Summary;
  colours?: OwnerColours;
  /** Whether tiles' regions are large enough for borders at this zoom. */
  showsBorders: boolean;
}

export function Side({ summary, colours, showsBorders }: SideProps) {
  const { statistics, dtype } = summary;
  const borders = useTensorView((view) => view.borders);
  const scale = scaleOf(summary);
  const ofErrors = showsErrors(summary);
  return (
    <section
      className="viewer-side tensor-side"
      aria-label={`Facts of ${summary.name}`}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
      tabIndex={0}
    >
      {statistics && scale ? (
        <>
          {ofErrors && <MeasureField />}
          {(ofErrors ? statistics.max > 0 : !Number.isNaN(statistics.max)) && (
            <ScaleLegend
              ramp={scale.ramp}
              low={formatValue(scale.range[0], ofErrors ? 2 : 3)}
              high={formatValue(scale.range[1], ofErrors ? 2 : 3)}
              note={ofErrors ? "log" : undefined}
            />
          )}
          {ofErrors ? (
            <ErrorFacts statistics={statistics} />
          ) : (
            <ValueFacts {...{ statistics, dtype }} />
          )}
          <Toggle
            label="Tile borders"
            help="Draw a line wherever the tile changes"
            isSelected={borders}
            onChange={(on) => setTensorView({ borders: on })}
          />
          {borders && !showsBorders && <p className="muted">Zoom in to see them.</p>}
        </>
      ) : (
        <>
          {colours && <OwnersLegend {...colours} />}
          <MappingFacts summary={summary} />
        </>
      )}
    </section>
  );
}
