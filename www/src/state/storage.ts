// The records that the page keeps in this browser. What is read back may be damaged, or later.

import { openDB } from "idb";
import type { GraphDocument } from "../document/types";
import { missingWeightFiles, withWeightFiles } from "../document/weights";
import { isRecord } from "../lib/collections";

export const WORK_VERSION = 1;
const STORE = "work";
const MOST_EARLIER_WORKS = 5;

/** Describes the `work` record, which may be too large to read at every change. */
export interface About {
  /** One tab's changes to one graph share an id. */
  id: string;
  savedAt: number;
  title?: string;
  /** False while it is as it was opened, so that its file or example can bring it back. */
  edited: boolean;
  /** The files of weights that it uses. Each is a record of its own, written once. */
  weights?: string[];
}

type Key =
  | `weights/${string}`
  | "work"
  | "about"
  | "place"
  | "earlier"
  | `earlier/${string}`
  | "fileDraft"
  | "dismissedNote";

let database: ReturnType<typeof openDB> | undefined;

async function opened() {
  database ??= openDB("tilescope", 1, {
    upgrade: (fresh) => fresh.createObjectStore(STORE),
    terminated: () => {
      database = undefined;
    },
  });
  return database;
}

/** Undefined if nothing was kept, or if the browser gives the page no storage. */
export const recall = (key: Key | "graph"): Promise<unknown> =>
  opened()
    .then((kept) => kept.get(STORE, key))
    .catch(() => undefined);

export const keep = async (key: Key, value: unknown) => (await opened()).put(STORE, value, key);

/** Before the work had a version, it was a bare graph under the key "graph". */
async function workIn(get: (key: "work" | "graph") => Promise<unknown>) {
  const work = await get("work");
  const graph = work === undefined ? await get("graph") : undefined;
  return graph === undefined ? work : { version: 1, graph };
}

/** Gives a work's graph back the files of weights that are still there. */
export async function withKeptWeights(graph: GraphDocument): Promise<GraphDocument> {
  const files = await Promise.all(
    missingWeightFiles(graph).map(async (name) => [name, await recall(`weights/${name}`)]),
  );
  const found = files.filter(([, contents]) => contents instanceof Blob);
  return found.length > 0 ? withWeightFiles(graph, Object.fromEntries(found)) : graph;
}

export const recallWork = () => workIn(recall);

export const isAbout = (value: unknown): value is About =>
  isRecord(value) &&
  typeof value.id === "string" &&
  !Number.isNaN(new Date(value.savedAt as number).getTime()) &&
  ["string", "undefined"].includes(typeof value.title);

const listed = (value: unknown) => (Array.isArray(value) ? value.filter(isAbout) : []);

export const recallEarlier = async () => listed(await recall("earlier"));

export const stampOf = (about: unknown) => (isAbout(about) ? `${about.id} ${about.savedAt}` : "");

export interface Save {
  about: About;
  graph: GraphDocument;
  /** Set if only the place has changed. */
  graphIsKept: boolean;
  place: object;
  /** The stamp of the work that this goes on from. Any other is set aside, not overwritten. */
  follows: string | undefined;
}

/** Writes the files that are not there yet, and drops those that no kept work uses. */
export async function keepWeights(files: [name: string, contents: Blob][]) {
  const { store, done } = (await opened()).transaction(STORE, "readwrite");
  async function write() {
    const works = listed([await store.get("about"), ...listed(await store.get("earlier"))]);
    const used = new Set(
      works.flatMap(({ weights }) => weights ?? []).map((name) => `weights/${name}`),
    );
    const kept = await store.getAllKeys(IDBKeyRange.bound("weights/", "weights/\uffff"));
    for (const key of kept) if (!used.has(String(key))) await store.delete(key);
    for (const [name, contents] of files) {
      if (!kept.includes(`weights/${name}`)) await store.put(contents, `weights/${name}`);
    }
  }
  await Promise.all([write(), done]);
}

/** All or nothing. */
export async function keepWork({ about, graph, graphIsKept, place, follows }: Save) {
  const { store, done } = (await opened()).transaction(STORE, "readwrite");
  async function setAside(other: About) {
    const work = await workIn((key) => store.get(key));
    if (work === undefined || !other.edited) return;
    const others = listed(await store.get("earlier")).filter(({ id }) => id !== other.id);
    for (const { id } of others.splice(MOST_EARLIER_WORKS - 1)) await store.delete(`earlier/${id}`);
    await store.put(work, `earlier/${other.id}`);
    await store.put([other, ...others], "earlier");
  }
  async function write() {
    const found: unknown = await store.get("about");
    const isOwn = stampOf(found) === follows;
    // Looking around in one tab must not displace what was written in another.
    if (graphIsKept && !isOwn) return;
    if (!graphIsKept) {
      const unknown = { id: `before ${about.id}`, savedAt: about.savedAt, edited: true };
      if (!isOwn) await setAside(isAbout(found) ? found : unknown);
      await store.put({ version: WORK_VERSION, graph: withWeightFiles(graph, undefined) }, "work");
      await store.put(about, "about");
      await store.delete("graph");
    }
    await store.put(place, "place");
  }
  await Promise.all([write(), done]);
}
