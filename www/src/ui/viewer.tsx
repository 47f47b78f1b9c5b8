// What the chip and the tensor grid have in common: a canvas that zooms, with facts beside it.

import {
  type KeyboardEvent,
  type ReactNode,
  type RefObject,
  useEffect,
  useEffectEvent,
} from "react";
import { ToggleButton } from "react-aria-components";
import { clamp } from "../lib/collections";
import { Hint, IconButton } from "./buttons";
import { type Pixel, pointIn } from "./canvas";
import "./viewer.css";

/** A press that travels less than this many pixels is a click. */
const DRAG_PIXELS = 4;
export const isDrag = (from: Pixel, to: Pixel) =>
  Math.hypot(to.x - from.x, to.y - from.y) > DRAG_PIXELS;

export interface Zooming {
  canZoomIn: boolean;
  canZoomOut: boolean;
  /** A factor of zero fits everything in. */
  zoomBy: (factor: number) => void;
}

const ZOOM_KEYS: Record<string, number> = { "+": 2, "=": 2, "-": 0.5, "0": 0 };
export const zoomFactorOf = ({ key }: KeyboardEvent): number | undefined => ZOOM_KEYS[key];

export const isChord = (event: KeyboardEvent) => event.ctrlKey || event.metaKey || event.altKey;
export const isSelectKey = ({ key }: KeyboardEvent) => key === "Enter" || key === " ";

export const ZoomControls = ({ of, canZoomIn, canZoomOut, zoomBy }: Zooming & { of: string }) => (
  <span className="button-group">
    <IconButton
      icon="minus"
      label={`Zoom out of the ${of}`}
      isDisabled={!canZoomOut}
      onPress={() => zoomBy(0.5)}
    />
    <IconButton
      icon="plus"
      label={`Zoom in on the ${of}`}
      isDisabled={!canZoomIn}
      onPress={() => zoomBy(2)}
    />
    <IconButton
      icon="fit"
      label={`Fit the ${of}`}
      isDisabled={!canZoomOut}
      onPress={() => zoomBy(0)}
    />
  </span>
);

/** The wheel zooms. It is left to the page only when there is nothing to zoom out of. */
export function useWheelZoom(
  canvas: RefObject<HTMLCanvasElement | null>,
  isZoomed: boolean,
  zoomAt: (factor: number, at: Pixel) => void,
) {
  const onWheel = useEffectEvent((event: WheelEvent) => {
    if (event.deltaY > 0 && !isZoomed && !event.ctrlKey) return;
    event.preventDefault();
    // A pinch arrives as a wheel with Ctrl, in much smaller steps.
    const perUnit = event.deltaMode > 0 ? 0.1 : event.ctrlKey ? 0.015 : 0.004;
    zoomAt(2 ** clamp(-event.deltaY * perUnit, -1, 1), pointIn(event.target as Element, event));
  });
  useEffect(() => {
    // React's own wheel listener is passive, and so cannot stop the page from scrolling.
    const element = canvas.current;
    const listener = (event: WheelEvent) => onWheel(event);
    element?.addEventListener("wheel", listener, { passive: false });
    return () => element?.removeEventListener("wheel", listener);
  }, [canvas]);
}

interface ToggleProps {
  label: string;
  help: string;
  isSelected: boolean;
  isDisabled?: boolean;
  onChange: (on: boolean) => void;
  /** What is shown, where that is not the label. */
  children?: ReactNode;
}

export const Toggle = ({ label, help, children = label, ...state }: ToggleProps) => (
  <Hint text={help}>
    <ToggleButton className="button small toggle" aria-label={label} {...state}>
      {children}
    </ToggleButton>
  </Hint>
);
