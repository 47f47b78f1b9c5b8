// Keeps the work in this browser, as it changes.

import { openDB } from "idb";
import type { GraphDocument } from "../document/types";
import { showAlert } from "./alerts";
import { saveFile } from "./opening";

interface Kept {
  graph: GraphDocument;
  dismissedNote: string;
}

const STORE = "work";
let database: ReturnType<typeof openDB> | undefined;
let warned = false;

async function store() {
  database ??= openDB("tilescope", 1, { upgrade: (fresh) => fresh.createObjectStore(STORE) });
  return database;
}

/** Undefined if nothing was kept, or if the browser gives the page no storage. */
export const recall = <Key extends keyof Kept>(key: Key): Promise<Kept[Key] | undefined> =>
  store()
    .then((opened) => opened.get(STORE, key))
    .catch(() => undefined);

export async function keep<Key extends keyof Kept>(key: Key, value: Kept[Key]) {
  try {
    await (await store()).put(STORE, value, key);
    warned = false;
  } catch (error) {
    if (warned) return;
    warned = true;
    showAlert({
      title: "This browser is not keeping your work",
      details: [`Its storage is full or turned off (${(error as Error).name}).`],
      action: { label: "Save as a file", perform: saveFile },
    });
  }
}
