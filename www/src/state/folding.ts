// Which scopes the user has folded or unfolded. The others are as the size of the graph suggests.

import { create } from "zustand";
import { isRecord } from "../lib/collections";
import { keepInView } from "./keptView";

interface Folding {
  /** Whether each scope is open, by its id. */
  chosen: Record<string, boolean>;
  /** The scope that was last folded or unfolded by itself, which must then stay where it is. */
  toggled?: { id: string };
}

export const useFolding = create<Folding>(() => ({ chosen: {} }));

keepInView("folding", useFolding, {
  chosen: (value) =>
    isRecord(value) && Object.values(value).every((one) => typeof one === "boolean"),
});

export const forgetFolding = () => useFolding.setState({ chosen: {}, toggled: undefined });

export const setOpen = (ids: string[], isOpen: boolean) =>
  useFolding.setState(({ chosen }) => ({
    chosen: { ...chosen, ...Object.fromEntries(ids.map((id) => [id, isOpen])) },
  }));

export const toggleScope = (id: string, isOpen: boolean) =>
  useFolding.setState(({ chosen }) => ({ chosen: { ...chosen, [id]: isOpen }, toggled: { id } }));
