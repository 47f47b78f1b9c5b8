// Which scripts may run without a click.

import { create } from "zustand";

/** As many as undo can bring back. */
const MOST_APPROVED = 200;

/** Texts that the user ran, or wrote in a script that they had run. No document can add to them. */
export const useApproved = create<{ scripts: string[] }>(() => ({ scripts: [] }));

export const isApproved = (script: string | undefined) =>
  script !== undefined && useApproved.getState().scripts.includes(script);

export function approve(script: string) {
  if (isApproved(script)) return;
  useApproved.setState(({ scripts }) => ({
    scripts: [script, ...scripts].slice(0, MOST_APPROVED),
  }));
}
