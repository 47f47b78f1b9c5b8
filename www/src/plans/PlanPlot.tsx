import { useState } from "react";
import { cssColour, FARTHEST_LIMIT } from "../charts/axes";
import { ReadoutSlot } from "../charts/Figure";
import { Swatch } from "../charts/Legend";
import { note } from "../charts/marks";
import { Plot } from "../charts/Plot";
import { dot, halo, logAxis, pixelOf, pointItems, polyline } from "../charts/points";
import { formatBytes, formatCycles } from "../lib/format";
import { ALARM } from "../lib/palettes";
import type { PlansProps } from "./PlanTable";
import { describePlan, type Weighed } from "./words";

export function PlanPlot({
  report,
  plans,
  hovered,
  onPin,
}: Omit<PlansProps, "onHover"> & { hovered?: Weighed }) {
  const [slot, setSlot] = useState<HTMLElement | null>(null);
  const points = plans
    .map((weighed) => ({
      weighed,
      x: Math.max(weighed.temporaryBytes, 1),
      y: Math.max(weighed.cycles, 1),
    }))
    .sort((a, b) => a.x - b.x);
  const indexOf = (wanted?: Weighed) => {
    const index = points.findIndex(({ weighed }) => weighed === wanted);
    return index < 0 ? undefined : index;
  };
  const sizes = points.map(({ x }) => x);
  const { boundBytes, chosen } = report;
  const showsBound = boundBytes > 0 && boundBytes <= FARTHEST_LIMIT * Math.max(...sizes);

  return (
    <div className="plan-plot">
      <ReadoutSlot value={slot}>
        <Plot
          name="Cycles of each plan against its temporaries"
          x={logAxis("Temporaries on a tile", showsBound ? [...sizes, boundBytes] : sizes, "bytes")}
          y={logAxis(
            "≈ cycles",
            points.map(({ y }) => y),
            "count",
          )}
          margins={{ left: 56 }}
          items={pointItems(points)}
          selected={indexOf(chosen)}
          previewed={indexOf(hovered)}
          describe={(index) => {
            const { weighed } = points[index] ?? {};
            return (
              weighed &&
              `${describePlan(weighed.plan)}: ${formatCycles(weighed.cycles)}, ${formatBytes(weighed.temporaryBytes)}`
            );
          }}
          onSelect={(index) => points[index] && onPin(points[index].weighed)}
          paint={(context, theme, frame) => {
            const [best, other] = [cssColour(context, "--exchange"), cssColour(context, "--wire")];
            if (showsBound) {
              const x = frame.xScale(boundBytes);
              polyline(
                context,
                [frame.y + 14, frame.y + frame.height].map((y) => ({ x, y })),
                ALARM,
                [5, 4],
              );
              note(context, theme, frame, "bound", { x, y: frame.y + 6 }, theme.muted);
            }
            const unbeaten = points
              .filter(({ weighed }) => weighed.isUnbeaten)
              .map((point) => pixelOf(point, frame));
            for (const point of points) dot(context, pixelOf(point, frame), 2.5, other);
            polyline(context, unbeaten, best);
            for (const at of unbeaten) dot(context, at, 3, best);
            const inUse = points[indexOf(chosen) ?? -1];
            if (inUse) halo(context, pixelOf(inUse, frame), theme.text);
          }}
        />
      </ReadoutSlot>
      <span className="figure-legend">
        <Swatch line colour="var(--exchange)">
          none is both faster and smaller
        </Swatch>
        <span className="legend">○ in use</span>
      </span>
      <span className="readout" role="status" aria-label="Plans readout" ref={setSlot} />
    </div>
  );
}
