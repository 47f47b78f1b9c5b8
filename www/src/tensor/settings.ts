// How the tensor view is set. It is kept here so that it outlasts a change of mode or of report.

import { useMemo } from "react";
import { create } from "zustand";
import { isRecord } from "../lib/collections";
import { isIndex, keepInView, oneOf } from "../state/keptView";
import { useView } from "../state/view";
import { arrange, isLayout, type Layout } from "./arrangement";
import { type Camera, WHOLE } from "./camera";

export const MEASURES = { absolute: "Absolute", relative: "Relative", ulps: "Ulps" } as const;
export type Measure = keyof typeof MEASURES;
export type Quantity = "values" | Measure;

/** Where one is looking. It holds for every tensor of one shape, so that they can be compared. */
interface Viewpoint {
  shape: string;
  layout?: Layout;
  /** The index on each stepped axis. */
  steps: number[];
  camera: Camera;
}

interface TensorView {
  measure: Measure;
  borders: boolean;
  /** Undefined suits the histogram to the data. */
  bins?: "linear" | "powers";
  /** What the selection's `valueRange` is a range of. */
  brushed: Quantity;
  viewpoint?: Viewpoint;
}

export const useTensorView = create<TensorView>(() => ({
  measure: "absolute",
  borders: false,
  brushed: "values",
}));

export const setTensorView = (change: Partial<TensorView>) => useTensorView.setState(change);

useView.subscribe(({ opened }, before) => {
  if (opened !== before.opened) useTensorView.setState(useTensorView.getInitialState(), true);
});

function isViewpoint(value: unknown) {
  if (!isRecord(value) || !isRecord(value.camera)) return false;
  const { shape, layout, steps, camera } = value;
  const isPlaced = [camera.zoom, camera.row, camera.column].every(Number.isFinite);
  return (
    typeof shape === "string" &&
    (layout === undefined || isLayout(layout, shape.split(",").length)) &&
    Array.isArray(steps) &&
    steps.every(isIndex) &&
    isPlaced &&
    Number(camera.zoom) >= 1
  );
}

keepInView("tensor", useTensorView, {
  measure: oneOf(...Object.keys(MEASURES)),
  borders: oneOf(true, false),
  bins: oneOf("linear", "powers"),
  brushed: oneOf("values", ...Object.keys(MEASURES)),
  viewpoint: isViewpoint,
});

const NO_STEPS: number[] = [];

export function useViewpoint(tensorShape: readonly number[]) {
  const shape = JSON.stringify(tensorShape);
  const own = ({ viewpoint }: TensorView) => (viewpoint?.shape === shape ? viewpoint : undefined);
  const fresh = { shape, steps: NO_STEPS, camera: WHOLE };
  const { layout, steps: chosen, camera }: Viewpoint = useTensorView(own) ?? fresh;
  const arrangement = useMemo(() => arrange(JSON.parse(shape), layout), [shape, layout]);
  const steps = useMemo(
    () => arrangement.stepped.map(({ length }, at) => Math.min(chosen[at] ?? 0, length - 1)),
    [arrangement, chosen],
  );
  return {
    arrangement,
    steps,
    camera,
    move: (change: Partial<Pick<Viewpoint, "steps" | "camera">>) =>
      useTensorView.setState((view) => ({ viewpoint: { ...(own(view) ?? fresh), ...change } })),
    layOut: (to: Layout | undefined) => setTensorView({ viewpoint: { ...fresh, layout: to } }),
  };
}
