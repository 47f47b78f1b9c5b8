// How the tensor view is set. It is kept here so that it outlasts a change of mode or of report.

import { useMemo } from "react";
import { create } from "zustand";
import { useView } from "../state/view";
import { arrange, type Layout } from "./arrangement";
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

const NO_STEPS: number[] = [];

export function useViewpoint(tensorShape: readonly number[]) {
  const shape = JSON.stringify(tensorShape);
  const own = ({ viewpoint }: TensorView) => (viewpoint?.shape === shape ? viewpoint : undefined);
  const fresh = { shape, steps: NO_STEPS, camera: WHOLE };
  const { layout, steps: chosen, camera }: Viewpoint = useTensorView(own) ?? fresh;
  const arrangement = useMemo(() => arrange(JSON.parse(shape), layout), [shape, layout]);
  const steps = useMemo(
    () => arrangement.stepped.map((_, at) => chosen[at] ?? 0),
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
