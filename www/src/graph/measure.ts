// Sizes are worked out here, not read from the page, so that the layout is right on the first frame
// and a node out of view need not be mounted. nodes.css uses the same heights, gaps and fonts.

import { Position } from "@xyflow/react";
import type { Box } from "../ui/canvas";
import { sum } from "./rows";

/** A pill, and the start of its edge with the type on it. */
export const TENSOR_HEIGHT = 50;
export const CARD_HEIGHT = 62;
export const FOLDED_HEIGHT = 54;
/** The pill that counts the further results of a folded scope. */
export const OTHERS_WIDTH = 76;
/** What folded weights add to a card. They sit on its top edge, and push the ports' names down. */
export const WEIGHTS_HEIGHT = 6;
export const STEM_HEIGHT = 14;
export const RESULT_GAP = 8;
const HANDLE_SIZE = 9;
const WIDEST_TEXT = 240;
const MOST_REMEMBERED = 10_000;

const ruler = new OffscreenCanvas(1, 1).getContext("2d");
const { fontFamily } = getComputedStyle(document.documentElement);
const widths = new Map<string, number>();

export function textWidth(text: string, font: string) {
  // The page's figures are tabular, and so as wide as a zero.
  const sample = text.slice(0, 80).replace(/\d/g, "0");
  const key = `${font} ${sample}`;
  if (ruler && !widths.has(key)) {
    if (widths.size > MOST_REMEMBERED) widths.clear();
    ruler.font = `${font} ${fontFamily}`;
    widths.set(key, Math.min(Math.ceil(ruler.measureText(sample).width), WIDEST_TEXT));
  }
  return widths.get(key) ?? 0;
}

/** Boxes side by side, about the middle of a node that is `room` wide. */
export function inRow(sizes: number[], gap: number, room: number, y: number, height: number) {
  let x = (room - sum(sizes) - gap * (sizes.length - 1)) / 2;
  return sizes.map((width): Box => {
    x += width + gap;
    return { x: x - width - gap, y, width, height };
  });
}

/** Handle ids are numbers, as React Flow puts them in CSS selectors and names may hold anything. */
export const handleId = (index: number) => String(index);

/** A port's handle is at the top of its box, and a tensor's at the bottom. */
export const handleOf = (type: "source" | "target") => (box: Box, index: number) => ({
  type,
  id: handleId(index),
  position: type === "source" ? Position.Bottom : Position.Top,
  x: box.x + (box.width - HANDLE_SIZE) / 2,
  y: box.y + (type === "source" ? box.height : 0) - HANDLE_SIZE / 2,
  width: HANDLE_SIZE,
  height: HANDLE_SIZE,
});
