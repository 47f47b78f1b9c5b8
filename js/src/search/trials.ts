// A model under changed settings. The searches compile and run it through this, and stop when told to.

import { checkOptions, entriesOf, expected } from "../arguments.js";
import { TilescopeError } from "../error.js";
import { load, type ModelSource, save } from "../files.js";
import type { Mapping, Profile, SessionOptions } from "../generated/types.js";
import { Ir } from "../ir.js";
import { Session } from "../session.js";
import { toFloat16 } from "../transforms.js";

/** What decides a model's graph before it is converted. */
export interface Import {
  /** Sizes by symbol. */
  dims?: Record<string, number>;
  /** By tensor name. They override the file's. */
  mappings?: Record<string, Mapping>;
}

/** All that a search may change. */
export interface SearchSettings extends Import {
  /** They override the file's. */
  session?: SessionOptions;
  float16?: boolean;
  /** As `toFloat16` takes it. */
  keepFloat32?: readonly string[];
}

export interface SearchOptions extends SearchSettings {
  /** Makes the graph, in place of `load(model, { dims, mappings })`. */
  build?: (how: Import) => Ir;
  /** Told of each trial before it is made. */
  onProgress?: (trial: { number: number; text: string }) => void;
  /** Stops the search between trials, or in a run. Its promise is then rejected with the signal's reason. */
  signal?: AbortSignal;
}

const SETTINGS = ["dims", "mappings", "session", "float16", "keepFloat32"];

export function merged(...layers: SearchSettings[]): SearchSettings {
  const join = (a: SearchSettings, b: SearchSettings): SearchSettings => ({
    dims: { ...a.dims, ...b.dims },
    mappings: { ...a.mappings, ...b.mappings },
    session: { ...a.session, ...b.session },
    float16: b.float16 ?? a.float16,
    keepFloat32: b.keepFloat32 ?? a.keepFloat32,
  });
  return layers.reduce(join, {});
}

/** A copy of a graph, with further mappings and session options in its file. */
export function reloaded(ir: Ir, { mappings, session }: SearchSettings): Ir {
  const { graph, externalData } = save(ir);
  const file = { ...graph, session: { ...graph.session, ...session } };
  return load(file, { mappings, externalData });
}

function usualBuild(model: Ir | ModelSource) {
  if (!(model instanceof Ir)) return (how: Import) => load(model, how);
  return ({ mappings = {} }: Import) =>
    Object.keys(mappings).length > 0 ? reloaded(model, { mappings }) : model;
}

export class Trials {
  readonly base: SearchSettings;
  readonly #options: SearchOptions;
  readonly #build: (how: Import) => Ir;
  readonly #profiles = new Map<string, Profile>();
  #last: { key: string; ir: Ir } | undefined;
  #count = 0;

  constructor(
    subject: string,
    model: Ir | ModelSource,
    options: SearchOptions,
    more: string[] = [],
  ) {
    checkOptions(options, subject, [...SETTINGS, "build", "onProgress", "signal", ...more]);
    for (const name of ["dims", "mappings", "session"] as const) {
      entriesOf(options[name] ?? {}, "invalid_option", `${subject}: ${name}`);
    }
    const kinds = { build: "function", onProgress: "function", float16: "boolean" } as const;
    for (const [name, kind] of Object.entries(kinds)) {
      const value = options[name as keyof typeof kinds];
      if (value === undefined || typeof value === kind) continue;
      throw expected("invalid_option", `${subject}: ${name}`, `a ${kind}`, value);
    }
    if (model instanceof Ir && !options.build && Object.keys(options.dims ?? {}).length > 0) {
      throw new TilescopeError("invalid_option", `${subject}: an Ir has no symbolic sizes to set`);
    }
    this.base = merged(options);
    this.#options = options;
    this.#build = options.build ?? usualBuild(model);
  }

  /** The graph under the base settings with some changed. */
  graph(changes: SearchSettings = {}): Ir {
    const { dims, mappings, float16, keepFloat32 } = merged(this.base, changes);
    const key = JSON.stringify([dims, mappings]);
    if (this.#last?.key !== key) this.#last = { key, ir: this.#build({ dims, mappings }) };
    return float16 ? toFloat16(this.#last.ir, { keepFloat32 }) : this.#last.ir;
  }

  /** Further trials, on each graph as `change` makes it. */
  after(change: (ir: Ir) => Ir): Trials {
    const options = { ...this.#options, build: (how: Import) => change(this.#build(how)) };
    const next = new Trials("search", new Ir(), options, Object.keys(options));
    next.#count = this.#count;
    return next;
  }

  /** Lets the caller's events through, and with them an abort. */
  async pause(): Promise<void> {
    await new Promise((resume) => setTimeout(resume));
    this.#options.signal?.throwIfAborted();
  }

  async announce(text: string): Promise<void> {
    this.#options.onProgress?.({ number: ++this.#count, text });
    await this.pause();
  }

  async profile(text: string, changes: SearchSettings = {}): Promise<Profile> {
    const settings = merged(this.base, changes);
    const known = this.#profiles.get(JSON.stringify(settings));
    if (known) return known;
    await this.announce(text);
    const session = new Session(this.graph(changes), settings.session);
    try {
      const profile = session.profile();
      this.#profiles.set(JSON.stringify(settings), profile);
      return profile;
    } finally {
      session.dispose();
    }
  }
}

/** Nothing, if the engine refuses a trial: a change need not suit the model. */
export async function unlessRefused<T>(trial: Promise<T>): Promise<T | undefined> {
  try {
    return await trial;
  } catch (error) {
    if (error instanceof TilescopeError && error.code !== "internal") return undefined;
    throw error;
  }
}

/** A value that is good, next to one that is not, given one of each. */
export async function boundary(
  known: { good: number; bad: number },
  isGood: (value: number) => Promise<boolean>,
): Promise<number> {
  let { good, bad } = known;
  while (Math.abs(good - bad) > 1) {
    const middle = Math.floor((good + bad) / 2);
    if (await isGood(middle)) good = middle;
    else bad = middle;
  }
  return good;
}
