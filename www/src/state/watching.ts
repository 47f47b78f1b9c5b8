import { operandsOf, producerOf } from "../document/queries";
import { elementCount } from "../lib/shape";
import { currentWholeGraph } from "./document";
import type { Compiled } from "./results";
import { shownTensor, useView } from "./view";

/** About how many elements a run keeps the values of. Every tensor has figures all the same. */
const MOST_ELEMENTS_WATCHED = 2 ** 24;

export const currentTensor = () => shownTensor(currentWholeGraph(), useView.getState().subject);

/** `wanted` or else the shown tensor; then, while there is room, its operands and the rest. */
export function tensorsToWatch({ tensors }: Compiled, wanted?: string): string[] | "all" {
  const graph = currentWholeGraph();
  const first = wanted ?? currentTensor();
  const sizes = new Map(tensors.map(({ name, shape }) => [name, elementCount(shape)]));
  const producer = first === undefined ? undefined : producerOf(graph, first);
  const watched: string[] = [];
  let room = MOST_ELEMENTS_WATCHED;
  for (const name of new Set([first, ...(producer ? operandsOf(producer) : []), ...sizes.keys()])) {
    const size = name === undefined ? undefined : sizes.get(name);
    if (name === undefined || size === undefined || (size > room && name !== first)) continue;
    watched.push(name);
    room -= size;
  }
  return watched.length === sizes.size ? "all" : watched;
}
