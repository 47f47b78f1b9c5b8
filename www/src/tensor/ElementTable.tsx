// The elements in row-major order, as a table and as a CSV file.

import { useState } from "react";
import { type Column, DataTable } from "../charts/DataTable";
import { csvHeadings, csvRows } from "../charts/table";
import { download, fileName } from "../lib/download";
import { formatCount, formatList, formatValue } from "../lib/format";
import { elementCount, unflatten } from "../lib/shape";
import { type Inspect, inspectorOf, useAnswer } from "../state/useAnswer";
import { hoverTile, setView, useView } from "../state/view";
import { ROWS_PER_PAGE } from "../ui/data";
import type { Quantity } from "./settings";
import { type Summary, showsErrors } from "./summary";

/** Digits enough to tell any two values of the type apart. */
const DIGITS: Record<string, number> = { float16: 5, float32: 9 };
/** As many as a spreadsheet takes under a row of headings. */
const MOST_EXPORTED_ROWS = 2 ** 20 - 1;
const ROWS_PER_CHUNK = 4096;

type Figure = Quantity | "reference";

const HEADINGS: Record<Figure, string> = {
  values: "Value",
  reference: "In float64",
  absolute: "Absolute error",
  relative: "Relative error",
  ulps: "Error in ulps",
};

interface Row {
  flatIndex: number;
  tile: number;
  figures: (number | undefined)[];
}

function figuresOf(summary: Summary): Figure[] {
  if (!summary.statistics || !summary.of) return [];
  return showsErrors(summary) ? ["values", "reference", summary.of] : ["values"];
}

function columnsOf(summary: Summary): Column<Row>[] {
  const digits: Partial<Record<Figure, number>> = {
    values: DIGITS[summary.dtype] ?? 17,
    reference: 12,
  };
  return [
    { heading: "Index", value: ({ flatIndex }) => formatList(unflatten(flatIndex, summary.shape)) },
    { heading: "Tile", value: ({ tile }) => tile, unit: "index" },
    ...figuresOf(summary).map(
      (figure, at): Column<Row> => ({
        heading: HEADINGS[figure],
        unit: "value",
        value: ({ figures }) => figures[at],
        show: ({ figures }) => formatValue(figures[at] ?? Number.NaN, digits[figure] ?? 3),
      }),
    ),
  ];
}

async function fetchRows(
  inspect: Inspect,
  summary: Summary,
  first: number,
  count: number,
): Promise<Row[]> {
  const { name: tensor, shape } = summary;
  const window = {
    shape: [1, elementCount(shape)],
    rowAxes: [0],
    columnAxes: [1],
    columns: [first, first + count] as [number, number],
    maxWidth: count,
    maxHeight: 1,
  };
  const [owners, ...figures] = await Promise.all([
    inspect({ kind: "owners", tensor, window }),
    ...figuresOf(summary).map((of) => inspect({ kind: "values", tensor, window, of })),
  ]);
  return Array.from(owners.data, (tile, row) => ({
    flatIndex: first + row,
    tile,
    figures: figures.map(({ data }) => data[row]),
  }));
}

/** A chunk at a time, so that the page goes on answering. */
export async function saveElements(summary: Summary) {
  const total = elementCount(summary.shape);
  if (total > MOST_EXPORTED_ROWS) {
    throw new Error(
      `${summary.name} has ${formatCount(total)} elements, and a spreadsheet takes ${formatCount(MOST_EXPORTED_ROWS)} rows. Export in the top bar saves its values as a .npy file.`,
    );
  }
  const [inspect, columns] = [inspectorOf(summary.revision), columnsOf(summary)];
  const parts: BlobPart[] = [csvHeadings(columns)];
  for (let first = 0; first < total; first += ROWS_PER_CHUNK) {
    const rows = await fetchRows(inspect, summary, first, ROWS_PER_CHUNK);
    parts.push(new Blob([csvRows(columns, rows)]));
  }
  download(fileName(`${summary.name} elements`, "csv"), new Blob(parts), "text/csv;charset=utf-8");
}

/** Its key must be the tensor's shape. It turns to the page of the selected element. */
export function ElementTable({ summary }: { summary: Summary }) {
  const total = elementCount(summary.shape);
  const element = useView((view) => view.element);
  const [turned, setTurned] = useState<{ first: number; element?: number }>({ first: 0 });
  if (element !== undefined && element < total && element !== turned.element) {
    setTurned({ first: element - (element % ROWS_PER_PAGE), element });
  }
  const { first } = turned;
  const { answer } = useAnswer(
    { first, summary: summary.id },
    async (inspect) => ({
      columns: columnsOf(summary),
      rows: await fetchRows(inspect, summary, first, ROWS_PER_PAGE),
    }),
    { ofValues: summary.statistics !== undefined },
  );
  return (
    <DataTable
      label={`Elements of ${summary.name}`}
      {...(answer ?? { columns: columnsOf(summary), rows: [] })}
      page={{ first, total, onPage: (to) => setTurned({ first: to, element }) }}
      onSelect={({ flatIndex }) => setView({ element: flatIndex })}
      isSelected={({ flatIndex }) => flatIndex === element}
      onHover={(row) => hoverTile(row?.tile, "report")}
    />
  );
}
