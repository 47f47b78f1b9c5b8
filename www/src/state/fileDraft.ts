import { create } from "zustand";
import type { GraphDocument } from "../document/types";

/** Text of the File tab that has not become the graph, because it is faulty or has just been typed. */
export interface FileDraft {
  text: string;
  /** The large values that the text only names, by those names. */
  aside: Map<string, unknown>;
}

/** `base` is the graph that the draft began from. */
export const useFileDraft = create<{ draft?: FileDraft; base?: GraphDocument }>(() => ({}));
