import { isPlacedByHand, MOST_IPUS } from "../document/placement";
import { mappingOf } from "../document/queries";
import { largestBy } from "../lib/collections";
import { ipuOf } from "../lib/machine";
import { elementCount } from "../lib/shape";
import type { Compiled } from "./results";

/** What to try when a graph does not fit. None of it has been compiled, so none is promised. */
interface Remedy {
  /** The tensor whose chosen mapping is the likeliest cause. */
  tensor?: string;
  advice: string;
  /** A number of IPUs to split the graph over. */
  ipus?: number;
}

/** The next power of two that has room for the total. An op is never cut, so each IPU needs one. */
function moreIpus({ target, memory, ops }: Compiled["profile"]) {
  const needed = memory.totalBytes / (target.tiles * target.bytesPerTile);
  const ipus = 2 ** Math.ceil(Math.log2(Math.max(needed, target.ipus + 1)));
  return ipus <= MOST_IPUS && ops.length > target.ipus ? ipus : undefined;
}

/** The compiler's own mappings are even, so only one that the user chose is worth changing. */
export function remedyFor({ graph, tensors, profile }: Compiled): Remedy {
  const { memory, target } = profile;
  const isPlaced = isPlacedByHand(graph);
  const ipus = isPlaced ? undefined : moreIpus(profile);
  const otherwise = isPlaced
    ? `move ops off IPU ${ipuOf(target, memory.fullestTile)}, or use more tiles`
    : `use more tiles${ipus ? " or IPUs" : ""}, or shrink the graph`;
  if (memory.certain) {
    return { ipus, advice: `${describeExcess(target)}: ${otherwise}.` };
  }
  const chosen = tensors.filter(({ name }) => mappingOf(graph, name) !== undefined);
  const crowding = memory.largest.find(({ tensor }) => chosen.some(({ name }) => name === tensor));
  const tensor = crowding?.tensor ?? largestBy(chosen, ({ shape }) => elementCount(shape))?.name;
  if (tensor === undefined) {
    const isSplit = target.ipus > 1 && !isPlaced;
    const cause = isSplit ? "The split never cuts an op" : "The compiler chose every mapping";
    return { ipus, advice: `${cause}: ${otherwise}.` };
  }
  const risk = "A chosen mapping can crowd a tile, or force a copy";
  return { tensor, advice: `${risk}: try Automatic for ${tensor}. Or ${otherwise}.` };
}

export const describeExcess = ({ ipus }: { ipus: number }) =>
  `The weights alone exceed ${ipus > 1 ? `the ${ipus} IPUs` : "the chip"}`;
