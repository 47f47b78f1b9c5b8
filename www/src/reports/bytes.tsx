// What Memory and Liveness share: the kinds of memory, and an axis of bytes with a tile's limit.

import type { VariableUse } from "tilescope";
import { cssColour, FARTHEST_LIMIT } from "../charts/axes";
import { Swatch } from "../charts/Legend";
import { note } from "../charts/marks";
import type { Axis, Frame } from "../charts/Plot";
import { formatBytes } from "../lib/format";
import { snap, type Theme } from "../ui/canvas";

export type Category = VariableUse["category"] | "overhead";

/** From the bottom of a stack to its top: the longest lived first. */
export const CATEGORIES: Category[] = [
  "overhead",
  "variable",
  "constant",
  "input",
  "result",
  "temporary",
  "message",
];

/** A temporary's name begins with its op's, which would crowd out the part that tells it apart. */
export const ownName = ({ name, op }: { name: string; op?: string }) =>
  op !== undefined && name.startsWith(`${op}/`) ? name.slice(op.length + 1) : name;

export const colourOf = (category: Category) => `var(--memory-${category})`;

export const categoryColours = (context: CanvasRenderingContext2D) =>
  Object.fromEntries(
    CATEGORIES.map((category) => [category, cssColour(context, `--memory-${category}`)]),
  ) as Record<Category, string>;

export const CategoryLegend = ({ has }: { has: (category: Category) => boolean }) =>
  CATEGORIES.filter(has).map((category) => (
    <Swatch key={category} colour={colourOf(category)}>
      {category}
    </Swatch>
  ));

export const CategoryMark = ({ category }: { category: Category }) => (
  <i className="swatch lead" title={category} style={{ backgroundColor: colourOf(category) }} />
);

export const ShareLegend = ({ tensor }: { tensor: string }) => (
  <span className="legend">
    <i className="swatch hatched" />
    <span className="legend-name">{tensor}</span>
  </span>
);

export function bytesAxis(label: string, most: number, limit: number, least = 0): Axis {
  const top = limit - least > FARTHEST_LIMIT * (most - least) ? most : Math.max(most, limit);
  return { label, kind: "bytes", domain: [least, Math.max(top, 1)] };
}

/** Leaves room above the data for a line of text. */
export const BYTES_MARGINS = { top: 17 };

/** Draws the limit as a line, or says that it is off the scale. The words keep away from `busyAt`. */
export function paintLimit(
  context: CanvasRenderingContext2D,
  theme: Theme,
  frame: Frame,
  limit: number,
  busyAt: number,
) {
  const y = snap(frame.yScale(limit));
  const x = busyAt > frame.x + frame.width / 2 ? frame.x : frame.x + frame.width;
  if (y < frame.y - 1 || y > frame.y + frame.height) {
    const lead = frame.width < 400 ? "Limit" : "Axis fits the data: limit";
    const text = `${lead} ${formatBytes(limit)} ${y < frame.y ? "↑" : "↓"}`;
    return note(context, theme, frame, text, { x, y: frame.y - 9 }, theme.muted);
  }
  const colour = cssColour(context, "--bad");
  context.fillStyle = colour;
  for (let at = 0; at < frame.width; at += 8) {
    context.fillRect(frame.x + at, y - 0.5, Math.min(5, frame.width - at), 1.5);
  }
  // The marks of tiles that are over the limit stand along the top.
  const clear = y - frame.y < 24 ? y + 10 : y - 8;
  note(context, theme, frame, `Limit ${formatBytes(limit)}`, { x, y: clear }, colour);
}
