import { mappingOf } from "../document/queries";
import { largestBy } from "../lib/collections";
import { elementCount } from "../lib/shape";
import type { Compiled } from "./results";

/** What to try when a graph does not fit. None of it has been compiled, so none is promised. */
export interface Remedy {
  /** The tensor whose chosen mapping is the likeliest cause. */
  tensor?: string;
  advice: string;
}

const OTHERWISE = "use more tiles, or shrink the graph";

/** The compiler's own mappings are even, so only one that the user chose is worth changing. */
export function remedyFor({ graph, tensors, profile: { memory } }: Compiled): Remedy {
  if (memory.certain) return { advice: `The weights alone exceed the chip: ${OTHERWISE}.` };
  const chosen = tensors.filter(({ name }) => mappingOf(graph, name) !== undefined);
  const crowding = memory.largest.find(({ tensor }) => chosen.some(({ name }) => name === tensor));
  const tensor = crowding?.tensor ?? largestBy(chosen, ({ shape }) => elementCount(shape))?.name;
  if (tensor === undefined) return { advice: `The compiler chose every mapping: ${OTHERWISE}.` };
  const risk = "A chosen mapping can crowd a tile, or force a copy";
  return { tensor, advice: `${risk}: try Automatic for ${tensor}. Or ${OTHERWISE}.` };
}
