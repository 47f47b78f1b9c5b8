import { useMemo, useState } from "react";
import { clamp } from "../lib/collections";

export type Span = readonly [begin: number, end: number];

/** The part of an axis that is in view. Plots that are given the same one move together. */
export interface Zoom {
  view: Span;
  isZoomed: boolean;
  canZoomIn: boolean;
  show: (view: Span) => void;
  /** A factor above 1 zooms in. The value `about` stays where it is. */
  scale: (factor: number, about?: number) => void;
  /** Pans, if need be, so that a span can be seen. */
  reveal: (span: Span) => void;
  fit: () => void;
}

export const ZOOM_STEP = 2;

/** `view`, resized and moved as little as will put it inside `whole`. */
export function confine([begin, end]: Span, [low, high]: Span, leastSpan: number): Span {
  const span = Math.min(Math.max(end - begin, leastSpan), high - low);
  const from = clamp((begin + end - span) / 2, low, high - span);
  return span === high - low ? [low, high] : [from, from + span];
}

export function useZoom([low, high]: Span, leastSpan: number): Zoom {
  const [wanted, setWanted] = useState<Span>();
  return useMemo(() => {
    const whole: Span = [low, high];
    const view = confine(wanted ?? whole, whole, leastSpan);
    const [begin, end] = view;
    const isPart = ([from, to]: Span) => to - from < (high - low) * (1 - 1e-9);
    const show = (next: Span) =>
      setWanted(isPart(confine(next, whole, leastSpan)) ? next : undefined);
    return {
      view,
      isZoomed: isPart(view),
      canZoomIn: end - begin > leastSpan * (1 + 1e-9),
      show,
      scale(factor, about = (begin + end) / 2) {
        const by = Math.min(factor, (end - begin) / leastSpan);
        const still = about >= begin && about <= end ? about : (begin + end) / 2;
        show([still - (still - begin) / by, still + (end - still) / by]);
      },
      reveal([from, to]) {
        if (to > begin && from < end) return;
        const middle = (from + to) / 2;
        show([middle - (end - begin) / 2, middle + (end - begin) / 2]);
      },
      fit: () => setWanted(undefined),
    };
  }, [wanted, low, high, leastSpan]);
}
