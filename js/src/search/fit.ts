// Tries the remedies for a model that does not fit: each alone, and then together.

import type { ModelSource } from "../files.js";
import type { Profile } from "../generated/types.js";
import type { Ir } from "../ir.js";
import { describe, type Remedy, type RemedyKind, remediesFor } from "./remedies.js";
import { grouped } from "./table.js";
import {
  merged,
  reloaded,
  type SearchOptions,
  type SearchSettings,
  Trials,
  unlessRefused,
} from "./trials.js";

/** A change that was compiled, and fits. */
export interface Suggestion {
  summary: string;
  remedies: RemedyKind[];
  /** To lay over the settings that the search was given. */
  changes: SearchSettings;
  /** It computes with fewer digits. */
  losesPrecision: boolean;
  /** On the fullest tile. */
  savedBytes: number;
  marginBytes: number;
  /** The estimated cycles of a run, and how many more those are than before. */
  cycles: number;
  extraCycles: number;
  /** The changed graph, with its session options in its file. */
  apply(): Ir;
}

export interface FitResult {
  /** Whether the model fits as it is. */
  fits: boolean;
  summary: string;
  /** Those that change the least come first. */
  suggestions: Suggestion[];
  /** If nothing helps: the memory that it needs with every remedy that saves any. */
  needs?: { changes: SearchSettings; bytesPerTile: number; totalBytes: number };
}

interface Applied {
  remedy: Remedy;
  changes: SearchSettings;
}

const together = (applied: Applied[]) => merged(...applied.map(({ changes }) => changes));
const without = (applied: Applied[], one: Applied) => applied.filter((other) => other !== one);

/** Without the parts that say nothing. */
function tidied(settings: SearchSettings): SearchSettings {
  const isSaid = (part: unknown) =>
    typeof part === "object" ? Object.keys(part ?? {}).length > 0 : part !== undefined;
  return Object.fromEntries(Object.entries(settings).filter(([, part]) => isSaid(part)));
}

class Fitting {
  constructor(
    readonly trials: Trials,
    readonly start: Profile,
  ) {}

  profile(applied: Applied[]): Promise<Profile | undefined> {
    const changes = together(applied);
    return unlessRefused(this.trials.profile(describe(changes), changes));
  }

  /** Adds each remedy that saves memory, until the model fits. */
  async combine(remedies: Remedy[]): Promise<{ applied: Applied[]; profile: Profile }> {
    let best = { applied: [] as Applied[], profile: this.start };
    for (const remedy of remedies) {
      const changes = best.profile.fits ? undefined : await remedy.utmost(together(best.applied));
      if (!changes) continue;
      const applied = [...best.applied, { remedy, changes }];
      const profile = await this.profile(applied);
      if (profile && profile.memory.maxTileBytes < best.profile.memory.maxTileBytes) {
        best = { applied, profile };
      }
    }
    return best;
  }

  /** Drops the remedies that are not needed, and takes the others no further than they must go. */
  async trim(enough: Applied[]): Promise<Applied[]> {
    let applied = enough;
    for (const one of enough.toReversed()) {
      const others = without(applied, one);
      if ((await this.profile(others))?.fits) applied = others;
      else if (one.remedy.least)
        one.changes = await one.remedy.least(together(others), one.changes);
    }
    return applied;
  }

  async suggest(enough: Applied[]): Promise<Suggestion> {
    const applied = await this.trim(enough);
    const changes = tidied(together(applied));
    const { memory, cycles } = await this.trials.profile(describe(changes), changes);
    const { trials, start } = this;
    const words = describe(changes);
    return {
      summary: `${words.charAt(0).toUpperCase()}${words.slice(1)}.`,
      remedies: applied.map(({ remedy }) => remedy.kind),
      changes,
      losesPrecision: changes.float16 === true || changes.session?.partials !== undefined,
      savedBytes: start.memory.maxTileBytes - memory.maxTileBytes,
      marginBytes: memory.marginBytes,
      cycles: cycles.total,
      extraCycles: cycles.total - start.cycles.total,
      apply: () =>
        reloaded(trials.graph(changes), { session: merged(trials.base, changes).session }),
    };
  }
}

function hopeless(applied: Applied[], { memory, target }: Profile): FitResult {
  const changes = tidied(together(applied));
  const [largest] = memory.largest;
  const summary =
    `No remedy makes it fit. ${applied.length > 0 ? `If you ${describe(changes)}, it still` : "It"} ` +
    `needs tiles of ${grouped(memory.maxTileBytes)} bytes, and they have ${grouped(target.bytesPerTile)}.` +
    (largest ? ` "${largest.name}" takes ${grouped(largest.bytes)} on the fullest.` : "");
  const needs = { changes, bytesPerTile: memory.maxTileBytes, totalBytes: memory.totalBytes };
  return { fits: false, summary, suggestions: [], needs };
}

/**
 * Searches for changes that make a model fit. It needs no weights. Sizes that `dims` sets may be
 * made smaller.
 */
export async function fit(
  model: Ir | ModelSource,
  options: SearchOptions = {},
): Promise<FitResult> {
  const trials = new Trials("fit", model, options);
  const start = await trials.profile("as it is");
  if (start.fits) return { fits: true, summary: start.summary, suggestions: [] };
  const [fitting, remedies] = [new Fitting(trials, start), remediesFor(trials, start)];
  const suggestions: Suggestion[] = [];
  for (const remedy of remedies) {
    const { applied, profile } = await fitting.combine([remedy]);
    if (profile.fits) suggestions.push(await fitting.suggest(applied));
  }
  if (suggestions.length === 0) {
    const { applied, profile } = await fitting.combine(remedies);
    if (!profile.fits) return hopeless(applied, profile);
    suggestions.push(await fitting.suggest(applied));
  }
  return { fits: false, summary: start.summary, suggestions };
}
