// The changes that may make a model fit. Each can be taken as far as it goes, or only as far as needed.

import { targetSchema } from "../generated/target.js";
import type { Mapping, Profile } from "../generated/types.js";
import { elementCount } from "../shape.js";
import { boundary, merged, type SearchSettings, type Trials, unlessRefused } from "./trials.js";

export type RemedyKind =
  "mapping" | "memoryProportion" | "partials" | "float16" | "dimension" | "ipus";

export interface Remedy {
  kind: RemedyKind;
  /** The most that it can do on top of `others`, or nothing if it does not apply. */
  utmost(others: SearchSettings): Promise<SearchSettings | undefined>;
  /** The least that fits on top of `others`, given that `enough` does and none of it does not. */
  least?(others: SearchSettings, enough: SearchSettings): Promise<SearchSettings>;
}

const PROPORTIONS = [0.45, 0.3, 0.2, 0.1, 0.05];
const MOST_IPUS = targetSchema.properties.ipus.maximum;
const MOST_REMAPPED = 8;
const CANDIDATES_PER_ROUND = 3;
const elementBytes = (dtype: string) => Number(/\d+/.exec(dtype)?.[0] ?? 8) / 8;

/** The bytes beyond their memory on all tiles. Unlike the fullest tile, this falls with every tile that is relieved. */
const excessOf = ({ memory, target }: Profile) =>
  memory.bytesByTile.reduce((sum, bytes) => sum + Math.max(bytes - target.bytesPerTile, 0), 0);

/** In words, with a tensor's or a size's own name left as it is. */
export function describe({
  mappings = {},
  dims = {},
  session = {},
  float16,
}: SearchSettings): string {
  const { availableMemoryProportion: proportion, partials, ipus } = session;
  const remapped = Object.keys(mappings);
  return [
    remapped.length > 0 && `map ${remapped.join(", ")} linearly`,
    proportion !== undefined && `lower the memory proportion to ${proportion}`,
    float16 && "convert to float16",
    partials !== undefined && `keep partials in ${partials}`,
    ...Object.entries(dims).map(([name, size]) => `set ${name} to ${size}`),
    ipus !== undefined && `use ${ipus} IPUs`,
  ]
    .filter(Boolean)
    .join(", and ");
}

/** The fewest IPUs that are enough, beyond `tooFew`. More are slower to compile, so their number doubles. */
export async function fewestIpus(trials: Trials, changes: SearchSettings, tooFew = 0) {
  const fits = async (ipus: number) => {
    const tried = merged(changes, { session: { ipus } });
    return (await unlessRefused(trials.profile(describe(tried), tried)))?.fits === true;
  };
  for (let bad = tooFew; bad < MOST_IPUS; ) {
    const good = Math.min(Math.max(2 * bad, 1), MOST_IPUS);
    if (await fits(good)) return boundary({ good, bad }, fits);
    bad = good;
  }
  return undefined;
}

/** In the order in which they are combined: first what changes no result, and last what costs hardware. */
export function remediesFor(trials: Trials, start: Profile): Remedy[] {
  const attempt = (...layers: SearchSettings[]) =>
    unlessRefused(trials.profile(describe(merged(...layers)) || "as it is", merged(...layers)));
  const fits = async (...layers: SearchSettings[]) => (await attempt(...layers))?.fits === true;
  const has = (others: SearchSettings, dtype: string) =>
    trials.graph(others).tensors.some((tensor) => tensor.dtype === dtype);
  const isPlanned = start.ops.some(({ plan }) => plan !== undefined);

  /** The tensors of which the fullest tile has more than twice its share. */
  function crowding(others: SearchSettings, { memory, target }: Profile): string[] {
    const specs = new Map(trials.graph(others).tensors.map((tensor) => [tensor.name, tensor]));
    return memory.largest.flatMap(({ tensor = "", bytes }) => {
      const spec = specs.get(tensor);
      const whole = spec && elementCount(spec.shape) * elementBytes(spec.dtype);
      return whole !== undefined && bytes > (2 * whole) / target.tiles ? [tensor] : [];
    });
  }

  async function remap(others: SearchSettings): Promise<SearchSettings | undefined> {
    let [mappings, profile] = [{} as Record<string, Mapping>, await attempt(others)];
    while (profile && !profile.fits && Object.keys(mappings).length < MOST_REMAPPED) {
      const [before, earlier] = [profile, mappings];
      const names = new Set(
        crowding(others, before).filter((name) => !Object.hasOwn(earlier, name)),
      );
      for (const name of [...names].slice(0, CANDIDATES_PER_ROUND)) {
        const tried = { ...earlier, [name]: { kind: "linear" } as const };
        const after = await attempt(others, { mappings: tried });
        if (after && excessOf(after) < excessOf(profile)) [mappings, profile] = [tried, after];
      }
      if (profile === before) break;
    }
    return Object.keys(mappings).length > 0 ? { mappings } : undefined;
  }

  /** A lower proportion can also take more memory, so each is tried. */
  async function lowerProportion(others: SearchSettings): Promise<SearchSettings | undefined> {
    const current = trials.base.session?.availableMemoryProportion ?? 0.6;
    let [best, profile] = [undefined as SearchSettings | undefined, await attempt(others)];
    for (const availableMemoryProportion of PROPORTIONS.filter((each) => each < current)) {
      if (!isPlanned || !profile || profile.fits) break;
      const tried = { session: { availableMemoryProportion } };
      const after = await attempt(others, tried);
      if (after && excessOf(after) < excessOf(profile)) [best, profile] = [tried, after];
    }
    return best;
  }

  const dimension = ([name, size]: [string, number]): Remedy => ({
    kind: "dimension",
    utmost: async () => (size > 1 ? { dims: { [name]: 1 } } : undefined),
    least: async (others) => {
      const isGood = (each: number) => fits(others, { dims: { [name]: each } });
      return { dims: { [name]: await boundary({ good: 1, bad: size }, isGood) } };
    },
  });

  async function addIpus(others: SearchSettings): Promise<SearchSettings | undefined> {
    const ipus = (await fewestIpus(trials, others, start.target.ipus)) ?? MOST_IPUS;
    return ipus > start.target.ipus ? { session: { ipus } } : undefined;
  }

  return [
    { kind: "mapping", utmost: remap },
    { kind: "memoryProportion", utmost: lowerProportion },
    {
      kind: "float16",
      utmost: async (others) =>
        !trials.base.float16 && has(others, "float32") ? { float16: true } : undefined,
    },
    {
      kind: "partials",
      utmost: async (others) =>
        has(others, "float16") ? { session: { partials: "float16" } } : undefined,
    },
    ...Object.entries(trials.base.dims ?? {}).map(dimension),
    {
      kind: "ipus",
      utmost: addIpus,
      least: async (others, enough) => (await addIpus(others)) ?? enough,
    },
  ];
}
