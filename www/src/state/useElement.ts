import type { TensorInfo } from "tilescope";
import { elementCount, unflatten } from "../lib/shape";
import { useShownTensor } from "./results";
import { useAnswer } from "./useAnswer";
import { useView } from "./view";

/** An element's index and tile, and its value if a run has kept it. */
export function useElement(
  tensor: Pick<TensorInfo, "name" | "shape"> | undefined,
  flatIndex: number | undefined,
) {
  const inside = tensor && flatIndex !== undefined && flatIndex < elementCount(tensor.shape);
  return useAnswer(
    inside && { tensor: tensor.name, index: unflatten(flatIndex, tensor.shape) },
    async (inspect, place) => ({ ...place, ...(await inspect({ kind: "element", ...place })) }),
    { ofValues: true },
  ).answer;
}

export const useSelectedElement = () =>
  useElement(
    useShownTensor(),
    useView((view) => view.element),
  );

export type ElementFacts = NonNullable<ReturnType<typeof useElement>>;
