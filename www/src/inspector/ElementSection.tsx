import { formatCount, formatList, formatValue } from "../lib/format";
import { flatten } from "../lib/shape";
import { useCompiled, useTileLabel } from "../state/results";
import type { useSelectedElement } from "../state/useElement";
import { select, selectStep, selectTile, setView } from "../state/view";
import { Facts } from "../ui/data";
import { Term } from "../ui/Term";
import { Action, Group, Section } from "./parts";

type Element = NonNullable<ReturnType<typeof useSelectedElement>>;

const DIGITS = 7;

function inFull(value: number): string {
  if (Number.isSafeInteger(value) && !Object.is(value, -0)) return formatCount(value);
  if (Number.isNaN(value) || Number.isFinite(value)) return formatValue(value, DIGITS);
  return `${formatValue(value)} (infinite)`;
}

function errorOf({ absolute, relative, ulps }: Element) {
  if (absolute === undefined) return undefined;
  if (absolute === 0) return "None";
  if (!Number.isFinite(absolute)) return "Infinite";
  return (
    <ul>
      <li>{formatValue(absolute, 3)} absolute</li>
      {relative !== undefined && <li>{formatValue(relative, 3)} relative</li>}
      {ulps !== undefined && (
        <li>
          {formatValue(ulps, 3)} <Term of="ulp">ulps</Term>
        </li>
      )}
    </ul>
  );
}

function Operands({ operands }: { operands: NonNullable<Element["operands"]> }) {
  const tensors = useCompiled()?.tensors;
  function goTo(name: string, index: number[]) {
    const shape = tensors?.find((tensor) => tensor.name === name)?.shape;
    select({ kind: "tensor", name });
    setView({ element: shape && flatten(index, shape) });
  }
  const rows = operands.map(({ operand, tensor, index, value }) => [
    operand,
    <>
      <Action onPress={() => goTo(tensor, index)}>
        {tensor}
        {formatList(index)}
      </Action>
      {value !== undefined && ` = ${inFull(value)}`}
    </>,
  ]);
  return (
    <Group title="Operands">
      <Facts of={Object.fromEntries(rows)} />
    </Group>
  );
}

export function ElementSection({ element }: { element: Element }) {
  const label = useTileLabel();
  const { tensor, index, value, reference, limit, tile, step, operands } = element;
  const isBeyond = limit !== undefined && Math.abs(reference ?? 0) > limit;
  return (
    <Section kind="Element" name={`${tensor}${formatList(index)}`}>
      <Facts
        of={{
          Value: value === undefined ? "Known after a run" : <b>{inFull(value)}</b>,
          "In float64": reference !== undefined && inFull(reference),
          Error: errorOf(element),
          Limit: limit !== undefined && (
            <>
              {inFull(limit)}
              {isBeyond && <span className="beyond">, exceeded</span>}
            </>
          ),
          "Lives on": <Action onPress={() => selectTile(tile)}>tile {label(tile)}</Action>,
          "Written in": step !== undefined && (
            <Action onPress={() => selectStep(step)}>step {step + 1}</Action>
          ),
        }}
      />
      {operands && operands.length > 0 && <Operands operands={operands} />}
    </Section>
  );
}
