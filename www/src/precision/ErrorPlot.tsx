import { cssColour } from "../charts/axes";
import { Figure } from "../charts/Figure";
import { Swatch } from "../charts/Legend";
import { columnItems, Plot } from "../charts/Plot";
import type { Column, Table } from "../charts/table";
import { useZoom } from "../charts/zoom";
import { clamp, largest, largestBy } from "../lib/collections";
import { ALARM } from "../lib/palettes";
import { formatError, LEAST_PERCENTAGE, type Row } from "../state/findings";
import { cross } from "../ui/canvas";
import { Term } from "../ui/Term";

/** Up to this many tensors are named along the axis. */
const MOST_NAMED = 12;
const COLOURS = { ok: "--wire", origin: "--bad", inherits: "--run-a" };

const COLUMNS: Column<Row>[] = [
  { heading: "Tensor", value: ({ name }) => name },
  { heading: "Error", unit: "value", value: ({ error }) => error },
  { heading: "Absolute error", unit: "value", value: ({ absoluteError }) => absoluteError },
  { heading: "Ulps", unit: "value", value: ({ ulps }) => ulps },
];

/** Whole powers of ten around the errors that a log axis can show. */
function decades(rows: readonly Row[]): [number, number] {
  const sizes = rows.flatMap(({ error }) => (error && Number.isFinite(error) ? [error] : []));
  if (sizes.length === 0) return [1e-8, 1];
  const least = sizes.reduce((a, b) => Math.min(a, b));
  const power = (exponent: number) => Number(`1e${clamp(exponent, -300, 300)}`);
  return [
    power(Math.floor(Math.log10(least)) - 1),
    power(Math.ceil(Math.log10(largest(sizes)) + 0.3)),
  ];
}

function describe({ name, op, error, status }: Row) {
  const size =
    error === Number.POSITIVE_INFINITY ? "wrongly not finite" : `error ${formatError(error ?? 0)}`;
  return `${name}${op === undefined ? "" : ` from ${op}`}: ${size}${status === "ok" ? "" : `, ${status}`}`;
}

/** `table` lends its rows and its selection. */
export function ErrorPlot({ table }: { table: Table<Row> }) {
  const { rows, onSelect, onHover, isSelected } = table;
  const zoom = useZoom([0, rows.length], 4);
  const worst = largestBy(rows, ({ error = 0 }) => error);
  const selected = rows.findIndex((row) => isSelected?.(row));
  const named = zoom.view[1] - zoom.view[0] <= MOST_NAMED;
  const nameAt = (index: number) => {
    const name = rows[index]?.name ?? "";
    return name.length > 12 ? `…${name.slice(-11)}` : name;
  };
  const domain = decades(rows);
  const inPercent = domain[0] >= LEAST_PERCENTAGE && domain[1] < 1e4;
  const has = (test: (row: Row) => boolean) => rows.some(test);

  return (
    <Figure
      name="Error along the run"
      finding={
        <>
          <b>
            {worst?.error ? `The error is largest in ${worst.name}.` : "No tensor has any error."}
          </b>{" "}
          Against <Term of="float64" />, over each tensor’s largest magnitude.
        </>
      }
      legend={
        <>
          {Object.entries({ ok: "rounding", origin: "origin", inherits: "inherits" }).map(
            ([status, text]) =>
              has((row) => row.status === status) && (
                <Swatch key={status} colour={`var(${COLOURS[status as Row["status"]]})`}>
                  {text}
                </Swatch>
              ),
          )}
          <span className="legend">○ exact</span>
          {has(({ error }) => error === Number.POSITIVE_INFINITY) && (
            <span className="legend">× not finite</span>
          )}
        </>
      }
      zooms={rows.length > MOST_NAMED ? [zoom] : undefined}
      table={{ ...table, label: "Errors", columns: COLUMNS }}
    >
      <Plot
        name="Error of each tensor, in execution order"
        x={{
          label: "Tensors in execution order",
          kind: "index",
          domain: [0, rows.length],
          format: named ? nameAt : undefined,
          zoom,
        }}
        y={{ label: "Error", kind: "log", domain, format: inPercent ? formatError : undefined }}
        items={columnItems(rows.length)}
        selected={selected < 0 ? undefined : selected}
        describe={(index) => rows[index] && describe(rows[index])}
        onSelect={(index) => rows[index] && onSelect?.(rows[index])}
        onHover={(index) => onHover?.(index === undefined ? undefined : rows[index])}
        paint={(context, _, { xScale, yScale, y, height }) => {
          const pitch = xScale(1) - xScale(0);
          const radius = clamp(pitch / 3, 1.5, 4);
          const base = y + height;
          if (selected >= 0) {
            context.fillStyle = cssColour(context, "--hover");
            context.globalAlpha = 0.6;
            context.fillRect(xScale(selected), y, Math.max(pitch, 2), height);
            context.globalAlpha = 1;
          }
          // In a crowd only origins have stems, and they are drawn last.
          for (const status of ["ok", "inherits", "origin"] as const) {
            const colour = cssColour(context, COLOURS[status]);
            for (const [index, row] of rows.entries()) {
              if (row.status !== status || row.error === undefined) continue;
              const x = xScale(index + 0.5);
              const top =
                row.error === 0
                  ? base - radius - 1
                  : Math.max(yScale(Math.min(row.error, 1e300)), y + 6);
              context.fillStyle = colour;
              context.strokeStyle = colour;
              context.lineWidth = 1.25;
              if (row.error > 0 && (pitch > 5 || status === "origin"))
                context.fillRect(x - 1, top, 2, base - top);
              context.beginPath();
              context.arc(x, top, radius, 0, 2 * Math.PI);
              if (row.error === 0) context.stroke();
              else if (Number.isFinite(row.error)) context.fill();
              else cross(context, { x: x - 8, y: top - 8, width: 16, height: 16 }, ALARM);
            }
          }
        }}
      />
    </Figure>
  );
}
