// The records that the page keeps in this browser. What is read back may be damaged, or later.

import { type IDBPObjectStore, openDB } from "idb";
import { type GraphDocument, WORK_VERSION } from "../document/types";
import { missingWeightFiles, withWeightFiles } from "../document/weights";
import { isRecord } from "../lib/collections";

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
  weights: string[];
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
export const recall = (key: Key): Promise<unknown> =>
  opened()
    .then((kept) => kept.get(STORE, key))
    .catch(() => undefined);

export const keep = async (key: Key, value: unknown) => (await opened()).put(STORE, value, key);

/** Gives a work's graph back the files of weights that are still there. */
export async function withKeptWeights(graph: GraphDocument): Promise<GraphDocument> {
  const files = await Promise.all(
    missingWeightFiles(graph).map(async (name) => [name, await recall(`weights/${name}`)]),
  );
  const found = files.filter(([, contents]) => contents instanceof Blob);
  return found.length > 0 ? withWeightFiles(graph, Object.fromEntries(found)) : graph;
}

/** The last moment that a `Date` can hold. */
const LAST_TIME = 8.64e15;

export const isAbout = (value: unknown): value is About =>
  isRecord(value) &&
  typeof value.id === "string" &&
  typeof value.savedAt === "number" &&
  Math.abs(value.savedAt) <= LAST_TIME &&
  ["string", "undefined"].includes(typeof value.title) &&
  typeof value.edited === "boolean" &&
  Array.isArray(value.weights) &&
  value.weights.every((name) => typeof name === "string");

const listed = (value: unknown) => (Array.isArray(value) ? value.filter(isAbout) : []);

export const recallEarlier = async () => listed(await recall("earlier"));

export const stampOf = (about: unknown) => (isAbout(about) ? `${about.id} ${about.savedAt}` : "");

interface Save {
  about: About;
  graph: GraphDocument;
  /** Set if only the place has changed. */
  graphIsKept: boolean;
  place: object;
  /** The stamp of the work that this goes on from. Any other is set aside, not overwritten. */
  follows: string | undefined;
}

type Store = IDBPObjectStore<unknown, [typeof STORE], typeof STORE, "readwrite">;

/** All or nothing. */
async function change(write: (store: Store) => Promise<void>) {
  const transaction = (await opened()).transaction(STORE, "readwrite");
  const written = write(transaction.store).catch((error) => {
    // A request that fails has aborted it already, but one that throws has not.
    if (!transaction.error) transaction.abort();
    throw error;
  });
  await Promise.all([written, transaction.done]);
}

async function weightsIn(store: Store) {
  const keys = await store.getAllKeys(IDBKeyRange.bound("weights/", "weights/\uffff"));
  return keys.map((key) => String(key).slice("weights/".length));
}

/** Writes the files that are not there yet, and drops those that no kept work uses. */
export const keepWeights = (files: [name: string, contents: Blob][]) =>
  change(async (store) => {
    const works = listed([await store.get("about"), ...listed(await store.get("earlier"))]);
    const used = new Set(works.flatMap(({ weights }) => weights));
    const kept = await weightsIn(store);
    for (const name of kept) if (!used.has(name)) await store.delete(`weights/${name}`);
    for (const [name, contents] of files) {
      if (!kept.includes(name)) await store.put(contents, `weights/${name}`);
    }
  });

/** Moves the work that is there among the earlier ones, if it was edited. */
async function setAside(store: Store, about: About) {
  const work = await store.get("work");
  if (work === undefined || !about.edited) return;
  const others = listed(await store.get("earlier")).filter(({ id }) => id !== about.id);
  for (const { id } of others.splice(MOST_EARLIER_WORKS - 1)) await store.delete(`earlier/${id}`);
  await store.put(work, `earlier/${about.id}`);
  await store.put([about, ...others], "earlier");
}

/** For work whose description is lost. It may have been edited, and may use any of the weights. */
const aboutUnknown = async (store: Store, { id, savedAt }: About): Promise<About> => ({
  id: `before ${id}`,
  savedAt,
  edited: true,
  weights: await weightsIn(store),
});

export const keepWork = ({ about, graph, graphIsKept, place, follows }: Save) =>
  change(async (store) => {
    const found: unknown = await store.get("about");
    const isOwn = stampOf(found) === follows;
    // Looking around in one tab must not displace what was written in another.
    if (graphIsKept && !isOwn) return;
    if (!graphIsKept) {
      if (!isOwn) await setAside(store, isAbout(found) ? found : await aboutUnknown(store, about));
      await store.put({ version: WORK_VERSION, graph: withWeightFiles(graph, undefined) }, "work");
      await store.put(about, "about");
    }
    await store.put(place, "place");
  });
