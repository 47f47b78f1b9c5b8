import { formatCount, formatList, formatValue } from "../lib/format";
import { useTileLabel } from "../state/results";
import type { ElementFacts } from "../state/useElement";
import { valueMark } from "./marks";
import type { Measure } from "./settings";

/** Whole numbers are grouped, as the limit 65,504 usually is. */
const written = (value: number, digits?: number) =>
  Number.isInteger(value) && Math.abs(value) < 1e15
    ? formatCount(value + 0)
    : formatValue(value, digits);

export function formatError(error: number, measure: Measure) {
  const figure = formatValue(error, 3);
  if (measure === "absolute" || !Number.isFinite(error)) return figure;
  return measure === "ulps" ? `${figure} ${error === 1 ? "ulp" : "ulps"}` : `${figure} relative`;
}

const conjunction = new Intl.ListFormat("en-GB");

function detailsOf(element: ElementFacts, measure: Measure): string[] {
  const { value, reference, limit, operands = [] } = element;
  if (typeof value !== "number") return [];
  const error = element[measure];
  const isExact = element.absolute === 0;
  const mark = valueMark(value, limit);
  const known = operands.flatMap((operand) =>
    typeof operand.value === "number" ? [written(operand.value)] : [],
  );
  return [
    reference !== undefined && `${isExact ? "the same" : written(reference, 7)} in float64`,
    error !== undefined &&
      !isExact &&
      Number.isFinite(error) &&
      `error ${formatError(error, measure)}`,
    mark &&
      limit !== undefined &&
      (mark !== "nan" || Math.abs(reference ?? 0) > limit) &&
      `limit ${written(limit)}`,
    known.length > 0 &&
      known.length === operands.length &&
      `${known.length > 1 ? "operands" : "operand"} ${conjunction.format(known)}`,
  ].filter((detail) => typeof detail === "string");
}

/** An element's index, value and tile, and under them how its value came about. */
export function ElementReadout({ element, measure }: { element: ElementFacts; measure: Measure }) {
  const label = useTileLabel();
  const { tensor, index, value, limit, tile } = element;
  const mark = typeof value === "number" && valueMark(value, limit);
  const details = detailsOf(element, measure).join(", ");
  return (
    <>
      <span>
        <b>
          <span className="clipped">{tensor}</span>
          {formatList(index)}
        </b>
        {typeof value === "number" && ` = ${written(value)}`}
        {mark && mark !== "nan" && ` (${mark})`}, tile {label(tile)}
      </span>
      {details && (
        <span className="muted" title={details}>
          {details}
        </span>
      )}
    </>
  );
}
