// What an axis of tiles gains when they are those of several IPUs.

import type { Axis, Frame } from "../charts/axes";
import { fill } from "../charts/marks";
import type { Zoom } from "../charts/zoom";
import type { Machine } from "../lib/machine";
import type { Theme } from "../ui/canvas";

/** Names the IPUs while more than one is in view. Nearer than that, tiles have their usual ticks. */
export function ipuTicks({ tiles, ipus }: Machine, { view }: Zoom): Axis["ticks"] {
  if (ipus === 1 || view[1] - view[0] < 1.5 * tiles) return undefined;
  return (_, count) => {
    const every = 2 ** Math.max(Math.ceil(Math.log2((view[1] - view[0]) / tiles / count / 2)), 0);
    const named = Array.from({ length: Math.ceil(ipus / every) }, (_, at) => at * every);
    return named.map((ipu) => ({ at: (ipu + 0.5) * tiles, text: `IPU ${ipu}` }));
  };
}

export function paintIpuEdges(
  context: CanvasRenderingContext2D,
  theme: Theme,
  frame: Frame,
  { tiles, ipus }: Machine,
  axis: "x" | "y",
) {
  for (let ipu = 1; ipu < ipus; ipu++) {
    const edge =
      axis === "x"
        ? { x: frame.xScale(ipu * tiles) - 0.5, width: 1 }
        : { y: frame.yScale(ipu * tiles) - 0.5, height: 1 };
    fill(context, { ...frame, ...edge }, theme.line);
  }
}
