import { type RefObject, useLayoutEffect, useRef, useState } from "react";
import { useMediaQuery } from "./useMediaQuery";

export interface Size {
  width: number;
  height: number;
}

export interface Pixel {
  x: number;
  y: number;
}

export interface Box extends Size, Pixel {}

/** The page's colours and font, read from the style sheet so that canvases match the theme. */
export interface Theme {
  surface: string;
  text: string;
  muted: string;
  line: string;
  font: string;
}

export type Painter = (context: CanvasRenderingContext2D, theme: Theme) => void;

export function useSize(element: RefObject<HTMLElement | null>): Size {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    if (!element.current) return;
    const observer = new ResizeObserver(([entry]) => {
      if (entry) setSize({ width: entry.contentRect.width, height: entry.contentRect.height });
    });
    observer.observe(element.current);
    return () => observer.disconnect();
  }, [element]);
  return size;
}

function themeOf(canvas: HTMLCanvasElement): Theme {
  const style = getComputedStyle(canvas);
  return {
    surface: style.getPropertyValue("--surface"),
    text: style.getPropertyValue("--text"),
    muted: style.getPropertyValue("--muted"),
    line: style.getPropertyValue("--line-strong"),
    font: style.fontFamily,
  };
}

/** `devicePixelRatio` at the latest repaint. Reading that takes longer than drawing a tile. */
let density = 1;

function repaint(canvas: HTMLCanvasElement, size: Size, theme: Theme, paint: Painter) {
  const context = canvas.getContext("2d");
  if (!context) return;
  density = devicePixelRatio;
  canvas.width = Math.round(size.width * density);
  canvas.height = Math.round(size.height * density);
  context.scale(density, density);
  context.imageSmoothingEnabled = false;
  paint(context, theme);
}

const useIsDark = () => useMediaQuery("(prefers-color-scheme: dark)");
const hasArea = ({ width, height }: Size) => width >= 1 && height >= 1;

/** Repaints at device resolution whenever the painter, the size or the theme changes. */
export function usePaint(ref: RefObject<HTMLCanvasElement | null>, size: Size, paint: Painter) {
  const dark = useIsDark();
  // biome-ignore lint/correctness/useExhaustiveDependencies: `dark` changes the computed style
  useLayoutEffect(() => {
    if (ref.current && hasArea(size)) repaint(ref.current, size, themeOf(ref.current), paint);
  }, [ref, size, paint, dark]);
}

/** As `usePaint`, but a change of the overlay alone reuses what `paint` drew. */
export function useLayers(
  ref: RefObject<HTMLCanvasElement | null>,
  size: Size,
  paint: Painter,
  overlay: Painter,
) {
  const dark = useIsDark();
  const kept = useRef<{ layer: HTMLCanvasElement; inputs: unknown[] }>(undefined);
  useLayoutEffect(() => {
    if (!ref.current || !hasArea(size)) return;
    const theme = themeOf(ref.current);
    const inputs = [size, paint, dark, devicePixelRatio];
    const layer = kept.current?.layer ?? document.createElement("canvas");
    if (inputs.some((input, at) => input !== kept.current?.inputs[at])) {
      repaint(layer, size, theme, paint);
      kept.current = { layer, inputs };
    }
    repaint(ref.current, size, theme, (context) => {
      const [width, height] = [layer.width / devicePixelRatio, layer.height / devicePixelRatio];
      context.drawImage(layer, 0, 0, width, height);
      overlay(context, theme);
    });
  }, [ref, size, paint, overlay, dark]);
}

export const snap = (pixel: number) => Math.round(pixel * density) / density;

/** With its edges on device pixels. */
export function snapped({ x, y, width, height }: Box): Box {
  const [left, top] = [snap(x), snap(y)];
  return { x: left, y: top, width: snap(x + width) - left, height: snap(y + height) - top };
}

/** `box`, widened about its middle to at least `least` each way. */
export function atLeast(box: Box, least: number): Box {
  const [width, height] = [Math.max(box.width, least), Math.max(box.height, least)];
  return {
    x: box.x - (width - box.width) / 2,
    y: box.y - (height - box.height) / 2,
    width,
    height,
  };
}

/** Two tones, so that it shows on any colour. A preview's ring is thinner than a selection's. */
export function ring(context: CanvasRenderingContext2D, theme: Theme, box: Box, weight: 1 | 2) {
  const stroke = (colour: string, outset: number, width: number) => {
    context.strokeStyle = colour;
    context.lineWidth = width;
    context.beginPath();
    const [across, down] = [box.width + 2 * outset, box.height + 2 * outset];
    context.roundRect(box.x - outset, box.y - outset, across, down, 2 + outset);
    context.stroke();
  };
  stroke(theme.surface, weight / 2 + 1, weight + 2);
  stroke(theme.text, weight / 2 + 1, weight);
}

/** Finds a small thing among many. */
export function encircle(context: CanvasRenderingContext2D, box: Box, colour: string) {
  context.beginPath();
  context.arc(box.x + box.width / 2, box.y + box.height / 2, box.width / 2 + 8, 0, 2 * Math.PI);
  Object.assign(context, { strokeStyle: "#fff", lineWidth: 4 }).stroke();
  Object.assign(context, { strokeStyle: colour, lineWidth: 2.5 }).stroke();
}

export function cross(context: CanvasRenderingContext2D, box: Box, colour: string) {
  const reach = Math.min(box.width, box.height, 20) * 0.3;
  const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
  context.strokeStyle = colour;
  context.lineWidth = 1.5;
  context.beginPath();
  for (const side of [-reach, reach]) {
    context.moveTo(x - reach, y + side);
    context.lineTo(x + reach, y - side);
  }
  context.stroke();
}

export const pointIn = (element: Element, event: { clientX: number; clientY: number }) => {
  const { left, top } = element.getBoundingClientRect();
  return { x: event.clientX - left, y: event.clientY - top };
};

/** Where a key moves a cursor on a grid, or undefined if it is not a key that moves. */
export function moveOnGrid(key: string, row: number, column: number, columns: number) {
  const moves: Record<string, { row: number; column: number }> = {
    ArrowLeft: { row, column: column - 1 },
    ArrowRight: { row, column: column + 1 },
    ArrowUp: { row: row - 1, column },
    ArrowDown: { row: row + 1, column },
    Home: { row, column: 0 },
    End: { row, column: columns - 1 },
  };
  return moves[key];
}

export function boundsOf(boxes: Box[]): Box {
  let [x, y, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const box of boxes) {
    x = Math.min(x, box.x);
    y = Math.min(y, box.y);
    right = Math.max(right, box.x + box.width);
    bottom = Math.max(bottom, box.y + box.height);
  }
  return { x, y, width: right - x, height: bottom - y };
}
