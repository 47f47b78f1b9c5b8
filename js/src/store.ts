// Holds a graph in the engine in such a way that nobody has to dispose of it.
//
// The garbage collector frees a graph, but it cannot see the engine's memory and so may be slow to.
// Only the weights of the graphs last used therefore stay there. The others' move into ordinary
// arrays, which the collector does count, and come back when they are needed.

import type { EngineIr } from "../../pkg/tilescope.js";
import { call } from "./engine.js";

const MOST_IDLE_BYTES = 128 * 2 ** 20;
/** Graphs with fewer bytes of weights than this are left to the collector. */
const LEAST_TRACKED_BYTES = 64 * 2 ** 10;

/** The graphs whose weights are in the engine, least recently used first, with their bytes. */
const resident = new Map<StoredGraph, number>();

/** @internal */
export class StoredGraph {
  readonly #graph: EngineIr;
  #parked: Uint8Array[][] | undefined;
  #bytes: number;

  constructor(graph: EngineIr) {
    this.#graph = graph;
    this.#bytes = graph.weightBytes();
    this.#touch();
  }

  /** For calls that neither read nor add weights. */
  use<T>(action: (graph: EngineIr) => T): T {
    return call(() => action(this.#graph));
  }

  withWeights<T>(action: (graph: EngineIr) => T, addedBytes = 0): T {
    return this.use((graph) => {
      if (this.#parked) graph.restoreWeights(this.#parked);
      this.#parked = undefined;
      this.#bytes += addedBytes;
      this.#touch();
      return action(graph);
    });
  }

  #touch(): void {
    if (this.#bytes < LEAST_TRACKED_BYTES) return;
    resident.delete(this);
    let idleBytes = [...resident.values()].reduce((sum, bytes) => sum + bytes, 0);
    for (const [stored, bytes] of resident) {
      if (idleBytes <= MOST_IDLE_BYTES) break;
      resident.delete(stored);
      stored.#parked = stored.#graph.takeWeights();
      idleBytes -= bytes;
    }
    resident.set(this, this.#bytes);
  }
}
