import { useState } from "react";
import { formatList, formatValue } from "../lib/format";
import { elementCount, unflatten } from "../lib/shape";
import { useAnswer } from "../state/useAnswer";
import { PagedTable, ROWS_PER_PAGE } from "../ui/data";
import type { Summary } from "./summary";

/** Digits enough to tell any two values of the type apart. */
const DIGITS: Record<string, number> = { float16: 5, float32: 9 };

/** The elements in row-major order, with their tiles and, if a run has kept them, their values. */
export function TensorTable({ summary }: { summary: Summary }) {
  const { name: tensor, shape, dtype } = summary;
  const total = elementCount(shape);
  const [first, setFirst] = useState(0);
  const withValues = summary.statistics !== undefined;
  const { answer: rows = [] } = useAnswer(
    { first, summary: summary.id },
    async (inspect) => {
      const window = {
        shape: [1, total],
        rowAxes: [0],
        columnAxes: [1],
        columns: [first, Math.min(first + ROWS_PER_PAGE, total)] as [number, number],
        maxWidth: ROWS_PER_PAGE,
        maxHeight: 1,
      };
      const owners = await inspect({ kind: "owners", tensor, window });
      const values = withValues ? await inspect({ kind: "values", tensor, window }) : undefined;
      return Array.from(owners.data, (tile, row) => [
        formatList(unflatten(first + row, shape)),
        String(tile),
        values ? formatValue(values.data[row] ?? Number.NaN, DIGITS[dtype] ?? 17) : "",
      ]);
    },
    { ofValues: withValues },
  );
  const columns = ["Index", "Tile", ...(withValues ? ["Value"] : [])];
  return (
    <PagedTable
      label={`Elements of ${tensor}`}
      {...{ columns, rows, first, total }}
      onPage={setFirst}
    />
  );
}
