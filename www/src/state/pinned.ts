import type { Answer, Profile, ProfileComparison } from "tilescope";
import { create } from "zustand";
import type { GraphDocument } from "../document/types";
import type { KeptOutputs } from "../engine/compareApi";
import type { Precision } from "./results";

/** Run A of a comparison. One that was loaded from a profile's file has the profile alone. */
export interface Pinned {
  /** Differs between any two pins. */
  id: number;
  name: string;
  profile: Profile;
  graph?: GraphDocument;
  activity?: Answer<{ kind: "activity" }>;
  /** These two are there if A has run. */
  precision?: Precision;
  outputs?: KeptOutputs;
  /** An example pinned it, so it goes when the example does. */
  byExample?: boolean;
}

interface Pinning {
  pinned?: Pinned;
  comparison?: ProfileComparison;
  /** The worker is compiling or running A. */
  measuring?: boolean;
}

export const usePinned = create<Pinning>(() => ({}));

/** A against the live run, if one is pinned. */
export const useComparison = () => usePinned((state) => state.comparison);
