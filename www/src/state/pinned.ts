import type { Answer, Profile, ProfileComparison } from "tilescope";
import { create } from "zustand";
import type { GraphDocument } from "../document/types";

/** Run A of a comparison. One that was loaded from a profile's file has the profile alone. */
export interface Pinned {
  name: string;
  profile: Profile;
  graph?: GraphDocument;
  activity?: Answer<{ kind: "activity" }>;
}

export const usePinned = create<{ pinned?: Pinned; comparison?: ProfileComparison }>(() => ({}));

/** A against the live run, if one is pinned. */
export const useComparison = () => usePinned((state) => state.comparison);
